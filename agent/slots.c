#include "agent/slots.h"

#include "common/link.h"

struct NsSlot {
    NsSlots *slots;
    NsLink *runner; /* or NULL */
    uint64_t step;  /* these two are what the runner has been told */
    double renewed;
    void *attempt; /* or NULL */
    uint64_t id;
};

struct NsSlots {
    NsAgent *agent;
    const NsSlotHandlers *handlers;
    NsSlot *all;
    GPtrArray *free; /* the last freed is used first, so few runners are ever started */
    GByteArray *frames;
};

NsSlots *ns_slots_new(NsAgent *agent, const NsSlotHandlers *handlers)
{
    NsSlots *slots = g_new(NsSlots, 1);
    *slots = (NsSlots){ agent, handlers, g_new0(NsSlot, agent->settings->cpus), g_ptr_array_new(),
                        g_byte_array_new() };
    for (uint32_t i = 0; i < agent->settings->cpus; i++) {
        slots->all[i].slots = slots;
        g_ptr_array_add(slots->free, &slots->all[i]);
    }
    return slots;
}

bool ns_slots_have_room(const NsSlots *slots)
{
    return slots->free->len > 0;
}

static void end(NsSlot *slot, const NsResult *result)
{
    g_ptr_array_add(slot->slots->free, slot);
    slot->slots->handlers->ended(g_steal_pointer(&slot->attempt), *result);
}

static void on_message(void *data, const NsMessage *message)
{
    NsSlot *slot = data;
    g_assert(slot->attempt);
    if (message->type == NS_MSG_CHECKPOINT)
        slot->slots->handlers->checkpointed(slot->attempt);
    else
        end(slot, &message->result);
}

static void on_runner_died(void *data, const char *cause)
{
    NsSlot *slot = data;
    g_clear_pointer(&slot->runner, ns_link_free);
    slot->step = 0;
    slot->renewed = 0;
    if (slot->attempt)
        end(slot,
            &(NsResult){ slot->id, NS_OUTCOME_FAILED, .message = "the process that ran it was killed" });
}

static bool provide_runner(NsSlot *slot, GByteArray *frames)
{
    static const NsLinkHandlers handlers = { on_message, on_runner_died };
    NsAgent *agent = slot->slots->agent;
    int socket = ns_warden_new_runner(&agent->warden);
    if (socket < 0)
        return false;
    slot->runner = ns_link_new(ns_loop_base(agent->loop), socket, &handlers, slot);
    ns_wire_put(frames, &(NsMessage){ NS_MSG_WELCOME, .welcome.name = agent->name });
    return true;
}

static void put_renewal(NsSlot *slot, GByteArray *frames)
{
    const NsBeat *beat = &slot->slots->agent->beat;
    if (slot->renewed < beat->sent)
        ns_wire_put(frames, &(NsMessage){ NS_MSG_BEAT, .beat = *beat });
    slot->renewed = beat->sent;
}

/* A runner that has had the step has its sandbox ready. */
static guint choose_free(const NsSlots *slots, uint64_t step)
{
    for (guint index = slots->free->len; index-- > 0;)
        if (((const NsSlot *)g_ptr_array_index(slots->free, index))->step == step)
            return index;
    return slots->free->len - 1;
}

NsSlot *ns_slots_start(NsSlots *slots, const NsSlotOrder *order)
{
    guint index = choose_free(slots, order->step);
    NsSlot *slot = g_ptr_array_index(slots->free, index);
    GByteArray *frames = g_byte_array_set_size(slots->frames, 0);
    if (!slot->runner && !provide_runner(slot, frames))
        return NULL;
    g_ptr_array_remove_index(slots->free, index);
    if (slot->step != order->step)
        g_byte_array_append(frames, order->step_frame.data, (guint)order->step_frame.size);
    put_renewal(slot, frames);
    g_byte_array_append(frames, order->frame.data, (guint)order->frame.size);
    ns_link_send_frames(slot->runner, ns_bytes_of_array(frames));
    slot->step = order->step;
    slot->attempt = order->attempt;
    slot->id = order->id;
    return slot;
}

void ns_slot_kill(NsSlot *slot)
{
    ns_link_send(slot->runner, &(NsMessage){ NS_MSG_KILL, .id = slot->id });
}

void ns_slots_renew(NsSlots *slots)
{
    for (NsSlot *slot = slots->all; slot < slots->all + slots->agent->settings->cpus; slot++) {
        if (!slot->attempt)
            continue;
        put_renewal(slot, g_byte_array_set_size(slots->frames, 0));
        ns_link_send_frames(slot->runner, ns_bytes_of_array(slots->frames));
    }
}

void ns_slots_forget(NsSlots *slots, uint64_t step)
{
    for (guint index = 0; index < slots->free->len; index++) {
        NsSlot *slot = g_ptr_array_index(slots->free, index);
        if (slot->step == step) {
            ns_link_send(slot->runner, &(NsMessage){ NS_MSG_FORGET, .id = step });
            slot->step = 0;
        }
    }
}
