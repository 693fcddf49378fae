/* Sends a node that asks for something to another node. */
#include "daemon/bulk.h"
#include "daemon/grants.h"
#include "daemon/jobs.h"

typedef struct {
    const NsBulk *bulk;
    NsNodeId source;
    NsGrant terms;
    GByteArray *frame; /* empty if there is no referral */
    NsGate answered;
} Request;

static void on_answer(void *data, const NsReferral *referral)
{
    Request *request = data;
    if (referral) {
        NsMessage message = { NS_MSG_REFERRAL, .referral = *referral };
        message.referral.sizes = request->terms.sizes;
        ns_wire_put(request->frame, &message);
    }
    ns_gate_open(&request->answered);
}

static void ask(void *data)
{
    Request *request = data;
    NsHead *head = request->bulk->head;
    const NsMember *peer = ns_members_with_key(head, &request->bulk->node);
    const NsJob *job = ns_jobs_with_step(head, request->terms.step);
    if (job)
        request->terms.user = job->user;
    if (peer && job)
        ns_grants_give(head, request->source, peer->id, request->terms, on_answer, request);
    else
        on_answer(request, NULL);
}

bool ns_bulk_refer(const NsBulk *bulk, NsNodeId source, const NsGrant *terms)
{
    g_autoptr(GByteArray) frame = g_byte_array_new();
    Request request = { bulk, source, *terms, frame, { 0 } };
    ns_loop_post(bulk->head->loop, ask, &request);
    ns_gate_wait(&request.answered);
    if (frame->len) /* a broken channel shows at its next use */
        ns_channel_write(bulk->channel, frame->data, frame->len, NULL);
    return frame->len > 0;
}
