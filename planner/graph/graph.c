/* A graph's life: made, settled after each event, cancelled, retried, freed. */
#include "planner/graph/state.h"

#define LEAST_WINDOW 16 /* steps that are asked for ahead of need, beside two for each slot */
#define MOST_WINDOW 4096

NsGraph *ns_graph_new(NsPlanner *planner, const NsGraphSpec *spec)
{
    NsGraph *graph = g_new(NsGraph, 1);
    *graph = (NsGraph){
        planner,
        ns_policy_find(spec->policy),
        spec->via_head,
        spec->fresh,
        spec->owner,
        .in_planner.data = graph,
        .vertices = g_ptr_array_new(),
        .batches = g_ptr_array_new_with_free_func(g_free),
        .files = g_array_new(FALSE, FALSE, sizeof(File)),
        .readings = g_array_new(FALSE, FALSE, sizeof(Reading)),
        .outputs = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .order = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .holdings = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        .doubts = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .deferred = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .ready = g_tree_new(vertex_compare),
        .singles = g_tree_new(vertex_compare),
        .loose = g_tree_new(vertex_compare),
        .homes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
    };
    g_assert(graph->policy < NS_POLICIES);
    graph->agenda = outline_agenda(graph);
    g_queue_push_tail_link(&planner->graphs, &graph->in_planner);
    return graph;
}

static void forget_requests(const NsGraph *graph)
{
    NsPlanner *planner = graph->planner;
    for (guint i = planner->requests_taken; i < planner->requests->len; i++)
        if (g_array_index(planner->requests, NsGraphRequest, i).graph == graph)
            g_array_index(planner->requests, NsGraphRequest, i).graph = NULL;
}

void ns_graph_free(NsGraph *graph)
{
    NsPlanner *planner = graph->planner;
    for (const GList *each = graph->open.head; each; each = each->next)
        if (((Vertex *)each->data)->step)
            graph_detach(((Vertex *)each->data)->step);
    forget_requests(graph);
    planner->asked -= graph->asked;
    g_clear_pointer(&graph->claim, g_sequence_remove);
    g_clear_pointer(&graph->agenda, agenda_free);
    g_queue_unlink(&planner->graphs, &graph->in_planner);
    if (graph->in_restless.data)
        g_queue_unlink(&planner->restless, &graph->in_restless);
    for (guint i = 0; i < graph->files->len; i++) {
        g_clear_pointer(&file_at(graph, i)->holders, g_array_unref);
        g_clear_pointer(&file_at(graph, i)->flights, g_array_unref);
    }
    GArray *arrays[] = { graph->files, graph->readings, graph->outputs,
                         graph->order, graph->doubts,   graph->deferred };
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_ptr_array_unref(graph->vertices);
    g_ptr_array_unref(graph->batches);
    g_hash_table_unref(graph->holdings);
    g_hash_table_unref(graph->homes);
    g_tree_unref(graph->ready);
    g_tree_unref(graph->singles);
    g_tree_unref(graph->loose);
    g_free(graph);
}

void *ns_graph_owner(const NsGraph *graph)
{
    return graph->owner;
}

void graph_touch(NsGraph *graph)
{
    if (graph->in_restless.data)
        return;
    graph->in_restless.data = graph;
    g_queue_push_tail_link(&graph->planner->restless, &graph->in_restless);
}

void graph_request(const NsGraphRequest *request)
{
    g_array_append_vals(request->graph->planner->requests, request, 1);
}

static void set_state(NsGraph *graph, NsStepState state)
{
    if (graph->state == state)
        return;
    graph->state = state;
    graph_request(&(NsGraphRequest){ NS_GRAPH_STATE, graph });
    if (graph->agenda)
        agenda_abandon(graph->agenda);
}

