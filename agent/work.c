#include "agent/work.h"
#include "agent/cache.h"

#include "agent/holdings.h"
#include "agent/outbox.h"
#include "agent/slots.h"
#include "agent/supply.h"
#include "agent/uplink.h"
#include "agent/uploader.h"
#include "common/files.h"
#include "common/host.h"

#include <math.h>
#include <sys/wait.h>

#define PATIENCE_CHECK 0.05 /* seconds */
#define MOST_REFETCHES 8    /* in a row, of inputs that runners find damaged */

/* Counted, because attempts outlive the link that described it. */
typedef struct {
    NsAgent *agent;
    GByteArray *frame;
    NsStepNotice notice; /* these two point into the frame */
    NsStepSpec spec;
    NsSupply *supply; /* of its common inputs, or NULL */
    unsigned attempts, refetches;
} Step;

typedef struct {
    uint64_t id;
    Step *step;
    GByteArray *frame;
    double return_at;
    NsSupply *supply; /* of its own inputs, or NULL */
    NsTraffic traffic;
    NsSlot *slot;         /* NULL while it is queued */
    bool unsaved, saving; /* its latest checkpoint */
    GList in_queue;
} Attempt;

struct NsWork {
    GHashTable *steps, *attempts; /* by id */
    GQueue queue;
    NsSlots *slots;
    NsTimer *patience;
};

static void clear_step(void *data)
{
    Step *step = data;
    ns_slots_forget(step->agent->work->slots, step->notice.id);
    g_clear_pointer(&step->supply, ns_supply_release);
    g_byte_array_unref(step->frame);
}

static void release_step(void *step)
{
    g_rc_box_release_full(step, clear_step);
}

