/* How long each step is expected to take, and how far it is from the end of the job. */
#include "planner/graph/state.h"

#define USUAL_BANDWIDTH 1e8 /* until one is measured */
#define MOST_RERANKED \
    400000 /* steps and readings: a larger graph keeps the ranks that its steps came with \
            */
#define RERANKED_AN_EVENT 32
#define NO_IDEA 1       /* a variance of a logarithm */
#define ENOUGH_CHECKS 4 /* of estimates against what steps took */
#define MEMORY 0.95     /* of those, from one to the next */

/* A command's own lesson comes first, then its hint in the light of the other hints, and then the mean. */
double rank_seconds(const Vertex *vertex, double *doubt)
{
    const NsGraph *graph = vertex->graph;
    const NsLesson *lesson =
        vertex->signature && !graph->fresh ? lessons_of_command(graph->planner, vertex->signature) : NULL;
    double each = graph->succeeded > 0 ? graph->seconds / graph->succeeded : 1;
    if (vertex->times) {
        each = 0;
        for (uint32_t i = 0; i < vertex->timed_nodes; i++)
            each += vertex->times[i] / vertex->timed_nodes;
    } else if (lesson) {
        each = exp(lesson->level) * (vertex->cost > 0 ? vertex->cost : 1);
    } else if (vertex->cost > 0) {
        each = vertex->cost * (graph->hinted_cost > 0 ? graph->hinted_seconds / graph->hinted_cost : 1);
    }
    if (doubt && !vertex->times && !lesson && vertex->cost == 0)
        *doubt = NO_IDEA;
    else if (doubt)
        *doubt = graph->checked >= ENOUGH_CHECKS ? graph->misses / graph->miss_weight
                 : lesson                        ? lesson->spread
                                                 : 0;
    return each * (double)vertex->subtasks;
}

double rank_transfer(const NsGraph *graph, double bytes)
{
    const NsPlanner *planner = graph->planner;
    return bytes / (planner->measured ? planner->bandwidth / planner->measured : USUAL_BANDWIDTH);
}

/* Long steps count for more, since it is they that make or break a plan. */
static void check_estimate(const Vertex *vertex, double seconds)
{
    NsGraph *graph = vertex->graph;
    double doubt;
    double expected = rank_seconds(vertex, &doubt);
    if (doubt == NO_IDEA || vertex->times || vertex->subtasks > 1 || !(seconds > 0 && expected > 0))
        return;
    double miss = log(seconds / expected);
    graph->misses = MEMORY * graph->misses + fmax(seconds, expected) * fmin(miss * miss, NO_IDEA / 2.0);
    graph->miss_weight = MEMORY * graph->miss_weight + fmax(seconds, expected);
    graph->checked++;
}

void graph_note_success(const Attempt *attempt, double elapsed)
{
    const Vertex *vertex = attempt->step->vertex;
    NsGraph *graph = vertex->graph;
    double units = vertex->subtasks > 1 ? (double)(attempt->facts.span.end - attempt->facts.span.first) : 1;
    double seconds = elapsed * attempt->node->speed;
    check_estimate(vertex, seconds);
    graph->seconds += seconds;
    graph->succeeded += units;
    graph->hinted_seconds += vertex->cost > 0 ? seconds : 0;
    graph->hinted_cost += vertex->cost * units;
    graph->unranked++;
    if (graph->policy == NS_POLICY_AUTO && !graph->via_head)
        files_insure(vertex, attempt->node, elapsed, attempt->started + elapsed);
}

bool rank_matters(const NsGraph *graph)
{
    return graph->policy == NS_POLICY_AUTO || graph->policy >= NS_POLICY_HEFT;
}

static double rank_of(const Vertex *vertex)
{
    const NsGraph *graph = vertex->graph;
    double beyond = 0;
    for (uint32_t i = 0; i < vertex->output_count; i++) {
        const File *file = file_at(graph, output_of(vertex, i));
        double transfer = rank_transfer(graph, (double)file->size);
        FOR_EACH_READING (reading, graph, file)
            beyond = MAX(beyond, transfer + vertex_at(graph, reading->vertex)->rank);
    }
    return beyond + rank_seconds(vertex, NULL) / (double)CLAMP(graph->planner->slots, 1, vertex->subtasks);
}

void rank_from(NsGraph *graph, uint32_t first)
{
    for (guint i = graph->order->len; rank_matters(graph) && i-- > first;) {
        Vertex *vertex = vertex_at(graph, g_array_index(graph->order, uint32_t, i));
        vertex->rank = rank_of(vertex);
        if (fabs(vertex->rank - vertex->priority) <= 1e-9 * vertex->rank)
            continue;
        if (vertex->queue)
            g_tree_remove(vertex->queue, vertex);
        vertex->priority = vertex->rank;
        if (vertex->queue)
            g_tree_insert(vertex->queue, vertex, NULL);
    }
}

/* Ever more rarely as the job goes on, and never at more than a fixed cost for each event. */
void rank_if_due(NsGraph *graph)
{
    uint64_t size = (uint64_t)graph->vertices->len + graph->readings->len;
    if (size > MOST_RERANKED || !(g_tree_nnodes(graph->ready) || graph->open.length) ||
        graph->unranked * RERANKED_AN_EVENT < size || graph->unranked * 4 < graph->phases[NS_GRAPH_DONE])
        return;
    graph->unranked = 0;
    rank_from(graph, 0);
}
