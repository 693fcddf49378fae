/* What a graph gives a node. With a plan, that decides. Without one, the node takes the step that is furthest
 * from the end, or under the other policies the one that has waited longest. */
#include "planner/graph/state.h"

#define LOOKED_AT 8 /* nodes, graphs, or steps */
#define HEAVY 0.1   /* of a step's time, to move an input */

static int compare_claims(const void *left, const void *right, void *unused)
{
    const NsGraph *a = left;
    const NsGraph *b = right;
    return a->attempts != b->attempts ? COMPARE(a->attempts, b->attempts)
                                      : COMPARE(a->seniority, b->seniority);
}

bool graph_precedes(const NsGraph *graph, const Step *step)
{
    return graph->attempts != step->attempts.length ? graph->attempts < step->attempts.length
                                                    : graph->seniority < step->id;
}

void offer_reconsider(NsGraph *graph)
{
    dispatch_place(graph->planner->claims, &graph->claim, graph,
                   g_tree_nnodes(graph->singles) || g_tree_nnodes(graph->loose), compare_claims);
}

static gboolean doubt(void *key, void *value, void *unused)
{
    Step *step = ((Vertex *)key)->step;
    if (step->refusing == step->planner->serving)
        g_hash_table_add(step->planner->doubtful, step);
    return FALSE;
}

static void doubt_loose(void *graph, void *unused)
{
    g_tree_foreach(((NsGraph *)graph)->loose, doubt, NULL);
}

void graphs_doubt_contested(NsPlanner *planner)
{
    g_sequence_foreach(planner->claims, doubt_loose, NULL);
}

static bool has_plan(const NsGraph *graph)
{
    return graph->agenda && (graph->agenda->entries || graph->agenda->planning);
}

bool graphs_want(const NsPlanner *planner, const Node *node)
{
    GSequenceIter *at = g_sequence_get_begin_iter(planner->claims);
    for (int looked = 0; looked < LOOKED_AT && !g_sequence_iter_is_end(at);
         looked++, at = g_sequence_iter_next(at)) {
        const NsGraph *graph = g_sequence_get(at);
        const Vertex *loose = vertex_first(graph->loose);
        if ((loose && pairing_may_run(loose->step, node)) ||
            (has_plan(graph) ? agenda_wants(graph->agenda, node) : g_tree_nnodes(graph->singles) > 0))
            return true;
    }
    return false;
}

/* Near the data */

void offer_note_home(Vertex *vertex, const File *file)
{
    NsGraph *graph = vertex->graph;
    if (graph->policy != NS_POLICY_AUTO || graph->state != NS_STATE_ACTIVE || file->maker == NONE ||
        !file->holders || !file->holders->len || vertex->subtasks > 1 ||
        rank_transfer(graph, (double)file->size) < HEAVY * rank_seconds(vertex, NULL))
        return;
    void *node = GUINT_TO_POINTER(g_array_index(file->holders, NsNodeId, 0));
    GArray *vertices = g_hash_table_lookup(graph->homes, node);
    if (!vertices)
        g_hash_table_insert(graph->homes, node, vertices = g_array_new(FALSE, FALSE, sizeof(uint32_t)));
    if (vertices->len == LOOKED_AT)
        return;
    g_array_append_val(vertices, vertex->index);
    vertex_ask(vertex);
}

/* A step whose input was made on the node may go before the best one, if that has the time to spare. */
static Vertex *choose_step(NsGraph *graph, Vertex *best, const Node *node)
{
    GArray *vertices = g_hash_table_lookup(graph->homes, GUINT_TO_POINTER(node->id));
    double ready = g_tree_nnodes(graph->ready) + g_tree_nnodes(graph->singles);
    for (guint i = vertices ? vertices->len : 0; i--;) {
        Vertex *vertex = vertex_at(graph, g_array_index(vertices, uint32_t, i));
        if (vertex->queue != graph->singles && !vertex->asked)
            g_array_remove_index(vertices, i);
        else if (vertex->step && best->rank - vertex->rank <=
                                     rank_seconds(best, NULL) * (ready / (double)graph->planner->slots - 1))
            return vertex;
    }
    return best;
}

double graph_missing(const Vertex *vertex, const Node *node)
{
    const NsGraph *graph = vertex->graph;
    double bytes = 0;
    for (uint32_t i = 0; i < vertex->input_count; i++)
        if (file_at(graph, input_of(vertex, i))->size && !files_held(graph, input_of(vertex, i), node->id))
            bytes += (double)file_at(graph, input_of(vertex, i))->size;
    return bytes;
}

