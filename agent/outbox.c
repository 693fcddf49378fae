#include "agent/outbox.h"

#include "agent/spool.h"
#include "agent/uplink.h"
#include "agent/uploader.h"

typedef struct {
    uint64_t attempt;
    NsAgent *agent;
    GBytes *frame;
    bool spooled, saved;
    bool overdue;       /* it was here at the last beat */
    uint64_t uploading; /* the link under which its upload began, or 0 */
} Held;

struct NsOutbox {
    GHashTable *held; /* by attempt */
    GByteArray *gathered;
    NsTimer *flush;

    uint64_t link; /* counts the changes of the link */
};

static void free_held(void *data)
{
    Held *held = data;
    g_bytes_unref(held->frame);
    g_free(held);
}

static GBytes *encode(const NsResult *result)
{
    GByteArray *frame = g_byte_array_sized_new(64);
    ns_wire_put(frame, &(NsMessage){ NS_MSG_RESULT, .result = *result });
    return g_byte_array_free_to_bytes(frame);
}

static NsResult decode(GBytes *frame)
{
    NsMessage message;
    ns_wire_take(ns_bytes_of(frame), &message);
    return message.result;
}

static void save(Held *held)
{
    if (!held->saved)
        ns_spool_save_result(held->agent->settings->folder, held->attempt, ns_bytes_of(held->frame));
    held->saved = true;
}

static void flush(void *data)
{
    NsAgent *agent = data;
    if (agent->outbox->gathered->len)
        ns_uplink_send_frames(agent, ns_bytes_of_array(agent->outbox->gathered));
    g_byte_array_set_size(agent->outbox->gathered, 0);
}

static void gather(const Held *held, bool urgent)
{
    NsOutbox *outbox = held->agent->outbox;
    NsBytes frame = ns_bytes_of(held->frame);
    g_byte_array_append(outbox->gathered, frame.data, (guint)frame.size);
    if (urgent || !ns_timer_is_set(outbox->flush))
        ns_timer_set(outbox->flush, urgent ? 0 : NS_RESULT_DELAY);
}

static void send_held(Held *held, bool urgent);

static void on_uploaded(void *data, NsUploadEnd end, double seconds)
{
    Held *held = data;
    bool same_link = held->uploading == held->agent->outbox->link;
    held->uploading = 0;
    g_autoptr(GBytes) before = held->frame;
    NsResult result = decode(before);
    result.traffic.return_time += seconds;
    if (end == NS_UPLOAD_UNREADABLE) {
        result = (NsResult){ held->attempt, NS_OUTCOME_LOST, .message = "the node lost its output" };
        held->spooled = false;
    }
    held->frame = encode(&result);
    if (end == NS_UPLOAD_DONE && same_link)
        gather(held, true);
    else
        send_held(held, true);
}

static void send_held(Held *held, bool urgent)
{
    NsAgent *agent = held->agent;
    if (held->spooled || !ns_uplink_is_up(agent))
        save(held);
    if (!ns_uplink_is_up(agent))
        return;
    if (!held->spooled) {
        gather(held, urgent);
        return;
    }
    ns_uplink_send(agent, &(NsMessage){ NS_MSG_UPLOADING, .id = held->attempt });
    if (!held->uploading) {
        held->uploading = agent->outbox->link;
        NsResult result = decode(held->frame);
        ns_uploader_add(agent, &result, on_uploaded, held);
    }
}

static Held *hold(NsAgent *agent, const NsResult *result)
{
    Held *held = g_new(Held, 1);
    *held = (Held){ result->attempt, agent, encode(result) };
    for (NsStream part = 0; part < NS_PARTS; part++)
        held->spooled |= result->parts[part].spooled;
    g_hash_table_add(agent->outbox->held, held);
    return held;
}

void ns_outbox_add(NsAgent *agent, const NsResult *result, bool urgent)
{
    send_held(hold(agent, result), urgent);
}

void ns_outbox_drop(NsAgent *agent, uint64_t attempt)
{
    const Held *held = g_hash_table_lookup(agent->outbox->held, &attempt);
    if (!held || held->uploading)
        return;
    if (held->saved)
        ns_uploader_discard(agent, attempt);
    g_hash_table_remove(agent->outbox->held, &attempt);
}

static void send_again(void *held, void *value, void *unused)
{
    send_held(held, true);
}

void ns_outbox_link_changed(NsAgent *agent)
{
    agent->outbox->link++;
    g_byte_array_set_size(agent->outbox->gathered, 0);
    g_hash_table_foreach(agent->outbox->held, send_again, NULL);
}

static void save_if_overdue(void *key, void *value, void *all)
{
    Held *held = key;
    if (held->overdue || all)
        save(held);
    held->overdue = true;
}

void ns_outbox_beat(NsAgent *agent)
{
    g_hash_table_foreach(agent->outbox->held, save_if_overdue, NULL);
}

void ns_outbox_save_all(NsAgent *agent)
{
    g_hash_table_foreach(agent->outbox->held, save_if_overdue, agent);
}

bool ns_outbox_is_empty(const NsAgent *agent)
{
    return !g_hash_table_size(agent->outbox->held);
}

void ns_outbox_list(const NsAgent *agent, GByteArray *ids)
{
    ns_numbers_add_keys(ids, agent->outbox->held);
}

bool ns_outbox_start(NsAgent *agent, GError **error)
{
    agent->outbox = g_new(NsOutbox, 1);
    *agent->outbox = (NsOutbox){ g_hash_table_new_full(g_int64_hash, g_int64_equal, free_held, NULL),
                                 g_byte_array_new(), ns_timer_new(agent->loop, flush, agent), 1 };
    g_autoptr(GPtrArray) frames = ns_spool_recover(agent->settings->folder, agent->warden.ended, error);
    for (guint i = 0; frames && i < frames->len; i++) {
        NsResult result = decode(g_ptr_array_index(frames, i));
        hold(agent, &result)->saved = true;
    }
    return frames != NULL;
}
