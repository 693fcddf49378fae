/* The head: it tells the planner what a live one would hear, and carries out the actions.
 *
 * Heartbeats would be most of all events, so a node's is heard only with its other news. */
#include "sim/state.h"

#include <math.h>

#define LEAST_WAIT 0.005 /* seconds: a live head sets no shorter timer */
#define CERTAIN 1e-6     /* the variance of a logarithm that is known */
#define LEAST_SPREAD 1e-3
#define NO_LIMIT 1e15 /* bytes a second */

/* The keys of heavy blobs: each step has one for its common input, and one for each unit's. */
static uint64_t common_key(NsStepId step)
{
    return step << 32;
}

static uint64_t unit_input(const NsSimJob *job, uint64_t unit)
{
    return sim_work_bytes(job->input, job->inputs, (NsSpan){ unit, unit + 1 });
}

static uint64_t unit_key(const Sim *sim, uint64_t unit)
{
    return unit_input(sim->work.job, unit) >= NS_HEAVY ? common_key(sim->step) + 1 + unit : 0;
}

static void use_result(SimAttempt *attempt)
{
    attempt->bar.fate = NS_SIM_USED;
    if (attempt->step)
        sim_graph_hear_success(attempt);
}

static void note_state(Sim *sim, NsStepId step)
{
    NsStepState state = ns_planner_tally(sim->planner, step).state;
    sim->active = state == NS_STATE_ACTIVE;
    sim->result.done = state == NS_STATE_DONE;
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
            use_result(attempt);
        break;
    case NS_ACTION_STEP:
        (sim->graph ? sim_graph_end_step : note_state)(sim, action->step);
        break;
    default: /* the rest is only stored */
        break;
    }
}

static void act(Sim *sim)
{
    for (NsAction action; ns_planner_next_action(sim->planner, &action);)
        carry_out(sim, &action);
}

static void drain(Sim *sim)
{
    act(sim);
    if (sim->graph)
        sim_graph_answer(sim);
}

static void on_deadline(void *sim)
{
    ((Sim *)sim)->has_news = true;
}

void sim_head_turn(Sim *sim)
{
    drain(sim); /* so that a step competes for the slot that its parent has freed */
    do {
        sim->has_news = false;
        ns_planner_plan(sim->planner, sim->clock.now);
        drain(sim);
    } while (sim->has_news || ns_planner_is_thinking(sim->planner));
    double deadline = ns_planner_deadline(sim->planner);
    sim_timer_set(&sim->clock, &sim->deadline, fmax(deadline, sim->clock.now + LEAST_WAIT), on_deadline, sim);
}

/* Lessons that make a cost the seconds on a node of the usual speed. */
static void inform(Sim *sim)
{
    const NsSimScenario *scenario = sim->scenario;
    const NsSimJob *job = &scenario->job;
    for (uint32_t i = 0; i < scenario->node_count; i++)
        ns_planner_teach(sim->planner,
                         &(NsLesson){ 0, i + 1, log(sim->usual_speed / scenario->nodes[i].speed), CERTAIN });
    g_auto(SimWork) work = sim_work_new(job);
    NsSpan all = { 0, job->graph ? 0 : job->spec.units };
    double bytes = (double)sim_work_bytes(job->input, job->inputs, all) +
                   (double)sim_work_bytes(job->output, job->outputs, all);
    ns_planner_teach(sim->planner,
                     &(NsLesson){ job->spec.signature, .variance = CERTAIN, .startup = job->startup,
                                  .spread = fmax(job->noise * job->noise, LEAST_SPREAD),
                                  .bytes = sim_work_share(&work, bytes * sim->usual_speed),
                                  .change = CERTAIN });
    ns_planner_head_bandwidth(sim->planner,
                              scenario->head_bandwidth > 0 ? scenario->head_bandwidth : INFINITY);
}

static double geometric_mean_speed(const NsSimScenario *scenario)
{
    double sum = 0;
    for (uint32_t i = 0; i < scenario->node_count; i++)
        sum += log(scenario->nodes[i].speed);
    return exp(sum / scenario->node_count);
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
    sim->usual_speed = geometric_mean_speed(scenario);
    if (scenario->informed)
        inform(sim);
    ns_planner_seed(sim->planner, scenario->seed);
    ns_planner_commit_took(sim->planner, scenario->commit);
}

static void tell_costs(Sim *sim, const NsSimJob *job)
{
    sim->spec.cost = job->weights ? 0 : job->work / sim->usual_speed;
    sim->spec.costs = sim->costs = job->weights ? g_new(double, job->spec.units) : NULL;
    for (uint64_t unit = 0; sim->costs && unit < job->spec.units; unit++)
        sim->costs[unit] = fmax(job->weights[unit] * job->work / sim->usual_speed, NS_MIN_COST);
}

static void add_step(Sim *sim, const NsSimJob *job)
{
    sim->heavy = g_byte_array_new();
    sim->unit_inputs = g_byte_array_new();
    if (job->common >= NS_HEAVY) {
        ns_numbers_add(sim->heavy, common_key(sim->step));
        ns_numbers_add(sim->heavy, job->common);
    }
    for (uint64_t unit = 0; (job->input || job->inputs) && unit < job->spec.units; unit++)
        ns_bundles_add(sim->unit_inputs,
                       &(NsBundle){ .size = unit_input(job, unit), .heavy = unit_key(sim, unit) });
    sim->spec = job->spec;
    sim->spec.heavy = ns_bytes_of_array(sim->heavy);
    sim->spec.unit_width = job->input || job->inputs;
    sim->spec.unit_inputs = ns_bytes_of_array(sim->unit_inputs);
    if (sim->scenario->informed && (!job->weights || job->weight_count == job->spec.units))
        tell_costs(sim, job);
    ns_planner_add_step(sim->planner, sim->step, &sim->spec);
    if (job->times)
        ns_planner_step_times(sim->planner, sim->step, job->times);
}

void sim_head_submit(Sim *sim, const NsSimJob *job)
{
    sim->step++;
    sim->work = sim_work_new(job);
    sim->active = sim->has_news = true;
    if (job->graph)
        sim_graph_submit(sim);
    else
        add_step(sim, job);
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
    g_clear_pointer(&sim->costs, g_free);
    g_clear_pointer(&sim->runs, g_ptr_array_unref);
    g_clear_pointer(&sim->heavy, g_byte_array_unref);
    g_clear_pointer(&sim->unit_inputs, g_byte_array_unref);
}

void sim_head_hear_beat(const SimMachine *machine)
{
    Sim *sim = machine->sim;
    ns_planner_node_renewed(sim->planner, sim->clock.now, machine->id, 2 * machine->latency);
    if (sim->scenario->informed)
        ns_planner_node_bandwidth(sim->planner, machine->id,
                                  machine->truth->bandwidth > 0 ? machine->truth->bandwidth : NO_LIMIT);
    else if (machine->moving > 0)
        ns_planner_node_bandwidth(sim->planner, machine->id, machine->moved / machine->moving);
}

void sim_head_greet(SimMachine *machine)
{
    Sim *sim = machine->sim;
    uint64_t cached = GUINT64_TO_LE(common_key(machine->common.step));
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
