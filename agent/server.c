#include "agent/server.h"

#include "agent/relay.h"
#include "agent/uplink.h"
#include "common/door.h"
#include "common/probe.h"

#define MOST_GRANTS 1024
#define MOST_VISITORS 1024
#define MOST_HANDSHAKES 64
#define HANDSHAKE_TIME 3 /* seconds */
#define GRANT_TIME 5     /* seconds for which a grant waits */

typedef struct {
    NsServer *server;
    GByteArray *frame;
    NsGrant terms;   /* points into the frame */
    NsTimer *expiry; /* NULL once its node has come */
    int orphaned;    /* atomic: its link has gone */
} Grant;

typedef struct {
    NsServer *server;
    SSL *connection;
    NsFingerprint key;
    uint64_t presented;
    Grant *grant; /* or NULL */
} Visitor;

struct NsServer {
    NsAgent *agent;
    NsIp own;
    SSL_CTX *tls;  /* NULL until it is first needed */
    NsDoor *door;  /* or NULL */
    uint16_t port; /* of the door */
    GHashTable *grants;
    unsigned waiting, visitors;
    int complaint; /* the errno that was logged last */
    GThreadPool *threads;
};

static void answer(NsServer *server, uint64_t grant, uint16_t port)
{
    ns_uplink_send(server->agent, &(NsMessage){ NS_MSG_GRANTED, .granted = { grant, port } });
}

static void stop_waiting(Grant *grant)
{
    g_clear_pointer(&grant->expiry, ns_timer_free);
    if (--grant->server->waiting == 0)
        g_clear_pointer(&grant->server->door, ns_door_close);
}

static void end_grant(void *data)
{
    Grant *grant = data;
    if (grant->expiry)
        stop_waiting(grant);
    answer(grant->server, grant->terms.id, 0);
    g_hash_table_remove(grant->server->grants, &grant->terms.id);
    g_byte_array_unref(grant->frame);
    g_free(grant);
}

static gboolean awaits(void *id, void *data, void *key)
{
    const Grant *grant = data;
    return grant->expiry && g_str_equal(grant->terms.peer, key);
}

static void redeem(void *data)
{
    Visitor *visitor = data;
    Grant *grant = g_hash_table_lookup(visitor->server->grants, &visitor->presented);
    if (grant && awaits(NULL, grant, visitor->key.text)) {
        stop_waiting(grant);
        visitor->grant = grant;
    }
}

static void see_off(void *data)
{
    g_autofree Visitor *visitor = data;
    visitor->server->visitors--;
    if (visitor->grant)
        end_grant(visitor->grant);
}

static bool answer_probes(NsChannel *channel, GError **error)
{
    NsMessage message;
    for (int i = 0; i < NS_PROBE_MESSAGES; i++)
        if (!ns_channel_expect(channel, NS_MSG_PROBE, &message, error) ||
            !ns_probe_answer(channel, &message.probe, error))
            return false;
    return true;
}

static bool serve(Visitor *visitor, NsChannel *channel, GError **error)
{
    NsAgent *agent = visitor->server->agent;
    NsMessage message;
    if (!ns_channel_expect(channel, NS_MSG_PRESENT, &message, error))
        return false;
    visitor->presented = message.id;
    ns_loop_call(agent->loop, redeem, visitor);
    if (!visitor->grant)
        return ns_fail(error, NS_ERROR_USAGE, "the head has granted this node no such thing");
    NsVisit visit = { agent, &visitor->grant->terms, channel, SSL_get_fd(visitor->connection),
                      &visitor->grant->orphaned };
    if (visit.grant->kind == NS_GRANT_PROBE)
        return answer_probes(channel, error);
    return visit.grant->kind == NS_GRANT_RESULTS ? ns_relay_results(&visit, error)
                                                 : ns_relay_content(&visit, error);
}

static void receive(void *data, void *unused)
{
    Visitor *visitor = data;
    g_autoptr(NsChannel) channel = ns_tls_channel(visitor->connection, NS_PEER_TIMEOUT);
    g_autoptr(GError) error = NULL;
    if (!serve(visitor, channel, &error) && error->code == NS_ERROR_USAGE) {
        NsMessage refusal = ns_wire_refusal(error);
        ns_channel_send(channel, &refusal, NULL);
    }
    ns_loop_post(visitor->server->agent->loop, see_off, visitor);
}

static void on_entered(void *data, SSL *connection)
{
    NsServer *server = data;
    Visitor visitor = { server, connection,
                        ns_certificate_fingerprint(SSL_get0_peer_certificate(connection)) };
    if (server->visitors == MOST_VISITORS || !g_hash_table_find(server->grants, awaits, visitor.key.text)) {
        ns_tls_close(connection);
        return;
    }
    server->visitors++;
    g_thread_pool_push(server->threads, g_memdup2(&visitor, sizeof visitor), NULL);
}

static bool open_door(NsServer *server)
{
    if (!server->tls && !(server->tls = ns_tls_for_server(server->agent->identity->tls)))
        return false;
    server->port = server->agent->settings->serve_port;
    int fd = ns_ip_listen(&server->own, &server->port);
    if (fd >= 0) {
        NsDoorRules rules = { server->tls, MOST_HANDSHAKES, HANDSHAKE_TIME, on_entered, server };
        server->door = ns_door_open(server->agent->loop, fd, &rules);
    } else if (server->complaint != errno) {
        server->complaint = errno;
        ns_log("cannot listen for other nodes: %s", g_strerror(server->complaint));
    }
    return fd >= 0;
}

void ns_server_take(NsServer *server, const NsMessage *message)
{
    if (!server->agent->settings->serves || server->agent->stop_by > 0 ||
        g_hash_table_size(server->grants) == MOST_GRANTS ||
        g_hash_table_contains(server->grants, &message->grant.id) || (!server->door && !open_door(server))) {
        answer(server, message->grant.id, 0);
        return;
    }
    NsMessage copy;
    Grant *grant = g_new(Grant, 1);
    *grant =
        (Grant){ server, g_byte_array_new(), .expiry = ns_timer_new(server->agent->loop, end_grant, grant) };
    ns_wire_put(grant->frame, message);
    ns_wire_take(ns_bytes_of_array(grant->frame), &copy);
    grant->terms = copy.grant;
    g_hash_table_insert(server->grants, &grant->terms.id, grant);
    server->waiting++;
    ns_timer_set(grant->expiry, GRANT_TIME);
    answer(server, grant->terms.id, server->port);
}

void ns_server_link_changed(NsServer *server, const NsIp *own)
{
    server->own = own ? *own : (NsIp){ 0 };
    g_autoptr(GList) all = g_hash_table_get_values(server->grants);
    for (const GList *each = all; each; each = each->next) {
        Grant *grant = each->data;
        if (grant->expiry)
            end_grant(grant);
        else
            g_atomic_int_set(&grant->orphaned, TRUE);
    }
}

NsServer *ns_server_new(NsAgent *agent)
{
    NsServer *server = g_new(NsServer, 1);
    *server = (NsServer){ agent, .grants = g_hash_table_new(g_int64_hash, g_int64_equal),
                          .threads = g_thread_pool_new(receive, NULL, MOST_VISITORS, FALSE, NULL) };
    return server;
}
