/* The head: it tells the planner what a live one would hear, and carries out the actions.
 *
 * Heartbeats would be most of all events, so a node's is heard only with its other news. */
#include "sim/state.h"

#include <math.h>

#define LEAST_WAIT 0.005 /* seconds: a live head sets no shorter timer */

/* The keys of heavy blobs: each step has one for its common input, and one for each unit's. */
static uint64_t common_key(NsStepId step)
{
    return step << 32;
}

static uint64_t unit_key(const Sim *sim, uint64_t unit)
{
    return sim->work.job->input >= NS_HEAVY ? common_key(sim->step) + 1 + unit : 0;
}

static void carry_out(Sim *sim, const NsAction *action)
{
    SimAttempt *attempt = NULL;
    switch (action->type) {
    case NS_ACTION_ASSIGN:
        if (sim->machines[action->attempt.node - 1].up)
            sim_attempt_send(&sim->machines[action->attempt.node - 1], &action->attempt, action->patience);
        break;
    case NS_ACTION_KILL:
    case NS_ACTION_RECALL:
        if ((attempt = g_hash_table_lookup(sim->attempts, &action->attempt.id)))
            sim_attempt_order(attempt, action->type == NS_ACTION_KILL);
        break;
    case NS_ACTION_CLOSE:
        if (action->outcome == NS_OUTCOME_SUCCEEDED &&
            (attempt = g_hash_table_lookup(sim->attempts, &action->attempt.id)))
            attempt->bar.fate = NS_SIM_USED;
        break;
    case NS_ACTION_STEP: {
        NsStepState state = ns_planner_tally(sim->planner, action->step).state;
        sim->active = state == NS_STATE_ACTIVE;
        sim->result.done = state == NS_STATE_DONE;
        break;
    }
    default: /* the rest is only stored */
        break;
    }
}

static void act(Sim *sim)
{
    for (NsAction action; ns_planner_next_action(sim->planner, &action);)
        carry_out(sim, &action);
}

static void on_deadline(void *sim)
{
    ((Sim *)sim)->has_news = true;
}

void sim_head_turn(Sim *sim)
{
    sim->has_news = false;
    ns_planner_plan(sim->planner, sim->clock.now);
    act(sim);
    double deadline = ns_planner_deadline(sim->planner);
    sim_timer_set(&sim->clock, &sim->deadline, fmax(deadline, sim->clock.now + LEAST_WAIT), on_deadline, sim);
}

void sim_head_start(Sim *sim)
{
    const NsSimScenario *scenario = sim->scenario;
    g_autoptr(NsHistory) history = ns_history_new();
    history->until = scenario->start;
    sim->planner = ns_planner_new(1);
    ns_planner_blind(sim->planner, scenario->blind);
    for (uint32_t i = 0; i < scenario->node_count; i++) {
        GArray *past = NULL;
        if (scenario->past > 0) {
            char name[16];
            g_snprintf(name, sizeof name, "%" G_GUINT32_FORMAT, i);
            past = ns_history_timeline(history, name)->events;
        }
        sim->machines[i].life = sim_life_at_start(scenario, i, past);
        ns_planner_add_node(sim->planner, i + 1, &NS_NO_UPTIME);
    }
    if (scenario->past > 0)
        ns_planner_relearn(sim->planner, ns_experience_of(history));
    for (size_t i = 0; i < scenario->lesson_count; i++)
        ns_planner_teach(sim->planner, &scenario->lessons[i]);
    ns_planner_commit_took(sim->planner, scenario->commit);
}

void sim_head_submit(Sim *sim, const NsSimJob *job)
{
    sim->step++;
    sim->work = sim_work_new(job);
    sim->heavy = g_byte_array_new();
    sim->unit_inputs = g_byte_array_new();
    if (job->common >= NS_HEAVY) {
        ns_numbers_add(sim->heavy, common_key(sim->step));
        ns_numbers_add(sim->heavy, job->common);
    }
    for (uint64_t unit = 0; job->input && unit < job->spec.units; unit++)
        ns_bundles_add(sim->unit_inputs, &(NsBundle){ .size = job->input, .heavy = unit_key(sim, unit) });
    sim->spec = job->spec;
    sim->spec.heavy = ns_bytes_of_array(sim->heavy);
    sim->spec.unit_width = job->input > 0;
    sim->spec.unit_inputs = ns_bytes_of_array(sim->unit_inputs);
    sim->active = sim->has_news = true;
    ns_planner_add_step(sim->planner, sim->step, &sim->spec);
}

void sim_head_withdraw(Sim *sim)
{
    if (sim->active)
        ns_planner_cancel_step(sim->planner, sim->step);
    act(sim);
    ns_planner_remove_step(sim->planner, sim->step);
    sim_head_forget_job(sim);
}

void sim_head_forget_job(Sim *sim)
{
    sim_work_clear(&sim->work);
    g_clear_pointer(&sim->heavy, g_byte_array_unref);
    g_clear_pointer(&sim->unit_inputs, g_byte_array_unref);
}

void sim_head_hear_beat(const SimMachine *machine)
{
    Sim *sim = machine->sim;
    ns_planner_node_renewed(sim->planner, sim->clock.now, machine->id, 2 * machine->truth->latency);
    if (machine->moving > 0)
        ns_planner_node_bandwidth(sim->planner, machine->id, machine->moved / machine->moving);
}

void sim_head_greet(SimMachine *machine)
{
    Sim *sim = machine->sim;
    uint64_t cached = GUINT64_TO_LE(common_key(machine->supplied));
    NsArrival arrival = { machine->truth->slots, machine->incarnation, machine->incarnation - 1,
                          .cached = { (const uint8_t *)&cached, cached ? sizeof cached : 0 },
                          .first = machine->incarnation == 1 };
    ns_planner_node_up(sim->planner, sim->clock.now, machine->id, &arrival);
    sim_head_hear_beat(machine);
    sim->has_news = true;
}

void sim_head_miss(SimMachine *machine, bool announced)
{
    Sim *sim = machine->sim;
    if (announced)
        ns_planner_node_leaving(sim->planner, machine->id);
    ns_planner_node_down(sim->planner, sim->clock.now, machine->id, true);
    if (announced)
        ns_planner_incarnation_ended(sim->planner, machine->id, machine->incarnation);
    sim->has_news = true;
}

/* The planner asks only about the first unit of a subtask. */
void sim_head_hear_supplied(SimMachine *machine, const SimAttempt *attempt)
{
    Sim *sim = machine->sim;
    uint64_t key = attempt ? unit_key(sim, attempt->facts.span.first) : common_key(sim->step);
    if (key)
        ns_planner_node_caches(sim->planner, machine->id, key, true);
    sim_head_hear_beat(machine);
}

void sim_head_hear_returning(void *data)
{
    const SimAttempt *attempt = data;
    Sim *sim = attempt->machine->sim;
    ns_planner_attempt_returning(sim->planner, attempt->facts.node, attempt->facts.id);
    sim->has_news = true;
}

void sim_head_hear_result(void *data)
{
    SimAttempt *attempt = data;
    Sim *sim = attempt->machine->sim;
    const NsAttempt *facts = &attempt->facts;
    sim_head_hear_beat(attempt->machine);
    ns_planner_attempt_moved(sim->planner, facts->node, facts->id, &attempt->traffic);
    ns_planner_attempt_ended(sim->planner, facts->node, facts->id, attempt->outcome, attempt->elapsed);
    act(sim);
    sim_attempt_retire(attempt);
    sim->has_news = true;
}
