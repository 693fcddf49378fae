/* A node's going and coming. Whatever it had is gone with it, except the common input on its disk. */
#include "sim/state.h"

#include <math.h>

#define FAIR_SAMPLE (256U << 10) /* bytes: an agent measures its bandwidth on no less */

void sim_machine_measure(SimMachine *machine, uint64_t bytes, double seconds)
{
    if (bytes < FAIR_SAMPLE)
        return;
    machine->moved += (double)bytes;
    machine->moving += seconds;
}

void sim_machine_drop_work(SimMachine *machine, NsSimFate fate)
{
    for (SimAttempt *attempt; (attempt = g_queue_peek_head(&machine->attempts));) {
        attempt->bar.fate = fate;
        sim_attempt_retire(attempt);
    }
    sim_common_drop(machine);
    sim_files_lose(machine);
}

void sim_machine_note_outage(const SimMachine *machine)
{
    const Sim *sim = machine->sim;
    NsSimBar bar = { NS_SIM_DOWN, machine->id - 1, .started = machine->fell, .stopped = sim_age(sim) };
    if (sim->bars)
        g_array_append_val(sim->bars, bar);
}

static void miss(SimMachine *machine, bool announced)
{
    sim_head_miss(machine, announced);
    sim_common_resume(machine);
    sim_files_redirect(machine);
}

static void on_noticed(void *machine)
{
    miss(machine, false);
}

void sim_machine_boot(SimMachine *machine)
{
    if (machine->noticed.entry.place) { /* its return is what tells the head that it was gone */
        sim_timer_stop(&machine->sim->clock, &machine->noticed);
        on_noticed(machine);
    }
    machine->up = true;
    machine->incarnation++;
    machine->moved = machine->moving = machine->common.took = 0;
    sim_common_rejoin(machine);
    sim_head_greet(machine);
}

static void fall(SimMachine *machine)
{
    Sim *sim = machine->sim;
    bool failed = ns_cause_is_failure(machine->life.latest.cause);
    machine->up = false;
    machine->fell = sim_age(sim);
    sim->result.failures += failed;
    sim_machine_drop_work(machine, NS_SIM_LOST);
    sim_head_hear_beat(machine);
    if (failed)
        sim_timer_set(&sim->clock, &machine->noticed, sim->clock.now + sim->scenario->silence, on_noticed,
                      machine);
    else
        miss(machine, true);
}

static void on_change(void *data)
{
    SimMachine *machine = data;
    sim_life_advance(&machine->life);
    bool up = sim_life_is_up(&machine->life);
    if (up && !machine->up) {
        sim_machine_note_outage(machine);
        sim_machine_boot(machine);
    } else if (!up && machine->up) {
        fall(machine);
    }
    machine->sim->given_up = sim_age(machine->sim) > machine->sim->limit;
    sim_machine_await_change(machine);
}

void sim_machine_await_change(SimMachine *machine)
{
    Sim *sim = machine->sim;
    sim_timer_set(&sim->clock, &machine->change,
                  sim->began + (machine->life.next.time - sim->scenario->start), on_change, machine);
}
