/* Where each file is, and what follows when one is nowhere: its maker runs again, or its readers are blocked.
 */
#include "planner/graph/state.h"

#define INSURANCE 0.05 /* of a transfer's time: it runs in the background, so a smaller loss is worth it */

bool files_held(const NsGraph *graph, uint32_t index, NsNodeId node_id)
{
    GHashTable *held = g_hash_table_lookup(graph->holdings, GUINT_TO_POINTER(node_id));
    return held && g_hash_table_contains(held, GUINT_TO_POINTER(index + 1));
}

static bool is_to_be_saved(const NsGraph *graph, const File *file)
{
    return !graph->via_head && !file->at_head && !file->saver && file->made && has_holder(file) &&
           (file->result || (file->insured && file->pending));
}

void files_doubt(NsGraph *graph, uint32_t index)
{
    File *file = file_at(graph, index);
    if (file->doubted || (file->available && !is_to_be_saved(graph, file)))
        return;
    file->doubted = true;
    g_array_append_val(graph->doubts, index);
    graph_touch(graph);
}

/* Those that have not started would wait for the file in a slot or a queue. */
static void recall_attempts(const Step *step)
{
    for (const GList *each = step->attempts.head; each; each = each->next) {
        const Attempt *attempt = each->data;
        if (attempt->whereabouts == AT_NODE && !attempt->doomed)
            planner_act(step->planner, &(NsAction){ NS_ACTION_RECALL, .attempt = attempt->facts });
    }
}

void files_update(NsGraph *graph, uint32_t index)
{
    File *file = file_at(graph, index);
    bool available = file->made && (file->at_head || has_holder(file) || file->dormant);
    bool changed = available != file->available;
    file->available = available;
    files_doubt(graph, index);
    if (!changed)
        return;
    /* Readings are linked newest first, and readers get ready in the order in which they were added. */
    g_autoptr(GPtrArray) readers = g_ptr_array_new();
    FOR_EACH_READING (reading, graph, file)
        g_ptr_array_add(readers, vertex_at(graph, reading->vertex));
    for (guint i = readers->len; i--;) {
        Vertex *reader = readers->pdata[i];
        reader->absent += available ? UINT32_MAX : 1;
        if (reader->step && !available && reader->absent == 1)
            recall_attempts(reader->step);
        if (reader->step)
            dispatch_reconsider_step(reader->step);
        else
            vertex_requeue(reader);
        if (reader->queue == graph->ready)
            offer_note_home(reader, file);
    }
    if (available && file->maker != NONE && vertex_at(graph, file->maker)->phase == NS_GRAPH_WAITING)
        files_spare(vertex_at(graph, file->maker));
}

static bool is_missed(const File *file)
{
    return !file->available && (file->pending || file->result);
}

/* A step that waits to run again need not, once nothing misses its files. */
void files_spare(Vertex *maker)
{
    for (uint32_t i = 0; i < maker->output_count; i++)
        if (is_missed(file_at(maker->graph, output_of(maker, i))))
            return;
    if (maker->again)
        vertex_set_phase(maker, NS_GRAPH_DONE);
}

static void review_absent(NsGraph *graph, const File *file)
{
    Vertex *maker = vertex_at(graph, file->maker);
    if (!is_missed(file)) {
        if (maker->phase == NS_GRAPH_WAITING && maker->again)
            files_spare(maker);
    } else if (maker->phase == NS_GRAPH_DONE) {
        vertex_set_phase(maker, NS_GRAPH_WAITING);
        if (graph->agenda)
            graph->agenda->upset = true;
    } else if (!is_pending(maker)) {
        FOR_EACH_READING (reading, graph, file)
            if (is_pending(vertex_at(graph, reading->vertex)))
                vertex_stop(vertex_at(graph, reading->vertex), NS_GRAPH_BLOCKED);
    }
}

