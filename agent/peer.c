#include "agent/peer.h"

#include "common/address.h"

#include <fcntl.h>

#define RESULT_TIMEOUT 10 /* seconds: a peer's silence, the head's sync and the link's queue */

static NsChannel *present(SSL *connection, const NsReferral *referral, GError **error)
{
    g_autoptr(NsChannel) channel = connection ? ns_tls_channel(connection, NS_PEER_TIMEOUT) : NULL;
    if (!channel || !ns_channel_send(channel, &(NsMessage){ NS_MSG_PRESENT, .id = referral->grant }, error))
        return NULL;
    return g_steal_pointer(&channel);
}

NsChannel *ns_peer_visit(const NsAgent *agent, const NsReferral *referral, double patience, GError **error)
{
    return present(ns_tls_dial_peer(agent->identity->tls, referral, patience, error), referral, error);
}

NsChannel *ns_peer_pass_through(const NsAgent *agent, const NsReferral *referral, GError **error)
{
    SSL *outer = ns_tls_dial_peer(agent->identity->tls, referral, NS_PEER_TIMEOUT, error);
    g_autoptr(NsChannel) channel = present(outer, referral, error);
    NsMessage message;
    if (!channel || !ns_channel_expect(channel, NS_MSG_DONE, &message, error))
        return NULL;
    SSL *inner = ns_tls_greet(agent->identity->tls, fcntl(SSL_get_fd(outer), F_DUPFD_CLOEXEC, 0),
                              NS_PURPOSE_BULK, "the head", error);
    return inner ? ns_tls_channel(inner, RESULT_TIMEOUT) : NULL;
}
