/* Takes in new files and steps, at a cost that depends on them alone. */
#include "planner/graph/state.h"

typedef struct {
    const NsGraphStep *steps;
    uint32_t step_count;
    uint32_t first_file, file_count;
    uint32_t *makers; /* by new file: a new step, or NONE */
} Batch;

static bool find_makers(Batch *batch, GError **error)
{
    memset(batch->makers, 0xff, batch->file_count * sizeof *batch->makers);
    for (uint32_t step = 0; step < batch->step_count; step++) {
        const NsGraphStep *outline = &batch->steps[step];
        for (uint32_t i = 0; i < outline->input_count; i++)
            if (outline->inputs[i] >= batch->first_file + batch->file_count)
                return ns_fail(error, NS_ERROR_USAGE, "a step reads a file that the job does not have");
        for (uint32_t i = 0; i < outline->output_count; i++) {
            uint32_t file = outline->outputs[i] - batch->first_file;
            if (outline->outputs[i] < batch->first_file || file >= batch->file_count)
                return ns_fail(error, NS_ERROR_USAGE, "a step makes a file that is not a new one");
            if (batch->makers[file] != NONE)
                return ns_fail(error, NS_ERROR_USAGE, "a file has two makers");
            batch->makers[file] = step;
        }
    }
    return true;
}

/* Lists each step after its makers, by a walk that keeps its own stack, since a chain may be of any length.
 */
static bool sort_steps(const Batch *batch, uint32_t *order, GError **error)
{
    g_autofree uint32_t *looked =
        g_new0(uint32_t, batch->step_count); /* inputs + 1; NONE once it is listed */
    g_autofree uint32_t *stack = g_new(uint32_t, batch->step_count);
    for (uint32_t root = 0, listed = 0; root < batch->step_count; root++) {
        uint32_t height = !looked[root];
        stack[0] = root;
        looked[root] += height;
        while (height) {
            uint32_t step = stack[height - 1];
            if (looked[step] > batch->steps[step].input_count) {
                looked[order[listed++] = stack[--height]] = NONE;
                continue;
            }
            uint32_t file = batch->steps[step].inputs[looked[step]++ - 1];
            uint32_t maker = file < batch->first_file ? NONE : batch->makers[file - batch->first_file];
            if (maker == NONE || looked[maker] == NONE)
                continue;
            if (looked[maker])
                return ns_fail(error, NS_ERROR_USAGE, "the steps wait for each other in a cycle");
            looked[stack[height++] = maker] = 1;
        }
    }
    return true;
}

static void add_reading(Vertex *vertex, uint32_t index)
{
    NsGraph *graph = vertex->graph;
    File *file = file_at(graph, index);
    if (file->first_reading != NONE && reading_at(graph, file->first_reading)->vertex == vertex->index)
        return;
    g_array_append_vals(graph->readings, &(Reading){ index, vertex->index, file->first_reading }, 1);
    file->first_reading = graph->readings->len - 1;
    file->pending++;
    vertex->input_count++;
    vertex->absent += !file->available;
}

static void add_vertex(NsGraph *graph, Vertex *vertex, const NsGraphStep *outline, uint32_t first_file)
{
    *vertex = (Vertex){ graph,
                        graph->vertices->len,
                        graph->readings->len,
                        0,
                        graph->outputs->len,
                        outline->output_count,
                        MAX(outline->subtasks, 1),
                        outline->signature,
                        outline->cost,
                        outline->times,
                        g_hash_table_size(graph->planner->nodes),
                        .in_open.data = vertex };
    g_ptr_array_add(graph->vertices, vertex);
    g_array_append_vals(graph->outputs, outline->outputs, outline->output_count);
    for (uint32_t i = 0; i < outline->input_count; i++) {
        add_reading(vertex, outline->inputs[i]);
        if (outline->inputs[i] < first_file)
            files_doubt(graph, outline->inputs[i]);
    }
    graph->phases[NS_GRAPH_WAITING]++;
    graph->spread += vertex->subtasks > 1;
}

bool ns_graph_add(NsGraph *graph, const NsGraphFile *files, uint32_t file_count, const NsGraphStep *steps,
                  uint32_t step_count, GError **error)
{
    uint32_t first = graph->vertices->len;
    g_autofree uint32_t *makers = g_new(uint32_t, (size_t)file_count + 1);
    g_autofree uint32_t *order = g_new0(uint32_t, step_count);
    Batch batch = { steps, step_count, graph->files->len, file_count, makers };
    if (!find_makers(&batch, error) || !sort_steps(&batch, order, error))
        return false;
    for (uint32_t i = 0; i < file_count; i++) {
        bool given = makers[i] == NONE;
        File file = { files[i].size,
                      given ? NONE : first + makers[i],
                      NONE,
                      .at_head = files[i].at_head,
                      .result = files[i].result,
                      .made = given,
                      .available = given && files[i].at_head };
        g_array_append_val(graph->files, file);
        graph->results_away += file.result && !file.at_head;
    }
    Vertex *vertices = g_new(Vertex, step_count);
    g_ptr_array_add(graph->batches, vertices);
    for (uint32_t i = 0; i < step_count; i++) {
        add_vertex(graph, &vertices[i], &steps[i], batch.first_file);
        order[i] += first;
    }
    g_array_append_vals(graph->order, order, step_count);
    rank_from(graph, first);
    graph->unranked += first ? step_count : 0;
    for (uint32_t i = 0; i < step_count; i++)
        vertex_requeue(&vertices[i]);
    graph_touch(graph);
    return true;
}
