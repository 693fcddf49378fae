/* Sends a node that asks for something to another node. */
#include "daemon/bulk.h"
#include "daemon/jobs.h"
#include "daemon/servers.h"

typedef struct {
    const NsBulk *bulk;
    NsNodeId source; /* or 0 for the node's server */
    NsServerWish wish;
    bool crowded;
    GByteArray *frame; /* empty if there is no referral */
    NsGate answered;
} Request;

static void on_answer(void *data, const NsReferral *referral)
{
    Request *request = data;
    if (referral) {
        NsMessage message = { NS_MSG_REFERRAL, .referral = *referral };
        message.referral.sizes = request->wish.terms.sizes;
        ns_wire_put(request->frame, &message);
    }
    ns_gate_open(&request->answered);
}

static void ask(void *data)
{
    Request *request = data;
    NsServerWish *wish = &request->wish;
    NsHead *head = request->bulk->head;
    const NsMember *peer = ns_members_with_key(head, &request->bulk->node);
    const NsJob *job = ns_jobs_with_step(head, wish->terms.step);
    if (!peer || (!job && wish->terms.kind != NS_GRANT_RESULTS)) {
        on_answer(request, NULL);
        return;
    }
    wish->node = peer->id;
    wish->terms.user = job ? g_intern_string(job->user) : NULL;
    wish->answer = on_answer;
    wish->data = request;
    if (request->source) {
        ns_grants_give(head, request->source, peer->id, wish->terms, on_answer, request);
    } else if (!ns_servers_refer(head, wish)) {
        request->crowded = true;
        on_answer(request, NULL);
    }
}

static bool refer(Request *request)
{
    g_autoptr(GByteArray) frame = request->frame = g_byte_array_new();
    ns_loop_post(request->bulk->head->loop, ask, request);
    ns_gate_wait(&request->answered);
    if (frame->len) /* a broken channel shows at its next use */
        ns_channel_write(request->bulk->channel, frame->data, frame->len, NULL);
    return frame->len > 0;
}

bool ns_bulk_refer(const NsBulk *bulk, NsNodeId source, const NsGrant *terms)
{
    return refer(&(Request){ bulk, source, { .terms = *terms } });
}

bool ns_bulk_refer_to_server(const NsBulk *bulk, const NsGrant *terms, uint64_t bytes, NsNodeId failed,
                             bool *referred, GError **error)
{
    Request request = { bulk, 0, { .terms = *terms, .bytes = bytes, .failed = failed } };
    *referred = refer(&request);
    if (request.crowded)
        return ns_fail(error, NS_ERROR_NO_HEAD, "servers are being chosen");
    return !*referred || ns_channel_flush(bulk->channel, error);
}
