/* The head's part in a job that is a graph: it gives the planner each step that is asked for. */
#include "sim/state.h"

#define LEAST_COST 1e-9 /* seconds; to the planner, 0 is unknown */

/* One run of a step of the graph. */
typedef struct {
    NsStepSpec spec;
    uint32_t step;
} Run;

static double cost_of(const Sim *sim, const NsGraphStep *step)
{
    return MAX(step->cost / sim->usual_speed, LEAST_COST);
}

void sim_graph_submit(Sim *sim)
{
    const NsSimJob *job = &sim->scenario->job;
    const NsSimGraph *graph = job->graph;
    g_autofree NsGraphStep *outlines = g_memdup2(graph->steps, graph->step_count * sizeof *outlines);
    for (uint32_t i = 0; i < graph->step_count; i++) {
        outlines[i].signature = job->spec.signature;
        outlines[i].cost = cost_of(sim, &graph->steps[i]);
    }
    sim->runs = g_ptr_array_new_with_free_func(g_free);
    sim->graph = ns_graph_new(sim->planner, &(NsGraphSpec){ job->spec.policy, .fresh = job->spec.fresh });
    if (!ns_graph_add(sim->graph, graph->files, graph->file_count, outlines, graph->step_count, NULL))
        g_assert_not_reached();
}

uint32_t sim_graph_step_of(const Sim *sim, NsStepId id)
{
    return ((const Run *)g_ptr_array_index(sim->runs, id - 1))->step;
}

static void add_run(Sim *sim, uint32_t number, bool again)
{
    const NsSimJob *job = &sim->scenario->job;
    const NsGraphStep *step = &job->graph->steps[number];
    Run *run = g_new(Run, 1);
    *run = (Run){ job->spec, number };
    run->spec.units = MAX(step->subtasks, 1);
    run->spec.kind = run->spec.units > 1 ? NS_STEP_RANGE : NS_STEP_SINGLE;
    run->spec.cost = cost_of(sim, step);
    g_ptr_array_add(sim->runs, run);
    sim->result.lost += again ? sim_work_share(&sim->work, step->cost * (double)run->spec.units) : 0;
    ns_planner_add_step(sim->planner, sim->runs->len, &run->spec);
    ns_graph_attach(sim->graph, sim->clock.now, number, sim->runs->len);
}

static void note_state(Sim *sim)
{
    NsGraphTally tally = ns_graph_tally(sim->graph);
    sim->active = tally.state == NS_STATE_ACTIVE;
    sim->result.done = tally.state == NS_STATE_DONE;
    sim->result.planned = tally.planned;
}

void sim_graph_answer(Sim *sim)
{
    for (NsGraphRequest request; ns_graph_next_request(sim->planner, &request);) {
        if (request.type == NS_GRAPH_READY)
            add_run(sim, request.step, request.again);
        else if (request.type == NS_GRAPH_SAVE)
            sim_files_save(&sim->machines[request.node - 1], request.file);
        else
            note_state(sim);
        sim->has_news |= request.type == NS_GRAPH_READY;
    }
}

void sim_graph_hear_success(const SimAttempt *attempt)
{
    const NsGraphStep *step = attempt->step;
    for (uint32_t i = 0; step->subtasks <= 1 && i < step->output_count; i++)
        sim_graph_hear_file(attempt->machine->sim, step->outputs[i], attempt->machine->id);
}

/* The subtasks of a range have returned their outputs to the head. */
void sim_graph_end_step(Sim *sim, NsStepId id)
{
    uint32_t number = sim_graph_step_of(sim, id);
    const NsGraphStep *step = &sim->scenario->job.graph->steps[number];
    sim->has_news = true;
    if (ns_planner_tally(sim->planner, id).state != NS_STATE_DONE) {
        ns_graph_step_failed(sim->graph, number);
        return;
    }
    for (uint32_t i = 0; step->subtasks > 1 && i < step->output_count; i++)
        sim_graph_hear_file(sim, step->outputs[i], NS_HEAD);
    ns_graph_step_done(sim->graph, number);
    ns_planner_remove_step(sim->planner, id);
    g_clear_pointer(&sim->runs->pdata[id - 1], g_free);
}

void sim_graph_hear_file(Sim *sim, uint32_t file, NsNodeId place)
{
    ns_graph_file_at(sim->graph, file, place, true);
    sim->has_news = true;
}

NsNodeId sim_graph_source(Sim *sim, uint32_t file, NsNodeId node)
{
    return ns_graph_source(sim->graph, sim->clock.now, file, node);
}
