/* Hands a job to the head, exactly once even across a restart. */
#include "common/host.h"
#include "nsctl/draft.h"
#include "nsctl/shipment.h"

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

static bool deliver(NsClient *client, void *data, GError **error)
{
    Delivery *delivery = data;
    const NsDraft *draft = delivery->draft;
    NsStepSpec spec = draft->step;
    g_autoptr(GBytes) table = g_bytes_new_static(draft->table->str, draft->table->len);
    g_autoptr(NsShipment) shipment =
        draft->cargo ? ns_shipment_send(draft->cargo, &spec, table, client->channel, error) : NULL;
    if (draft->cargo && !shipment)
        return false;
    if (client->remote && !draft->cargo)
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
        !ns_channel_expect(client->channel, NS_MSG_SUBMITTED, &message, error))
        return false;
    delivery->job = message.id;
    return true;
}

uint64_t ns_draft_submit(NsDraft *draft, NsClient *client, GError **error)
{
    Delivery delivery = { .draft = draft, .key = ns_random_id() };
    /* Giving up after the job was sent would leave the user not knowing whether it runs. */
    client->patient = true;
    return ns_client_converse(client, deliver, &delivery, error) ? delivery.job : 0;
}
