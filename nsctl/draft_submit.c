/* Hands a job to the head, exactly once even across a restart. */
#include "common/host.h"
#include "nsctl/draft.h"
#include "nsctl/shipment.h"
#include "nsctl/sources.h"

typedef struct {
    NsDraft *draft;
    uint64_t key, job;
    bool marked;
} Delivery;

static void mark_folder(Delivery *delivery)
{
    g_autoptr(GError) error = NULL;
    if (!delivery->marked && !ns_folder_mark(&delivery->draft->job.folder, &error))
        ns_say(
            "only nodes on this machine can run the job, since others cannot be shown to see this folder: %s",
            error->message);
    delivery->marked = true;
}

/* Sends what its steps need, and returns it encoded: empty if there is none, and NULL on failure. */
static GBytes *ship_workflow(const NsDraft *draft, NsChannel *channel, GError **error)
{
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
    g_autoptr(NsShipment) shipment = NULL;
    if (!draft->workflow)
        return g_steal_pointer(&nothing);
    if (draft->reducer_cargo
            ? !(shipment = ns_shipment_send(draft->reducer_cargo, &ns_workflow_step(draft->workflow, 1)->spec,
                                            nothing, channel, error))
            : !ns_sources_send(draft->workflow, channel, error))
        return NULL;
    g_autoptr(GBytes) encoded = ns_workflow_encode(draft->workflow);
    if (g_bytes_get_size(encoded) <= NS_MAX_ENCODED)
        return g_steal_pointer(&encoded);
    ns_fail(error, NS_ERROR_USAGE, "the steps take more than %u MiB; split them between jobs",
            NS_MAX_ENCODED >> 20);
    return NULL;
}

static bool deliver(NsClient *client, void *data, GError **error)
{
    Delivery *delivery = data;
    const NsDraft *draft = delivery->draft;
    NsStepSpec spec = draft->step;
    g_autoptr(GBytes) table = g_bytes_new_static(draft->table->str, draft->table->len);
    g_autoptr(NsShipment) shipment =
        draft->cargo ? ns_shipment_send(draft->cargo, &spec, table, client->channel, error) : NULL;
    g_autoptr(GBytes) workflow =
        !draft->cargo || shipment ? ship_workflow(draft, client->channel, error) : NULL;
    if (!workflow)
        return false;
    if (client->remote && !spec.sandbox)
        mark_folder(delivery);
    g_autoptr(GBytes) job = ns_job_spec_encode(&draft->job);
    g_autoptr(GBytes) step = ns_step_spec_encode(&spec);
    NsMessage message = { NS_MSG_SUBMIT, .submit = { delivery->key, ns_bytes_of(job), ns_bytes_of(step) } };
    /* What is past a limit could not even be sent, so the head's checks are made here too. */
    if (!ns_job_spec_decode(message.submit.job_spec, &(NsJobSpec){ 0 }, error) ||
        !ns_step_spec_decode(message.submit.step_spec, &(NsStepSpec){ 0 }, error))
        return false;
    if (draft->table->len > NS_MAX_TABLE)
        return ns_fail(error, NS_ERROR_USAGE, "the values take more than %u MiB; split them between jobs",
                       NS_MAX_TABLE >> 20);
    if (!ns_channel_queue(client->channel, &message, error) ||
        !ns_channel_send_data(client->channel, ns_bytes_of(table), error) ||
        !ns_channel_send_data(client->channel, spec.unit_inputs, error) ||
        !ns_channel_send_data(client->channel, ns_bytes_of(workflow), error) ||
        !ns_channel_expect(client->channel, NS_MSG_SUBMITTED, &message, error))
        return false;
    delivery->job = message.id;
    return true;
}

uint64_t ns_draft_submit(NsDraft *draft, NsClient *client, GError **error)
{
    Delivery delivery = { .draft = draft, .key = ns_random_id() };
    g_autoptr(GByteArray) earlier = g_byte_array_new();
    if (!ns_draft_find_earlier(client, earlier, error))
        return 0;
    draft->job.after = ns_bytes_of_array(earlier);
    /* Giving up after the job was sent would leave the user not knowing whether it runs. */
    client->patient = true;
    return ns_client_converse(client, deliver, &delivery, error) ? delivery.job : 0;
}
