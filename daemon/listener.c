#include "daemon/listener.h"

#include "common/door.h"
#include "daemon/authority.h"
#include "daemon/bulk.h"
#include "daemon/endpoint.h"
#include "daemon/session.h"

#define MOST_HANDSHAKES 1024
#define HANDSHAKE_TIME 10 /* seconds */

static void pass_on(void *data, SSL *connection)
{
    NsHead *head = data;
    NsPurpose purpose = ns_tls_purpose(connection);
    if (purpose == NS_PURPOSES || head->stopping)
        ns_tls_close(connection);
    else if (purpose == NS_PURPOSE_BULK)
        ns_bulk_accept(head, connection);
    else
        ns_session_accept(head, connection);
}

bool ns_listener_start(NsHead *head, NsDatabase *reader, const NsHeadOptions *options, GError **error)
{
    int fd = ns_endpoint_open(head, reader, options, error);
    if (fd >= 0)
        ns_door_open(
            head->loop, fd,
            &(NsDoorRules){ ns_authority_tls(head), MOST_HANDSHAKES, HANDSHAKE_TIME, pass_on, head });
    return fd >= 0;
}
