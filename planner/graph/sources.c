/* Whence a file is fetched. auto takes the holder that would be through soonest, so a file that many read
 * spreads as a tree. The published heuristics know only where a file came from. */
#include "planner/graph/state.h"

#define LOOKED_AT 16       /* holders, and transfers under way */
#define SPARE_THE_HEAD 1.5 /* times its transfer: other files may have no source but the head */
#define ABOUT 0.05         /* of a transfer's time */

typedef struct {
    NsNodeId node;
    double due;
} Flight;

/* NULL for the head, if the file is anywhere. */
static Node *choose_source(const NsGraph *graph, const File *file, double now)
{
    const NsPlanner *planner = graph->planner;
    if (graph->via_head || !has_holder(file))
        return NULL;
    if (graph->policy != NS_POLICY_AUTO)
        return file->at_head && file->maker == NONE ? NULL : planner_node(planner, holder_at(file, 0));
    double size = (double)file->size;
    double least = fmax(planner->head_sending, now) + SPARE_THE_HEAD * size * hosts_slowness(planner, NULL);
    Node *best = NULL;
    for (guint i = 0; i < MIN(file->holders->len, LOOKED_AT); i++) {
        Node *holder = planner_node(planner, holder_at(file, file->holders->len - 1 - i));
        double end = fmax(holder->sending, now) + size * hosts_slowness(planner, holder);
        if (end < least || (!best && !file->at_head)) {
            least = end;
            best = holder;
        }
    }
    return best;
}

NsNodeId ns_graph_source(NsGraph *graph, double now, uint32_t index, NsNodeId node_id)
{
    File *file = file_at(graph, index);
    if (files_held(graph, index, node_id))
        return node_id;
    Node *node = planner_node(graph->planner, node_id);
    Node *source = choose_source(graph, file, now);
    if (!source && !file->at_head)
        return NS_NOWHERE;
    hosts_book(graph->planner, source, node, (double)file->size, now);
    if (graph->policy == NS_POLICY_AUTO && file->pending > 1 && !graph->via_head) {
        file->flights = file->flights ? file->flights : g_array_new(FALSE, FALSE, sizeof(Flight));
        if (file->flights->len == LOOKED_AT)
            g_array_remove_index(file->flights, 0);
        g_array_append_vals(file->flights, &(Flight){ node_id, node->receiving }, 1);
    }
    return source ? source->id : NS_HEAD;
}

void sources_note_arrival(NsGraph *graph, File *file, NsNodeId node_id)
{
    for (guint i = file->flights ? file->flights->len : 0; i--;)
        if (g_array_index(file->flights, Flight, i).node == node_id) {
            g_array_remove_index(file->flights, i);
            graph->planner->ask_again = fmin(graph->planner->ask_again, graph->planner->now);
        }
}

/* A transfer that is just due is worth waiting for: its end frees one source and adds another. */
double sources_free_at(const Vertex *vertex, const Node *node, double now, double latest)
{
    const NsGraph *graph = vertex->graph;
    const File *file = NULL;
    for (uint32_t i = 0; i < vertex->input_count; i++) {
        const File *input = file_at(graph, input_of(vertex, i));
        if ((!file || input->size > file->size) && !files_held(graph, input_of(vertex, i), node->id))
            file = input;
    }
    if (!file)
        return now;
    double seconds = (double)file->size * hosts_slowness(graph->planner, node);
    for (guint i = 0; file->flights && i < file->flights->len; i++) {
        double due = g_array_index(file->flights, Flight, i).due;
        if (due < now + ABOUT * seconds && now < due + seconds)
            return fmin(due + seconds, latest);
    }
    const Node *source = choose_source(graph, file, now);
    double free = source ? source->sending : graph->planner->head_sending;
    return free > now + ABOUT * seconds ? fmin(free, latest) : now;
}
