#include "daemon/listener.h"

#include "common/address.h"
#include "daemon/acceptor.h"
#include "daemon/authority.h"
#include "daemon/bulk.h"
#include "daemon/endpoint.h"
#include "daemon/session.h"

#include <math.h>
#include <openssl/err.h>

#define MOST_HANDSHAKES 1024
#define HANDSHAKE_TIME 10 /* seconds */

typedef struct {
    NsHead *head;
    NsAcceptor *acceptor;
    unsigned handshakes;
    double quiet_until; /* strangers must not be able to flood the log */
} Listener;

typedef struct {
    Listener *listener;
    SSL *connection;
    double deadline;
} Handshake;

static void pass_on(NsHead *head, SSL *connection)
{
    NsPurpose purpose = ns_tls_purpose(connection);
    if (purpose == NS_PURPOSES || head->stopping)
        ns_tls_close(connection);
    else if (purpose == NS_PURPOSE_BULK)
        ns_bulk_accept(head, connection);
    else
        ns_session_accept(head, connection);
}

static void give_up(Listener *listener, SSL *connection)
{
    const char *cause = ns_tls_cause(connection);
    double now = ns_head_now(listener->head);
    if (now > listener->quiet_until) {
        ns_log("a connection failed its TLS handshake: %s", cause);
        listener->quiet_until = now + 10;
    }
    ns_tls_close(connection);
}

static void advance(evutil_socket_t fd, short what, void *data)
{
    Handshake *handshake = data;
    Listener *listener = handshake->listener;
    ERR_clear_error();
    int status = SSL_get_error(handshake->connection, SSL_accept(handshake->connection));
    double left = handshake->deadline - ns_head_now(listener->head);
    if ((status == SSL_ERROR_WANT_READ || status == SSL_ERROR_WANT_WRITE) && left > 0) {
        event_base_once(ns_loop_base(listener->head->loop), fd,
                        status == SSL_ERROR_WANT_READ ? EV_READ : EV_WRITE, advance, handshake,
                        &(struct timeval){ .tv_sec = (time_t)ceil(left) });
        return;
    }
    if (status == SSL_ERROR_NONE)
        pass_on(listener->head, handshake->connection);
    else
        give_up(listener, handshake->connection);
    listener->handshakes--;
    g_free(handshake);
}

static void on_accept(void *data, int fd)
{
    Listener *listener = data;
    Handshake *handshake = g_new(Handshake, 1);
    *handshake = (Handshake){ listener, SSL_new(ns_authority_tls(listener->head)),
                              ns_head_now(listener->head) + HANDSHAKE_TIME };
    evutil_make_socket_nonblocking(fd);
    ns_socket_send_at_once(fd);
    SSL_set_fd(handshake->connection, fd);
    if (++listener->handshakes >= MOST_HANDSHAKES)
        ns_acceptor_rest(listener->acceptor);
    advance(fd, EV_READ, handshake);
}

bool ns_listener_start(NsHead *head, NsDatabase *reader, const NsHeadOptions *options, GError **error)
{
    int fd = ns_endpoint_open(head, reader, options, error);
    if (fd < 0)
        return false;
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){ head, ns_acceptor_new(head->loop, fd, on_accept, listener), 0, 0 };
    return true;
}
