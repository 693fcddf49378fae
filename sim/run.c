/* One run, from the empty head to the result. */
#include "sim/state.h"

#include <math.h>

static void set_up(Sim *sim)
{
    const NsSimScenario *scenario = sim->scenario;
    sim->network = sim_network_new(scenario, &sim->clock);
    sim->attempts = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    sim->machines = g_new(SimMachine, scenario->node_count);
    for (uint32_t i = 0; i < scenario->node_count; i++) {
        SimMachine *machine = &sim->machines[i];
        *machine = (SimMachine){ sim, &scenario->nodes[i], i + 1 };
        machine->latency = sim_network_latency(sim->network, NS_HEAD, machine->id);
        machine->lag = scenario->free_messages ? 0 : machine->latency;
    }
    sim_head_start(sim);
    sim_common_set_up(sim);
    for (uint32_t i = 0; i < scenario->node_count; i++)
        if (sim_life_is_up(&sim->machines[i].life))
            sim_machine_boot(&sim->machines[i]);
}

/* The planner gets one turn for all that happens at one moment. False if nothing is left to happen. */
static bool advance(Sim *sim)
{
    if (!sim->has_news || sim_clock_next(&sim->clock) <= sim->clock.now)
        return sim_clock_tick(&sim->clock);
    sim_head_turn(sim);
    return true;
}

static void warm_up(Sim *sim)
{
    sim_head_submit(sim, sim->scenario->warm_up);
    while ((sim->active || g_hash_table_size(sim->attempts)) && advance(sim))
        continue;
    for (uint32_t i = 0; i < sim->scenario->node_count; i++)
        sim_common_drop(&sim->machines[i]);
    sim_head_withdraw(sim);
}

static void run_job(Sim *sim)
{
    const NsSimScenario *scenario = sim->scenario;
    sim->result = (NsSimResult){ .bound = ns_sim_bound(scenario), .distributed = NAN, .planned = NAN };
    sim->began = sim->clock.now;
    sim->limit = (scenario->give_up > 0 ? scenario->give_up : NS_SIM_GIVE_UP) *
                 (isfinite(sim->result.bound) ? sim->result.bound + scenario->job.startup : 0);
    for (uint32_t i = 0; i < scenario->node_count; i++)
        sim_machine_await_change(&sim->machines[i]);
    sim_head_submit(sim, &scenario->job);
    while (sim->active && !sim->given_up && advance(sim))
        continue;
    sim->result.makespan = sim_age(sim);
}

static void tear_down(Sim *sim)
{
    for (uint32_t i = 0; i < sim->scenario->node_count; i++) {
        sim_machine_drop_work(&sim->machines[i], sim->result.done ? NS_SIM_COPIED : NS_SIM_LOST);
        if (!sim->machines[i].up)
            sim_machine_note_outage(&sim->machines[i]);
    }
    for (uint32_t i = 0; sim->graph && i < sim->scenario->node_count; i++)
        sim_files_redirect(&sim->machines[i]);
    ns_planner_free(sim->planner);
    sim_head_forget_job(sim);
    sim_common_tear_down(sim);
    sim_network_free(sim->network);
    sim_heap_clear(&sim->clock.timers);
    g_hash_table_unref(sim->attempts);
    g_free(sim->machines);
}

NsSimResult ns_sim_run(const NsSimScenario *scenario, GArray *bars)
{
    Sim sim = { scenario, .clock.now = scenario->start, .began = INFINITY, .bars = bars };
    set_up(&sim);
    if (scenario->warm_up)
        warm_up(&sim);
    run_job(&sim);
    tear_down(&sim);
    return sim.result;
}