static void free_attempt(void *data)
{
    Attempt *attempt = data;
    g_clear_pointer(&attempt->supply, ns_supply_release);
    /* The head gives a step's inputs only to a node that has an attempt of it. */
    if (--attempt->step->attempts == 0 && attempt->step->supply && !attempt->step->supply->ended)
        g_clear_pointer(&attempt->step->supply, ns_supply_release);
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

/* A sandboxed command writes to the agent's disk, so its own failure counts too. */
static bool lacked_room(const Step *step, const NsResult *result)
{
    if (result->outcome != NS_OUTCOME_FAILED || (step->spec.once && result->elapsed > 0))
        return false;
    return (result->message && strstr(result->message, g_strerror(ENOSPC))) ||
           (step->spec.sandbox && ns_is_full(step->agent->settings->folder));
}

static void finish(Attempt *attempt, NsResult *result)
{
    NsAgent *agent = attempt->step->agent;
    NsWork *work = agent->work;
    if (!attempt->slot)
        g_queue_unlink(&work->queue, &attempt->in_queue);
    if (lacked_room(attempt->step, result)) {
        result->outcome = NS_OUTCOME_NO_ROOM;
        ns_cache_purge(agent->cache);
    }
    ns_outbox_add(agent, result, work->queue.length <= agent->settings->cpus);
    g_hash_table_remove(work->attempts, &attempt->id);
}

static void end_here(Attempt *attempt, NsOutcome outcome, const char *message)
{
    finish(attempt, &(NsResult){ attempt->id, outcome, .message = message });
}

static void start(Attempt *attempt)
{
    Step *step = attempt->step;
    NsWork *work = step->agent->work;
    NsSlotOrder order = { step->notice.id, attempt->id, ns_bytes_of_array(step->frame),
                          ns_bytes_of_array(attempt->frame), attempt };
    if (!(attempt->slot = ns_slots_start(work->slots, &order))) {
        end_here(attempt, NS_OUTCOME_FAILED, "the node cannot start a process");
        return;
    }
    g_queue_unlink(&work->queue, &attempt->in_queue);
    if (attempt->supply)
        attempt->traffic =
            (NsTraffic){ .send_time = attempt->supply->seconds, .sent = attempt->supply->bytes };
    if (step->supply) { /* the first to start bears the cost of the common inputs */
        attempt->traffic.setup_time = step->supply->seconds;
        attempt->traffic.sent += step->supply->bytes;
        *step->supply = (NsSupply){ .ended = true };
    }
}

static bool has_come(const NsSupply *supply)
{
    return !supply || supply->ended;
}

static void supply_step(Step *step);

/* An attempt whose lease has run out may be another node's by now, so it waits for the head to say. */
static void try_to_start(Attempt *attempt, double now)
{
    Step *step = attempt->step;
    if (step->spec.inputs.size && !step->supply)
        supply_step(step);
    if (!has_come(step->supply) || !has_come(attempt->supply) ||
        (ns_step_has_lease(&step->spec) &&
         now >= step->agent->beat.sent + ns_lease_length(step->spec.lease, 0)))
        return;
    NsSupply **failed = step->supply && step->supply->error ? &step->supply : &attempt->supply;
    if (*failed && (*failed)->error) {
        g_autofree char *cause = g_strdup((*failed)->error->message);
        g_clear_pointer(failed, ns_supply_release);
        end_here(attempt, NS_OUTCOME_FAILED, cause);
    } else {
        start(attempt);
    }
}

static void fill_slots(void *data)
{
    NsWork *work = ((NsAgent *)data)->work;
    double now = ns_boot_clock();
    for (GList *each = work->queue.head, *next; each && ns_slots_have_room(work->slots); each = next) {
        next = each->next;
        try_to_start(each->data, now);
    }
}

static void supply_step(Step *step)
{
    NsSupplyOrder order = { step->notice.user, step->notice.id, step->spec.inputs,
                            .for_one = !ns_step_shares_inputs(&step->spec) };
    step->supply = ns_supply_start(step->agent, &order, fill_slots, step->agent);
}

static void on_ended(void *data, NsResult result)
{
    Attempt *attempt = data;
    Step *step = attempt->step;
    NsAgent *agent = step->agent;
    /* When a machine shuts down, a task may get its signal before ours has reached it. */
    bool cut_short = result.outcome == NS_OUTCOME_KILLED ||
                     (result.outcome == NS_OUTCOME_FAILED && WIFSIGNALED(result.status));
    if (agent->stop_by > 0 && cut_short) {
        result.outcome = NS_OUTCOME_KILLED;
        result.message = "its agent was stopped";
    }
    /* A runner hands a sandboxed attempt back when it has found, and removed, a damaged input. */
    bool damaged = result.outcome == NS_OUTCOME_RETURNED && step->spec.sandbox;
    step->refetches = damaged ? step->refetches + 1 : 0;
    if (damaged)
        g_clear_pointer(&step->supply, ns_supply_release);
    if (step->refetches > MOST_REFETCHES + agent->settings->cpus)
        result.outcome = NS_OUTCOME_FAILED;
    result.traffic.setup_time += attempt->traffic.setup_time;
    result.traffic.send_time += attempt->traffic.send_time;
    result.traffic.sent = attempt->traffic.sent;
    ns_holdings_adopt(agent, step->notice.user, result.made);
    finish(attempt, &result);
    fill_slots(agent);
}

typedef struct {
    NsAgent *agent;
    uint64_t attempt;
} Saving;

static void save_checkpoint(Attempt *attempt);

static void on_checkpoint_saved(void *data, NsUploadEnd end, double seconds)
{
    g_autofree Saving *saving = data;
    Attempt *attempt = g_hash_table_lookup(saving->agent->work->attempts, &saving->attempt);
    if (!attempt)
        return;
    attempt->saving = false;
    attempt->unsaved |= end == NS_UPLOAD_INTERRUPTED;
    save_checkpoint(attempt);
}

static void save_checkpoint(Attempt *attempt)
{
    Saving saving = { attempt->step->agent, attempt->id };
    if (!attempt->unsaved || attempt->saving || !ns_uplink_is_up(saving.agent))
        return;
    attempt->unsaved = false;
    attempt->saving = true;
    ns_uploader_add(saving.agent, &(NsResult){ attempt->id, .parts[NS_CHECKPOINT].spooled = true },
                    on_checkpoint_saved, g_memdup2(&saving, sizeof saving));
}

static void on_checkpointed(void *attempt)
{
    ((Attempt *)attempt)->unsaved = true;
    save_checkpoint(attempt);
}

/* Work that was queued behind something slow goes back, for a node that is free. */
static void check_patience(void *data)
{
    NsAgent *agent = data;
    double now = ns_boot_clock();
    double soonest = INFINITY;
    if (!ns_uplink_is_up(agent))
        return;
    for (GList *each = agent->work->queue.head, *next; each; each = next) {
        Attempt *attempt = each->data;
        next = each->next;
        if (attempt->return_at < now)
            end_here(attempt, NS_OUTCOME_RETURNED, NULL);
        else
            soonest = fmin(soonest, attempt->return_at);
    }
    if (soonest < now + NS_BEAT_PERIOD) /* each renewal looks again anyway */
        ns_timer_set(agent->work->patience, PATIENCE_CHECK);
}

static void resume(NsAgent *agent)
{
    fill_slots(agent);
    if (agent->work->queue.head && !ns_timer_is_set(agent->work->patience))
        ns_timer_set(agent->work->patience, PATIENCE_CHECK);
}

static bool take_step(NsAgent *agent, const NsMessage *message)
{
    NsMessage copy;
    Step *step = g_rc_box_new(Step);
    *step = (Step){ agent, frame_of(message) };
    ns_wire_take(ns_bytes_of_array(step->frame), &copy);
    step->notice = copy.step;
    g_hash_table_replace(agent->work->steps, &step->notice.id, step);
    return ns_step_spec_decode(step->notice.step_spec, &step->spec, NULL);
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
    step->attempts++;
    g_queue_push_tail_link(&work->queue, &attempt->in_queue);
    bool resumes = *step->spec.checkpoint || step->spec.reduces || assignment->files_apart;
    NsSupplyOrder order = { step->notice.user,         step->notice.id,        assignment->inputs,
                            resumes ? attempt->id : 0, .for_one = true,        .of_attempt = true,
                            assignment->files,         assignment->files_apart };
    if (agent->stop_by > 0)
        end_here(attempt, NS_OUTCOME_RETURNED, NULL);
    else if (ns_supply_is_needed(&order))
        attempt->supply = ns_supply_start(agent, &order, fill_slots, agent);
    resume(agent);
    return true;
}

static void take_back(Attempt *attempt)
{
    if (attempt && attempt->slot)
        ns_slot_kill(attempt->slot);
    else if (attempt)
        end_here(attempt, NS_OUTCOME_RETURNED, NULL);
}

/* If its inputs let it overtake another of its step, that one is what waits. */
static void recall(NsWork *work, Attempt *attempt)
{
    for (const GList *each = work->queue.tail; each && attempt && attempt->slot; each = each->prev)
        if (((Attempt *)each->data)->step == attempt->step)
            attempt = each->data;
    if (attempt && !attempt->slot)
        take_back(attempt);
}

static void withdraw(NsWork *work, uint64_t step)
{
    for (GList *each = work->queue.head, *next; each; each = next) {
        next = each->next;
        if (((Attempt *)each->data)->step->notice.id == step)
            take_back(each->data);
    }
}

bool ns_work_take(NsAgent *agent, const NsMessage *message)
{
    switch (message->type) {
    case NS_MSG_STEP:
        return take_step(agent, message);
    case NS_MSG_ASSIGN:
        return take_assignment(agent, message);
    case NS_MSG_FORGET:
        g_hash_table_remove(agent->work->steps, &message->id);
        return true;
    case NS_MSG_KILL:
        take_back(g_hash_table_lookup(agent->work->attempts, &message->id));
        return true;
    case NS_MSG_WITHDRAW:
        withdraw(agent->work, message->id);
        return true;
    case NS_MSG_SAVE:
        ns_holdings_save(agent, &message->save);
        return true;
    case NS_MSG_RECALL:
        recall(agent->work, g_hash_table_lookup(agent->work->attempts, &message->id));
        return true;
    default:
        return false;
    }
}

void ns_work_forget_steps(NsAgent *agent)
{
    g_hash_table_remove_all(agent->work->steps);
}

static void save_late(void *id, void *attempt, void *unused)
{
    save_checkpoint(attempt);
}

void ns_work_renew(NsAgent *agent)
{
    ns_slots_renew(agent->work->slots);
    g_hash_table_foreach(agent->work->attempts, save_late, NULL);
    resume(agent);
}

void ns_work_stop_all(NsAgent *agent)
{
    g_autoptr(GList) all = g_hash_table_get_values(agent->work->attempts);
    for (const GList *each = all; each; each = each->next)
        take_back(each->data);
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
    static const NsSlotHandlers handlers = { on_ended, on_checkpointed };
    agent->work = g_new(NsWork, 1);
    *agent->work = (NsWork){
        .steps = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, release_step),
        .attempts = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_attempt),
        .slots = ns_slots_new(agent, &handlers),
        .patience = ns_timer_new(agent->loop, check_patience, agent),
    };
}
