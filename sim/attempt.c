/* An attempt at its node, as an agent would see it through: inputs, queue, slot, outputs, result. */
#include "sim/state.h"

#include <math.h>

#define FAIR_SAMPLE (256U << 10) /* bytes: an agent measures its bandwidth on no less */

static void fill_slots(SimMachine *machine);

static uint64_t bytes_of(const SimAttempt *attempt, uint64_t each)
{
    return (attempt->facts.span.end - attempt->facts.span.first) * each;
}

static void after(SimAttempt *attempt, SimTimer *timer, double delay, SimCall *call)
{
    SimClock *clock = &attempt->machine->sim->clock;
    sim_timer_set(clock, timer, clock->now + delay, call, attempt);
}

static void measure(SimMachine *machine, uint64_t bytes, double seconds)
{
    if (bytes < FAIR_SAMPLE)
        return;
    machine->moved += (double)bytes;
    machine->moving += seconds;
}

static void report(SimAttempt *attempt)
{
    SimMachine *machine = attempt->machine;
    double gathering = machine->queue.length > machine->truth->slots ? NS_RESULT_DELAY / 2 : 0;
    attempt->bar.returned = sim_age(machine->sim);
    after(attempt, &attempt->timer, gathering + machine->truth->latency, sim_head_hear_result);
}

/* Gives up its slot, its place in the queue and its transfer. */
static void leave(SimAttempt *attempt)
{
    SimMachine *machine = attempt->machine;
    sim_transfer_stop(&attempt->transfer);
    if (attempt->phase == SIM_QUEUED)
        g_queue_unlink(&machine->queue, &attempt->in_queue);
    if (attempt->phase == SIM_RUNNING) {
        machine->running--;
        attempt->elapsed = machine->sim->clock.now - attempt->began;
        attempt->began = machine->sim->clock.now;
        attempt->bar.stopped = attempt->bar.returned = sim_age(machine->sim);
    }
    attempt->phase = SIM_ENDED;
    if (!machine->queue.length)
        sim_transfer_stop(&machine->supply);
}

static void take_back(void *data)
{
    SimAttempt *attempt = data;
    if (attempt->phase == SIM_ENDED)
        return;
    attempt->outcome = attempt->started ? NS_OUTCOME_KILLED : NS_OUTCOME_RETURNED;
    leave(attempt);
    report(attempt);
    fill_slots(attempt->machine);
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
    measure(machine, attempt->traffic.returned, attempt->traffic.return_time);
    report(attempt);
}

static void on_finished(void *data)
{
    SimAttempt *attempt = data;
    SimMachine *machine = attempt->machine;
    leave(attempt);
    attempt->outcome = NS_OUTCOME_SUCCEEDED;
    attempt->traffic.returned = bytes_of(attempt, machine->sim->work.job->output);
    if (attempt->traffic.returned) {
        after(attempt, &attempt->notice, machine->truth->latency, sim_head_hear_returning);
        sim_transfer_start(&attempt->transfer, &machine->out, (double)attempt->traffic.returned, on_uploaded,
                           attempt);
    } else {
        report(attempt);
    }
    fill_slots(machine);
}

static double draw_duration(const SimAttempt *attempt)
{
    const SimMachine *machine = attempt->machine;
    const Sim *sim = machine->sim;
    const NsSimJob *job = sim->work.job;
    NsSpan span = attempt->facts.span;
    double work = sim_work_of(&sim->work, span.first, span.end);
    double startup = job->startup + machine->truth->startup;
    NsChance chance = ns_chance_new(sim->scenario->seed, NS_CHANCE_NOISE, attempt->facts.id);
    return (startup + sim_work_time(machine->truth, sim_age(sim) + startup, work)) *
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
    if (machine->supply_took > 0) {
        attempt->traffic.setup_time = machine->supply_took;
        attempt->traffic.sent += machine->sim->work.job->common;
        machine->supply_took = 0;
    }
    after(attempt, &attempt->timer, attempt->duration, on_finished);
}

static void on_supplied(void *data)
{
    SimMachine *machine = data;
    machine->supplied = machine->sim->step;
    machine->supply_took = machine->sim->clock.now - machine->supply_began;
    measure(machine, machine->sim->work.job->common, machine->supply_took);
    sim_head_hear_supplied(machine, NULL);
    fill_slots(machine);
}

static void fill_slots(SimMachine *machine)
{
    const Sim *sim = machine->sim;
    if (sim->work.job->common && machine->supplied != sim->step) {
        if (machine->queue.length && !machine->supply.link) {
            machine->supply_began = sim->clock.now;
            sim_transfer_start(&machine->supply, &machine->in, (double)sim->work.job->common, on_supplied,
                               machine);
        }
        return;
    }
    for (GList *each = machine->queue.head, *next; each && machine->running < machine->truth->slots;
         each = next) {
        next = each->next;
        if (!((SimAttempt *)each->data)->transfer.link)
            start(each->data);
    }
}

static void on_fetched(void *data)
{
    SimAttempt *attempt = data;
    SimMachine *machine = attempt->machine;
    attempt->traffic.sent = bytes_of(attempt, machine->sim->work.job->input);
    attempt->traffic.send_time = machine->sim->clock.now - attempt->began + 2 * machine->truth->latency;
    measure(machine, attempt->traffic.sent, attempt->traffic.send_time);
    sim_head_hear_supplied(machine, attempt);
    fill_slots(machine);
}

static void on_arrived(void *data)
{
    SimAttempt *attempt = data;
    SimMachine *machine = attempt->machine;
    uint64_t bytes = bytes_of(attempt, machine->sim->work.job->input);
    attempt->phase = SIM_QUEUED;
    attempt->began = machine->sim->clock.now;
    attempt->bar.fetched = sim_age(machine->sim);
    g_queue_push_tail_link(&machine->queue, &attempt->in_queue);
    if (bytes)
        sim_transfer_start(&attempt->transfer, &machine->in, (double)bytes, on_fetched, attempt);
    fill_slots(machine);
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
                             .bar = { NS_SIM_COPIED, machine->id - 1, facts->span.first, facts->span.end },
                             .in_machine.data = attempt,
                             .in_queue.data = attempt };
    g_hash_table_insert(sim->attempts, &attempt->facts.id, attempt);
    g_queue_push_tail_link(&machine->attempts, &attempt->in_machine);
    int crossings = sim->work.job->input ? 3 : 1; /* the node must ask for its inputs */
    after(attempt, &attempt->timer, sim->scenario->commit + crossings * machine->truth->latency, on_arrived);
}

void sim_attempt_order(SimAttempt *attempt, bool kill)
{
    const SimMachine *machine = attempt->machine;
    if (attempt->order.call != take_back)
        after(attempt, &attempt->order, machine->sim->scenario->commit + machine->truth->latency,
              kill ? take_back : recall);
}

static void account(const SimAttempt *attempt)
{
    Sim *sim = attempt->machine->sim;
    const NsSimBar *bar = &attempt->bar;
    double progress = attempt->duration > 0 ? attempt->elapsed / attempt->duration : 1;
    double share = progress * sim_work_of(&sim->work, bar->first, bar->end) /
                   sim_work_of(&sim->work, 0, sim->spec.units);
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
