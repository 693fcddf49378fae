#include "agent/work.h"

#include "agent/outbox.h"
#include "agent/uplink.h"
#include "common/host.h"
#include "common/link.h"

#include <math.h>
#include <sys/wait.h>

#define PATIENCE_CHECK 0.05 /* seconds */

/* Counted, because queued attempts outlive the link that described it. */
typedef struct {
    uint64_t id;
    GByteArray *frame;
    double first_lease; /* seconds; infinite under --once */
} Step;

typedef struct Slot Slot;

typedef struct {
    uint64_t id;
    Step *step;
    GByteArray *frame;
    double return_at;
    Slot *slot; /* NULL while it is queued */
    GList in_queue;
} Attempt;

struct Slot {
    NsAgent *agent;
    NsLink *runner; /* NULL until it is first needed */
    uint64_t step;  /* what the runner has been told of */
    double renewed;
    Attempt *attempt;
};

struct NsWork {
    GHashTable *steps, *attempts; /* by id */
    GQueue queue;
    Slot *slots;
    GPtrArray *free_slots; /* the last freed is used first, so few runners are ever started */
    GByteArray *scratch;
    NsTimer *patience;
};

static void clear_step(void *step)
{
    g_byte_array_unref(((Step *)step)->frame);
}

static void release_step(void *step)
{
    g_rc_box_release_full(step, clear_step);
}

static void free_attempt(void *data)
{
    Attempt *attempt = data;
    release_step(attempt->step);
    g_byte_array_unref(attempt->frame);
    g_free(attempt);
}

static GByteArray *frame_of(const NsMessage *message)
{
    GByteArray *frame = g_byte_array_sized_new(64);
    ns_wire_put(frame, message);
    return frame;
}

static void finish(NsAgent *agent, Attempt *attempt, const NsResult *result)
{
    NsWork *work = agent->work;
    if (attempt->slot) {
        attempt->slot->attempt = NULL;
        g_ptr_array_add(work->free_slots, attempt->slot);
    } else {
        g_queue_unlink(&work->queue, &attempt->in_queue);
    }
    ns_outbox_add(agent, result, work->queue.length <= agent->settings->cpus);
    g_hash_table_remove(work->attempts, &attempt->id);
}

static void end_here(NsAgent *agent, Attempt *attempt, NsOutcome outcome, const char *message)
{
    finish(agent, attempt, &(NsResult){ attempt->id, outcome, .message = message });
}

static void fill_slots(NsAgent *agent);

static void on_result(void *data, const NsMessage *message)
{
    Slot *slot = data;
    NsAgent *agent = slot->agent;
    NsResult result = message->result;
    g_assert(message->type == NS_MSG_RESULT && slot->attempt && slot->attempt->id == result.attempt);
    /* When a machine shuts down, a task may get its signal before ours has reached it. */
    bool cut_short = result.outcome == NS_OUTCOME_KILLED ||
                     (result.outcome == NS_OUTCOME_FAILED && WIFSIGNALED(result.status));
    if (agent->stop_by > 0 && cut_short) {
        result.outcome = NS_OUTCOME_KILLED;
        result.message = "its agent was stopped";
    }
    finish(agent, slot->attempt, &result);
    fill_slots(agent);
}

static void on_runner_died(void *data, const char *cause)
{
    Slot *slot = data;
    g_clear_pointer(&slot->runner, ns_link_free);
    if (slot->attempt)
        end_here(slot->agent, slot->attempt, NS_OUTCOME_FAILED, "the process that ran it was killed");
    fill_slots(slot->agent);
}

static bool provide_runner(Slot *slot, GByteArray *frames)
{
    static const NsLinkHandlers handlers = { on_result, on_runner_died };
    NsAgent *agent = slot->agent;
    int socket = ns_warden_new_runner(&agent->warden);
    if (socket < 0)
        return false;
    slot->runner = ns_link_new(ns_loop_base(agent->loop), socket, &handlers, slot);
    slot->step = 0;
    slot->renewed = 0;
    ns_wire_put(frames, &(NsMessage){ NS_MSG_WELCOME, .welcome.name = agent->name });
    return true;
}

static void put_renewal(Slot *slot, GByteArray *frames)
{
    if (slot->renewed < slot->agent->renewed)
        ns_wire_put(frames, &(NsMessage){ NS_MSG_BEAT, .beat.sent = slot->agent->renewed });
    slot->renewed = slot->agent->renewed;
}

static void start_in(Slot *slot, Attempt *attempt)
{
    GByteArray *frames = g_byte_array_set_size(slot->agent->work->scratch, 0);
    attempt->slot = slot;
    slot->attempt = attempt;
    if (!slot->runner && !provide_runner(slot, frames)) {
        end_here(slot->agent, attempt, NS_OUTCOME_FAILED, "the node cannot start a process");
        return;
    }
    if (slot->step != attempt->step->id)
        g_byte_array_append(frames, attempt->step->frame->data, attempt->step->frame->len);
    slot->step = attempt->step->id;
    put_renewal(slot, frames);
    g_byte_array_append(frames, attempt->frame->data, attempt->frame->len);
    ns_link_send_frames(slot->runner, ns_bytes_of_array(frames));
}