static double time_on(const Vertex *vertex, const Node *node, double seconds, double now)
{
    const NsGraph *graph = vertex->graph;
    double bytes = graph_missing(vertex, node);
    double time =
        (node->bandwidth > 0 ? bytes / node->bandwidth : rank_transfer(graph, bytes)) + seconds / node->speed;
    return time * (1 + hosts_hazard(graph->planner, node, now, time) * time);
}

static const File *heaviest_input(const Vertex *vertex)
{
    const File *heaviest = NULL;
    for (uint32_t i = 0; i < vertex->input_count; i++) {
        const File *file = file_at(vertex->graph, input_of(vertex, i));
        if (file->holders && (!heaviest || file->size > heaviest->size))
            heaviest = file;
    }
    return heaviest;
}

/* Among the first idle nodes and the holders of its largest input, the one that would end it first. */
static Node *choose_node(const Vertex *vertex, Node *node, double now)
{
    NsPlanner *planner = vertex->graph->planner;
    Node *others[2 * LOOKED_AT];
    size_t count = 0;
    for (GSequenceIter *at = g_sequence_get_begin_iter(planner->open);
         (planner->last_fall > 0 || node->uptime.failures) && count < LOOKED_AT &&
         !g_sequence_iter_is_end(at);
         at = g_sequence_iter_next(at))
        others[count++] = g_sequence_get(at);
    const File *file = heaviest_input(vertex);
    for (guint i = 0; file && i < MIN(file->holders->len, LOOKED_AT); i++)
        others[count++] = planner_node(planner, g_array_index(file->holders, NsNodeId, i));
    double seconds = count ? rank_seconds(vertex, NULL) : 0;
    double least = count ? time_on(vertex, node, seconds, now) : 0;
    for (size_t i = 0; i < count; i++) {
        Node *other = others[i];
        if (other == node || other->busy >= other->slots || other->returning > other->slots ||
            !pairing_may_run(vertex->step, other))
            continue;
        double time = time_on(vertex, other, seconds, now);
        if (time < least) {
            least = time;
            node = other;
        }
    }
    return node;
}

static double patience_of(const Vertex *vertex, const Node *node)
{
    const NsGraph *graph = vertex->graph;
    if (graph->policy != NS_POLICY_AUTO || graph->succeeded == 0 || vertex->step->spec->once || node->stalled)
        return 0;
    double ready = g_tree_nnodes(graph->ready) + g_tree_nnodes(graph->singles);
    return dispatch_patience(graph->planner, node, rank_seconds(vertex, NULL) / node->speed,
                             ready * node->speed / graph->planner->speed);
}

static Answer offer_single(NsGraph *graph, Vertex *vertex, Node *node, double now)
{
    bool chooses = graph->policy == NS_POLICY_AUTO;
    vertex = chooses ? choose_step(graph, vertex, node) : vertex;
    if (dispatch_refuses(vertex->step, node))
        return OFFER_TAKEN; /* it has gone among the loose, and the node is offered again */
    bool full = node->busy >= node->slots;
    double patience = full ? patience_of(vertex, node) : 0;
    if (full && patience == 0)
        return OFFER_RESERVED;
    node = chooses && !full ? choose_node(vertex, node, now) : node;
    dispatch_assign(vertex->step, node, (NsSpan){ .end = vertex->step->spec->units }, NULL, patience, now);
    return OFFER_TAKEN;
}

/* Those that come before `rival`, or all. A step stays among the loose when a node refuses it. */
static Answer offer_loose(NsGraph *graph, const Vertex *rival, Node *node, double now)
{
    for (GTreeNode *at = g_tree_node_first(graph->loose); at; at = g_tree_node_next(at)) {
        const Vertex *vertex = g_tree_node_key(at);
        if (rival && vertex_compare(rival, vertex) < 0)
            break;
        Answer answer = dispatch_offer_step(vertex->step, node, now);
        if (answer != OFFER_DECLINED)
            return answer;
    }
    return OFFER_DECLINED;
}

Answer graph_offer(NsGraph *graph, Node *node, double now)
{
    NsPlanner *planner = graph->planner;
    if (graph->held_in == planner->turns && graph->asked && !has_plan(graph)) {
        dispatch_ask_again(planner, node, now);
        return OFFER_RESERVED;
    }
    Vertex *single = vertex_first(graph->singles);
    bool planned = single && graph->agenda && agenda_review(graph->agenda, now);
    Answer answer = offer_loose(graph, planned ? NULL : single, node, now);
    if (answer != OFFER_DECLINED || !single)
        return answer;
    return planned ? agenda_offer(graph->agenda, node, now) : offer_single(graph, single, node, now);
}