void files_review(NsGraph *graph)
{
    bool expecting = graph->planner->files_may_return;
    if (!expecting && graph->deferred->len) {
        for (guint i = 0; i < graph->deferred->len; i++)
            files_doubt(graph, g_array_index(graph->deferred, uint32_t, i));
        g_array_set_size(graph->deferred, 0);
    }
    for (guint i = 0; i < graph->doubts->len; i++) {
        uint32_t index = g_array_index(graph->doubts, uint32_t, i);
        File *file = file_at(graph, index);
        file->doubted = false;
        if (is_to_be_saved(graph, file)) {
            file->saver = holder_at(file, 0);
            graph->saving += file->result;
            graph_request(&(NsGraphRequest){ NS_GRAPH_SAVE, graph, .file = index, .node = file->saver });
        } else if (!file->available && file->made && expecting) {
            g_array_append_val(graph->deferred, index);
        } else if (!file->available && file->maker != NONE) {
            review_absent(graph, file);
        }
    }
    g_array_set_size(graph->doubts, 0);
}

static void end_saving(NsGraph *graph, File *file)
{
    graph->saving -= file->saver && file->result;
    file->saver = 0;
    graph_touch(graph);
}

static void drop_holder(NsGraph *graph, uint32_t index, NsNodeId node_id)
{
    File *file = file_at(graph, index);
    guint at = 0;
    while (holder_at(file, at) != node_id)
        at++;
    g_array_remove_index(file->holders, at);
    if (file->saver == node_id)
        end_saving(graph, file);
    files_update(graph, index);
}

static void add_holder(NsGraph *graph, uint32_t index, NsNodeId node_id)
{
    File *file = file_at(graph, index);
    GHashTable *held = g_hash_table_lookup(graph->holdings, GUINT_TO_POINTER(node_id));
    if (!held)
        g_hash_table_insert(graph->holdings, GUINT_TO_POINTER(node_id), held = g_hash_table_new(NULL, NULL));
    if (!g_hash_table_add(held, GUINT_TO_POINTER(index + 1)))
        return;
    if (!file->holders)
        file->holders = g_array_new(FALSE, FALSE, sizeof(NsNodeId));
    g_array_append_val(file->holders, node_id);
    file->dormant = false;
    sources_note_arrival(graph, file, node_id);
    files_update(graph, index);
}

void ns_graph_file_at(NsGraph *graph, uint32_t index, NsNodeId place, bool present)
{
    File *file = file_at(graph, index);
    if (place == NS_HEAD) {
        graph->results_away += file->result ? (uint32_t)(file->at_head - present) : 0;
        file->at_head = present;
        file->dormant &= !present;
        end_saving(graph, file);
        files_update(graph, index);
    } else if (present && planner_node(graph->planner, place)->connected) {
        add_holder(graph, index, place);
    } else if (!present && files_held(graph, index, place)) {
        g_hash_table_remove(g_hash_table_lookup(graph->holdings, GUINT_TO_POINTER(place)),
                            GUINT_TO_POINTER(index + 1));
        drop_holder(graph, index, place);
    }
}

void ns_graph_file_size(NsGraph *graph, uint32_t index, uint64_t size)
{
    file_at(graph, index)->size = size;
}

void graphs_lose_node(NsPlanner *planner, const Node *node)
{
    for (GList *each = planner->graphs.head; each; each = each->next) {
        NsGraph *graph = each->data;
        g_autoptr(GHashTable) held = NULL;
        g_hash_table_remove(graph->homes, GUINT_TO_POINTER(node->id));
        if (!g_hash_table_steal_extended(graph->holdings, GUINT_TO_POINTER(node->id), NULL, (void **)&held))
            continue;
        GHashTableIter files;
        g_hash_table_iter_init(&files, held);
        for (void *key; g_hash_table_iter_next(&files, &key, NULL);)
            drop_holder(graph, GPOINTER_TO_UINT(key) - 1, node->id);
    }
}

/* The node would have to keep the files for about as long as the rest of the step's path takes. */
void files_insure(const Vertex *vertex, const Node *node, double elapsed, double now)
{
    NsGraph *graph = vertex->graph;
    double horizon = fmax(vertex->rank, elapsed);
    double loss = fmin(hosts_hazard(graph->planner, node, now, horizon) * horizon, 1) * elapsed;
    for (uint32_t i = 0; i < vertex->output_count; i++) {
        File *file = file_at(graph, output_of(vertex, i));
        file->insured = loss > INSURANCE * rank_transfer(graph, (double)file->size);
    }
}