static void fill_slots(NsAgent *agent)
{
    NsWork *work = agent->work;
    while (work->queue.head && work->free_slots->len) {
        Attempt *attempt = work->queue.head->data;
        if (ns_boot_clock() >= agent->renewed + attempt->step->first_lease)
            return; /* it may be another node's by now; the head will say */
        g_queue_unlink(&work->queue, &attempt->in_queue);
        start_in(g_ptr_array_steal_index_fast(work->free_slots, work->free_slots->len - 1), attempt);
    }
}

/* Work that was queued behind something slow goes back, for a node that is free. */
static void check_patience(void *data)
{
    NsAgent *agent = data;
    double now = ns_boot_clock();
    if (!ns_uplink_is_up(agent))
        return;
    for (GList *each = agent->work->queue.head, *next; each; each = next) {
        next = each->next;
        if (((Attempt *)each->data)->return_at < now)
            end_here(agent, each->data, NS_OUTCOME_RETURNED, NULL);
    }
    if (agent->work->queue.head)
        ns_timer_set(agent->work->patience, PATIENCE_CHECK);
}

static void resume(NsAgent *agent)
{
    fill_slots(agent);
    if (agent->work->queue.head && !ns_timer_is_set(agent->work->patience))
        ns_timer_set(agent->work->patience, PATIENCE_CHECK);
}

static bool take_step(NsWork *work, const NsMessage *message)
{
    NsStepSpec spec;
    if (!ns_step_spec_decode(message->step.step_spec, &spec, NULL))
        return false;
    Step *step = g_rc_box_new(Step);
    *step =
        (Step){ message->step.id, frame_of(message), spec.once ? INFINITY : ns_lease_length(spec.lease, 0) };
    g_hash_table_replace(work->steps, &step->id, step);
    return true;
}

static bool take_assignment(NsAgent *agent, const NsMessage *message)
{
    NsWork *work = agent->work;
    const NsAssignment *assignment = &message->assign;
    Step *step = g_hash_table_lookup(work->steps, &assignment->step);
    if (!step || !agent->name || g_hash_table_contains(work->attempts, &assignment->attempt))
        return false;
    Attempt *attempt = g_new(Attempt, 1);
    *attempt = (Attempt){ assignment->attempt, g_rc_box_acquire(step), frame_of(message),
                          assignment->patience > 0 ? ns_boot_clock() + assignment->patience : INFINITY,
                          .in_queue.data = attempt };
    g_hash_table_insert(work->attempts, &attempt->id, attempt);
    g_queue_push_tail_link(&work->queue, &attempt->in_queue);
    if (agent->stop_by > 0)
        end_here(agent, attempt, NS_OUTCOME_RETURNED, NULL);
    resume(agent);
    return true;
}

static void kill_attempt(NsAgent *agent, Attempt *attempt)
{
    if (attempt && attempt->slot)
        ns_link_send(attempt->slot->runner, &(NsMessage){ NS_MSG_KILL, .id = attempt->id });
    else if (attempt)
        end_here(agent, attempt, NS_OUTCOME_RETURNED, NULL);
}

bool ns_work_take(NsAgent *agent, const NsMessage *message)
{
    switch (message->type) {
    case NS_MSG_STEP:
        return take_step(agent->work, message);
    case NS_MSG_ASSIGN:
        return take_assignment(agent, message);
    case NS_MSG_FORGET:
        g_hash_table_remove(agent->work->steps, &message->id);
        return true;
    case NS_MSG_KILL:
        kill_attempt(agent, g_hash_table_lookup(agent->work->attempts, &message->id));
        return true;
    default:
        return false;
    }
}

void ns_work_forget_steps(NsAgent *agent)
{
    g_hash_table_remove_all(agent->work->steps);
}

void ns_work_renew(NsAgent *agent)
{
    for (Slot *slot = agent->work->slots; slot < agent->work->slots + agent->settings->cpus; slot++) {
        if (!slot->attempt)
            continue;
        put_renewal(slot, g_byte_array_set_size(agent->work->scratch, 0));
        ns_link_send_frames(slot->runner, ns_bytes_of_array(agent->work->scratch));
    }
    resume(agent);
}

void ns_work_stop_all(NsAgent *agent)
{
    while (agent->work->queue.head)
        kill_attempt(agent, agent->work->queue.head->data);
    for (uint32_t i = 0; i < agent->settings->cpus; i++)
        kill_attempt(agent, agent->work->slots[i].attempt);
}

bool ns_work_is_idle(const NsAgent *agent)
{
    return !g_hash_table_size(agent->work->attempts);
}

void ns_work_list(const NsAgent *agent, GByteArray *ids)
{
    ns_numbers_add_keys(ids, agent->work->attempts);
}

void ns_work_start(NsAgent *agent)
{
    NsWork *work = agent->work = g_new(NsWork, 1);
    *work = (NsWork){
        .steps = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, release_step),
        .attempts = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_attempt),
        .slots = g_new0(Slot, agent->settings->cpus),
        .free_slots = g_ptr_array_new(),
        .scratch = g_byte_array_new(),
        .patience = ns_timer_new(agent->loop, check_patience, agent),
    };
    for (uint32_t i = 0; i < agent->settings->cpus; i++) {
        work->slots[i].agent = agent;
        g_ptr_array_add(work->free_slots, &work->slots[i]);
    }
}
