/* A step of a graph: waiting, asked for, attached, ended, and perhaps waiting again. */
#include "planner/graph/state.h"

int vertex_compare(const void *left, const void *right)
{
    const Vertex *a = left;
    const Vertex *b = right;
    return a->priority != b->priority ? COMPARE(b->priority, a->priority) : COMPARE(a->index, b->index);
}

Vertex *vertex_first(GTree *queue)
{
    GTreeNode *first = g_tree_node_first(queue);
    return first ? g_tree_node_key(first) : NULL;
}

static GTree *queue_for(const Vertex *vertex)
{
    const NsGraph *graph = vertex->graph;
    const Step *step = vertex->step;
    if (vertex->absent)
        return NULL;
    if (vertex->phase == NS_GRAPH_WAITING)
        return graph->ready;
    if (!step || step->state != NS_STATE_ACTIVE || !step_waiting(step))
        return NULL;
    bool is_single = vertex->subtasks == 1 && step->spec->units <= MAX(step->spec->block, 1);
    return is_single && !step->tried.units && !step->refusing ? graph->singles : graph->loose;
}

static bool is_planned(const Vertex *vertex)
{
    return vertex->planned && vertex->stamp == vertex->graph->stamp;
}

/* A step that the plan took to be under way has others waiting for it there. */
static void tell_agenda(const Vertex *vertex)
{
    Agenda *agenda = vertex->graph->agenda;
    if (!agenda || is_planned(vertex))
        return;
    agenda->lacking = true;
    agenda->upset |= vertex->foreseen && vertex->stamp == vertex->graph->stamp;
}

void vertex_requeue(Vertex *vertex)
{
    NsGraph *graph = vertex->graph;
    GTree *queue = queue_for(vertex);
    if (queue == vertex->queue)
        return;
    if (vertex->queue)
        g_tree_remove(vertex->queue, vertex);
    if (queue == graph->ready && !rank_matters(graph))
        vertex->priority = -(double)graph->readied++;
    vertex->queue = queue;
    if (queue == graph->ready && is_planned(vertex)) {
        vertex->queue = NULL;
        vertex_ask(vertex);
        return;
    }
    if (queue)
        g_tree_insert(queue, vertex, NULL);
    if (queue == graph->singles)
        tell_agenda(vertex);
    if (queue == graph->singles && is_planned(vertex) && vertex->planned_node)
        dispatch_reconsider_node(graph->planner, vertex->planned_node);
    else if (queue && queue != graph->ready)
        dispatch_wake_parked(graph->planner);
    offer_reconsider(graph);
    graph_touch(graph);
}

static void set_asked(Vertex *vertex, bool asked)
{
    uint32_t change = (uint32_t)(asked - vertex->asked);
    vertex->asked = asked;
    vertex->graph->asked += change;
    vertex->graph->planner->asked += change;
}

static void count_pending(Vertex *vertex, int sign)
{
    NsGraph *graph = vertex->graph;
    graph->spread += vertex->subtasks > 1 ? (uint32_t)sign : 0;
    for (uint32_t i = 0; i < vertex->input_count; i++) {
        file_at(graph, input_of(vertex, i))->pending += (uint32_t)sign;
        files_doubt(graph, input_of(vertex, i));
    }
}

void vertex_set_phase(Vertex *vertex, NsGraphPhase phase)
{
    NsGraph *graph = vertex->graph;
    bool was_pending = is_pending(vertex);
    if (vertex->phase == NS_GRAPH_OPEN)
        g_queue_unlink(&graph->open, &vertex->in_open);
    if (phase == NS_GRAPH_OPEN)
        g_queue_push_tail_link(&graph->open, &vertex->in_open);
    graph->phases[vertex->phase]--;
    graph->phases[vertex->phase = phase]++;
    set_asked(vertex, false);
    if (phase != NS_GRAPH_OPEN && vertex->step)
        graph_detach(vertex->step);
    if (was_pending != is_pending(vertex))
        count_pending(vertex, was_pending ? -1 : +1);
    if (!is_pending(vertex) && is_planned(vertex) && vertex->planned_node)
        dispatch_reconsider_node(graph->planner, vertex->planned_node);
    vertex->planned &= is_pending(vertex);
    for (uint32_t i = 0; !is_pending(vertex) && i < vertex->output_count; i++)
        files_doubt(graph, output_of(vertex, i));
    vertex_requeue(vertex);
    graph_touch(graph);
}

