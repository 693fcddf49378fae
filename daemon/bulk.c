#include "daemon/bulk.h"

#include "common/probe.h"
#include "common/tls.h"
#include "daemon/flow/serve.h"

#define THREADS 64
#define MOST_WAITING 4096
#define LEAST_RELAYED (4U << 20) /* bytes of a result; less is not worth a second connection */

const NsAttempt *ns_bulk_awaited(const NsBulk *bulk, NsAttemptId attempt)
{
    const NsMember *member = ns_members_with_key(bulk->head, &bulk->node);
    return member ? ns_planner_awaited(bulk->head->planner, member->id, attempt) : NULL;
}

static bool take_upload(const NsBulk *bulk, NsUpload request, GError **error)
{
    bool referred = false;
    if (!request.direct && request.size >= LEAST_RELAYED &&
        !ns_bulk_refer_to_server(bulk, &(NsGrant){ .kind = NS_GRANT_RESULTS }, request.size, 0, &referred,
                                 error))
        return false;
    return referred || ns_bulk_upload(bulk, request, error);
}

static void change_nothing(void *unused)
{
}

static bool serve_request(const NsBulk *bulk, GError **error)
{
    NsMessage message;
    if (!ns_channel_receive(bulk->channel, &message, error))
        return false;
    /* What an assignment needs is read from the database, so it must be there by now. */
    if (message.type != NS_MSG_UPLOAD && g_atomic_int_get(&bulk->head->ahead))
        ns_head_commit(bulk->head, change_nothing, NULL);
    switch (message.type) {
    case NS_MSG_UPLOAD:
        return take_upload(bulk, message.upload, error);
    case NS_MSG_FETCH:
        return ns_bulk_fetch(bulk, &message.fetch, error);
    case NS_MSG_RESUME:
        return ns_bulk_resume(bulk, &message.resume, error);
    case NS_MSG_SAVE:
        return ns_bulk_save(bulk, &message.save, error);
    case NS_MSG_PROBE:
        return ns_probe_answer(bulk->channel, &message.probe, error);
    default:
        return ns_fail(error, NS_ERROR_USAGE, "the head does not know this request");
    }
}

static void serve(void *connection, void *head)
{
    NsFingerprint node = ns_certificate_fingerprint(SSL_get0_peer_certificate(connection));
    g_autoptr(NsChannel) channel = ns_tls_channel(connection, NS_TLS_TIMEOUT);
    g_autoptr(NsPacker) packer = ns_packer_new();
    g_autoptr(GError) error = NULL;
    while (serve_request(&(NsBulk){ head, node, channel, packer }, &error)) {
    }
    if (error->code == NS_ERROR_FAILED)
        ns_log("%s", error->message);
    NsMessage refusal = ns_wire_refusal(error);
    if (error->code != NS_ERROR_NO_HEAD)
        ns_channel_send(channel, &refusal, NULL);
}

void ns_bulk_start(NsHead *head)
{
    head->bulk = g_thread_pool_new(serve, head, THREADS, FALSE, NULL);
}

void ns_bulk_accept(NsHead *head, SSL *connection)
{
    NsFingerprint node = ns_certificate_fingerprint(SSL_get0_peer_certificate(connection));
    if (ns_members_with_key(head, &node) && g_thread_pool_unprocessed(head->bulk) < MOST_WAITING)
        g_thread_pool_push(head->bulk, connection, NULL);
    else
        ns_tls_close(connection);
}
