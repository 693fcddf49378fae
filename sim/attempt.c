/* An attempt at its node, as an agent would see it through: inputs, queue, slot, outputs, result. */
#include "sim/state.h"

#include <math.h>

static uint64_t bytes_in(const SimAttempt *attempt)
{
    const NsSimJob *job = attempt->machine->sim->work.job;
    return sim_work_bytes(job->input, job->inputs, attempt->facts.span);
}

/* A graph's single command keeps its outputs. A subtask of one of its ranges returns its part of them. */
static uint64_t bytes_out(const SimAttempt *attempt)
{
    const NsSimJob *job = attempt->machine->sim->work.job;
    const NsGraphStep *step = attempt->step;
    uint64_t each = job->output;
    for (uint32_t i = 0; step && step->subtasks > 1 && i < step->output_count; i++)
        each += job->graph->files[step->outputs[i]].size / step->subtasks;
    return sim_work_bytes(each, job->outputs, attempt->facts.span);
}

static double work_of(const SimAttempt *attempt)
{
    NsSpan span = attempt->facts.span;
    return attempt->step ? attempt->step->cost * (double)(span.end - span.first)
                         : sim_work_of(&attempt->machine->sim->work, span.first, span.end);
}

static void after(SimAttempt *attempt, SimTimer *timer, double delay, SimCall *call)
{
    SimClock *clock = &attempt->machine->sim->clock;
    sim_timer_set(clock, timer, clock->now + delay, call, attempt);
}

static void report(SimAttempt *attempt)
{
    SimMachine *machine = attempt->machine;
    bool gathers = machine->queue.length > machine->truth->slots && !machine->sim->scenario->free_messages;
    double travel = attempt->traffic.returned ? machine->latency : machine->lag;
    attempt->bar.returned = sim_age(machine->sim);
    after(attempt, &attempt->timer, (gathers ? NS_RESULT_DELAY / 2 : 0) + travel, sim_head_hear_result);
}

/* Gives up its slot, its place in the queue and its transfer. */
static void leave(SimAttempt *attempt)
{
    SimMachine *machine = attempt->machine;
    sim_shipment_stop(&attempt->shipment);
    if (attempt->step)
        sim_files_forgo(attempt);
    if (attempt->phase == SIM_QUEUED)
        g_queue_unlink(&machine->queue, &attempt->in_queue);
    if (attempt->phase == SIM_RUNNING) {
        machine->running--;
        attempt->elapsed = machine->sim->clock.now - attempt->began;
        attempt->began = machine->sim->clock.now;
        attempt->bar.stopped = attempt->bar.returned = sim_age(machine->sim);
    }
    attempt->phase = SIM_ENDED;
    if (machine->common.wanted && !machine->queue.length && !machine->common.group.length)
        sim_common_drop(machine);
}

static void take_back(void *data)
{
    SimAttempt *attempt = data;
    if (attempt->phase == SIM_ENDED)
        return;
    attempt->outcome = attempt->started ? NS_OUTCOME_KILLED : NS_OUTCOME_RETURNED;
    leave(attempt);
    report(attempt);
    sim_attempt_fill_slots(attempt->machine);
}

static void recall(void *data)
{
    SimAttempt *attempt = data;
    if (attempt->phase == SIM_RUNNING) /* it has overtaken another, which is what waits */
        attempt = g_queue_peek_tail(&attempt->machine->queue);
    if (attempt)
        take_back(attempt);
}

static void on_uploaded(void *data)
{
    SimAttempt *attempt = data;
    SimMachine *machine = attempt->machine;
    attempt->traffic.return_time = machine->sim->clock.now - attempt->began;
    sim_machine_measure(machine, attempt->traffic.returned, attempt->traffic.return_time);
    report(attempt);
}

static void on_finished(void *data)
{
    SimAttempt *attempt = data;
    SimMachine *machine = attempt->machine;
    leave(attempt);
    attempt->outcome = NS_OUTCOME_SUCCEEDED;
    attempt->traffic.returned = bytes_out(attempt);
    for (uint32_t i = 0; attempt->step && attempt->step->subtasks <= 1 && i < attempt->step->output_count;
         i++)
        sim_files_keep(machine, attempt->step->outputs[i]);
    if (attempt->traffic.returned) {
        after(attempt, &attempt->notice, machine->lag, sim_head_hear_returning);
        sim_shipment_start(
            &attempt->shipment, machine->sim->network,
            (SimOrder){ machine->id, NS_HEAD, (double)attempt->traffic.returned, on_uploaded, attempt });
    } else {
        report(attempt);
    }
    sim_attempt_fill_slots(machine);
}

static double draw_duration(const SimAttempt *attempt)
{
    const SimMachine *machine = attempt->machine;
    const Sim *sim = machine->sim;
    const NsSimJob *job = sim->work.job;
    double seconds = job->times
                         ? job->times[attempt->facts.span.first * sim->scenario->node_count + machine->id - 1]
                         : work_of(attempt) / machine->truth->speed;
    double startup = job->startup + machine->truth->startup;
    NsChance chance = ns_chance_new(sim->scenario->seed, NS_CHANCE_NOISE, attempt->facts.id);
    return (startup + sim_work_time(machine->truth, sim_age(sim) + startup, seconds)) *
           ns_chance_lognormal(&chance, job->noise);
}