/* Keeps a window of steps at hand, and among them the best of all. */
static void ask_for_steps(NsGraph *graph)
{
    uint64_t window = MIN(2 * graph->planner->slots + LEAST_WINDOW, MOST_WINDOW);
    const Vertex *best = vertex_first(graph->singles);
    for (uint64_t over = 0; over < window;) {
        Vertex *next = vertex_first(graph->ready);
        bool better = next && best && vertex_compare(next, best) < 0;
        bool room =
            graph->asked + (uint64_t)(g_tree_nnodes(graph->singles) + g_tree_nnodes(graph->loose)) < window;
        if (!next || !(room || (better && graph->asked < window)))
            return;
        over += !room;
        graph->held_in = better ? graph->planner->turns : graph->held_in;
        vertex_ask(next);
    }
}

static void settle(NsGraph *graph)
{
    if (graph->state == NS_STATE_CANCELLED)
        return;
    files_review(graph);
    rank_if_due(graph);
    ask_for_steps(graph);
    if (graph->phases[NS_GRAPH_WAITING] || graph->phases[NS_GRAPH_OPEN] || graph->saving)
        set_state(graph, NS_STATE_ACTIVE);
    else if (graph->phases[NS_GRAPH_FAILED])
        set_state(graph, NS_STATE_FAILED);
    else
        set_state(graph, graph->results_away ? NS_STATE_ACTIVE : NS_STATE_DONE);
}

void graphs_settle(NsPlanner *planner)
{
    bool waiting = planner->expecting_until > 0 && planner->serving < g_hash_table_size(planner->nodes);
    for (GList *each = planner->graphs.head; planner->files_may_return && !waiting && each; each = each->next)
        graph_touch(each->data);
    planner->files_may_return = waiting;
    while (planner->restless.head) {
        NsGraph *graph = planner->restless.head->data;
        settle(graph);
        g_queue_pop_head_link(&planner->restless)->data = NULL;
    }
}

static bool still_holds(const NsGraphRequest *request)
{
    if (!request->graph || request->type == NS_GRAPH_STATE)
        return request->graph;
    return request->type == NS_GRAPH_READY ? vertex_at(request->graph, request->step)->asked
                                           : file_at(request->graph, request->file)->saver == request->node;
}

/* Steps that are remembered are answered at once, and could go on for a million. A turn has so many. */
#define REQUESTS_A_TURN 8192

bool ns_graph_next_request(NsPlanner *planner, NsGraphRequest *request)
{
    for (;;) {
        if (planner->requests_taken == planner->requests->len && planner->requests_taken < REQUESTS_A_TURN)
            graphs_settle(planner);
        if (planner->requests_taken == planner->requests->len)
            break;
        *request = g_array_index(planner->requests, NsGraphRequest, planner->requests_taken++);
        if (still_holds(request))
            return true;
    }
    g_array_set_size(planner->requests, 0);
    planner->requests_taken = 0;
    return false;
}

void ns_graph_cancel(NsGraph *graph)
{
    if (graph->state != NS_STATE_ACTIVE)
        return;
    set_state(graph, NS_STATE_CANCELLED);
    graph->stamp++; /* no step is in a plan any more */
    while (graph->open.head)
        vertex_stop(graph->open.head->data, NS_GRAPH_WAITING);
}

void ns_graph_retry(NsGraph *graph)
{
    for (guint i = 0; i < graph->vertices->len; i++) {
        Vertex *vertex = vertex_at(graph, i);
        if (vertex->phase == NS_GRAPH_FAILED || vertex->phase == NS_GRAPH_BLOCKED)
            vertex_set_phase(vertex, NS_GRAPH_WAITING);
    }
    if (graph->agenda)
        graph->agenda->upset = true;
    set_state(graph, NS_STATE_ACTIVE);
    graph_touch(graph);
}

NsGraphTally ns_graph_tally(const NsGraph *graph)
{
    NsGraphTally tally = { graph->state, .attempts = graph->attempts, .remade = graph->remade,
                           .plans = graph->agenda ? graph->agenda->plans : 0,
                           .planned = graph->agenda ? graph->agenda->first_makespan : NAN };
    memcpy(tally.steps, graph->phases, sizeof tally.steps);
    return tally;
}

NsGraphPhase ns_graph_phase(const NsGraph *graph, uint32_t step)
{
    return vertex_at(graph, step)->phase;
}