void vertex_ask(Vertex *vertex)
{
    NsGraph *graph = vertex->graph;
    vertex_set_phase(vertex, NS_GRAPH_OPEN);
    set_asked(vertex, true);
    graph->remade += vertex->again;
    graph_request(&(NsGraphRequest){ NS_GRAPH_READY, graph, vertex->index, vertex->again });
}

void vertex_stop(Vertex *vertex, NsGraphPhase phase)
{
    if (vertex->step)
        step_stop(vertex->step, NS_STATE_CANCELLED);

    vertex_set_phase(vertex, phase);
}

static void count_attempts(Vertex *vertex, uint32_t attempts)
{
    if (attempts == vertex->attempts)
        return;
    vertex->graph->attempts += attempts - vertex->attempts;
    vertex->attempts = attempts;
    offer_reconsider(vertex->graph);
}

void graph_reconsider_step(Step *step)
{
    Vertex *vertex = step->vertex;
    if (is_planned(vertex) && (step->attempts.length || queue_for(vertex) == vertex->graph->loose)) {
        vertex->planned = false;
        if (vertex->planned_node)
            dispatch_reconsider_node(step->planner, vertex->planned_node);
    }
    step->lacks_inputs = vertex->absent;
    count_attempts(vertex, step->attempts.length);
    vertex_requeue(vertex);
}

void graph_detach(Step *step)
{
    Vertex *vertex = g_steal_pointer(&step->vertex);
    vertex->step = NULL;
    step->lacks_inputs = false;
    count_attempts(vertex, 0);
    vertex_requeue(vertex);
    dispatch_reconsider_step(step);
}

void ns_graph_attach(NsGraph *graph, double now, uint32_t index, NsStepId step_id)
{
    Vertex *vertex = vertex_at(graph, index);
    Step *step = planner_step(graph->planner, step_id);
    if (graph->state == NS_STATE_CANCELLED || !is_pending(vertex) || vertex->step) {
        step_stop(step, NS_STATE_CANCELLED);
        return;
    }
    vertex_set_phase(vertex, NS_GRAPH_OPEN);
    for (uint32_t i = 0; i < vertex->input_count; i++) {
        file_at(graph, input_of(vertex, i))->dormant = false;
        files_update(graph, input_of(vertex, i));
    }
    graph->seniority = graph->seniority ? graph->seniority : step_id;
    step_set_policy(step, graph->policy);
    vertex->step = step;
    step->vertex = vertex;
    dispatch_reconsider_step(step);
}

static bool has_attached_reader(const NsGraph *graph, const File *file)
{
    FOR_EACH_READING (reading, graph, file)
        if (vertex_at(graph, reading->vertex)->step)
            return true;
    return false;
}

void ns_graph_step_done(NsGraph *graph, uint32_t index)
{
    Vertex *vertex = vertex_at(graph, index);
    bool has_run = vertex->again || (vertex->phase == NS_GRAPH_OPEN && !vertex->asked);
    vertex_set_phase(vertex, NS_GRAPH_DONE);
    vertex->again = true;
    for (uint32_t i = 0; i < vertex->output_count; i++) {
        File *file = file_at(graph, output_of(vertex, i));
        file->dormant = !has_run && !file->at_head && !(file->holders && file->holders->len) &&
                        !file->result && !has_attached_reader(graph, file);
        file->made = true;
        files_update(graph, output_of(vertex, i));
    }
}

void ns_graph_step_failed(NsGraph *graph, uint32_t index)
{
    Vertex *vertex = vertex_at(graph, index);
    if (is_pending(vertex) && graph->state != NS_STATE_CANCELLED)
        vertex_stop(vertex, NS_GRAPH_FAILED);
}