static void start(SimAttempt *attempt)
{
    SimMachine *machine = attempt->machine;
    g_queue_unlink(&machine->queue, &attempt->in_queue);
    machine->running++;
    attempt->phase = SIM_RUNNING;
    attempt->started = true;
    attempt->began = machine->sim->clock.now;
    attempt->duration = draw_duration(attempt);
    attempt->bar.started = sim_age(machine->sim);
    if (machine->common.took > 0) {
        attempt->traffic.setup_time = machine->common.took;
        attempt->traffic.sent += machine->sim->work.job->common;
        machine->common.took = 0;
    }
    after(attempt, &attempt->timer, attempt->duration, on_finished);
}

void sim_attempt_fill_slots(SimMachine *machine)
{
    if (!sim_common_is_there(machine)) {
        if (machine->queue.length)
            sim_common_fetch(machine);
        return;
    }
    for (GList *each = machine->queue.head, *next; each && machine->running < machine->truth->slots;
         each = next) {
        next = each->next;
        if (!((SimAttempt *)each->data)->missing)
            start(each->data);
    }
}

static void on_fetched(void *data)
{
    SimAttempt *attempt = data;
    SimMachine *machine = attempt->machine;
    attempt->missing = 0;
    attempt->traffic.sent = bytes_in(attempt);
    attempt->traffic.send_time = machine->sim->clock.now - attempt->began + 2 * machine->latency;
    sim_machine_measure(machine, attempt->traffic.sent, attempt->traffic.send_time);
    sim_head_hear_supplied(machine, attempt);
    sim_attempt_fill_slots(machine);
}

static void on_arrived(void *data)
{
    SimAttempt *attempt = data;
    SimMachine *machine = attempt->machine;
    uint64_t bytes = bytes_in(attempt);
    attempt->phase = SIM_QUEUED;
    attempt->began = machine->sim->clock.now;
    attempt->bar.fetched = sim_age(machine->sim);
    g_queue_push_tail_link(&machine->queue, &attempt->in_queue);
    attempt->missing = bytes > 0;
    if (bytes)
        sim_shipment_start(&attempt->shipment, machine->sim->network,
                           (SimOrder){ NS_HEAD, machine->id, (double)bytes, on_fetched, attempt });
    if (attempt->step)
        sim_files_gather(attempt);
    sim_attempt_fill_slots(machine);
    if (attempt->phase == SIM_QUEUED && attempt->patience > 0)
        after(attempt, &attempt->timer, attempt->patience, take_back);
}

void sim_attempt_send(SimMachine *machine, const NsAttempt *facts, double patience)
{
    Sim *sim = machine->sim;
    SimAttempt *attempt = g_new(SimAttempt, 1);
    *attempt = (SimAttempt){ *facts,
                             machine,
                             patience,
                             .bar = { NS_SIM_COPIED, machine->id - 1, 0, facts->span.first, facts->span.end },
                             .in_machine.data = attempt,
                             .in_queue.data = attempt };
    if (sim->graph) {
        attempt->bar.step = sim_graph_step_of(sim, facts->step);
        attempt->step = &sim->work.job->graph->steps[attempt->bar.step];
    }
    g_hash_table_insert(sim->attempts, &attempt->facts.id, attempt);
    g_queue_push_tail_link(&machine->attempts, &attempt->in_machine);
    double asking = bytes_in(attempt) ? machine->lag + machine->latency : 0; /* for its inputs */
    after(attempt, &attempt->timer, sim->scenario->commit + (machine->lag + asking), on_arrived);
}

void sim_attempt_order(SimAttempt *attempt, bool kill)
{
    const SimMachine *machine = attempt->machine;
    if (attempt->order.call != take_back)
        after(attempt, &attempt->order, machine->sim->scenario->commit + machine->lag,
              kill ? take_back : recall);
}

void sim_attempt_give_up(SimAttempt *attempt)
{
    after(attempt, &attempt->order, 0, take_back);
}

static void account(const SimAttempt *attempt)
{
    Sim *sim = attempt->machine->sim;
    const NsSimBar *bar = &attempt->bar;
    double progress = attempt->duration > 0 ? attempt->elapsed / attempt->duration : 1;
    double share = progress * sim_work_share(&sim->work, work_of(attempt));
    sim->result.attempts++;
    sim->result.lost += bar->fate == NS_SIM_LOST ? share : 0;
    sim->result.copied += bar->fate == NS_SIM_COPIED ? share : 0;
    if (sim->bars)
        g_array_append_vals(sim->bars, bar, 1);
}

void sim_attempt_retire(SimAttempt *attempt)
{
    Sim *sim = attempt->machine->sim;
    leave(attempt);
    if (attempt->started && isfinite(sim->began))
        account(attempt);
    sim_timer_stop(&sim->clock, &attempt->timer);
    sim_timer_stop(&sim->clock, &attempt->order);
    sim_timer_stop(&sim->clock, &attempt->notice);
    g_queue_unlink(&attempt->machine->attempts, &attempt->in_machine);
    g_hash_table_remove(sim->attempts, &attempt->facts.id);
}
