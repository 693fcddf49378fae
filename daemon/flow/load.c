/* A flow's life: read from a submission or from the store, made live, and freed. */
#include "common/tree.h"
#include "daemon/flow/state.h"
#include "daemon/paths.h"

#include <fcntl.h>

static void clear_place(void *place)
{
    g_clear_pointer(&((Place *)place)->made, g_ptr_array_unref);
}

static void clear_content(void *content)
{
    g_free(((Content *)content)->portions);
}

static void free_blob(void *data)
{
    Blob *blob = data;
    g_clear_pointer(&blob->files, g_array_unref);
    g_free(blob);
}

/* Without a file, it is the command that was typed and its reducer. */
static bool suits(const NsWorkflow *workflow, const NsJob *job)
{
    bool from_file = *job->job_spec.workflow;
    for (guint i = 0; i < workflow->files->len; i++) {
        const NsFlowFile *file = ns_workflow_file(workflow, i);
        if (from_file ? file->maker == NS_NO_STEP && !file->bundle.size : file->type != NS_TYPE_NONE)
            return false;
    }
    for (guint i = 0; i < workflow->steps->len; i++) {
        const NsStepSpec *spec = &ns_workflow_step(workflow, i)->spec;
        if (from_file ? !spec->sandbox || spec->reduces : spec->wired)
            return false;
    }
    return workflow->steps->len > 0;
}

static NsFlow *start(const NsJob *job, GBytes *encoded, GError **error)
{
    g_autoptr(NsWorkflow) workflow = ns_workflow_decode(encoded, error);
    if (workflow && !suits(workflow, job))
        ns_fail(error, NS_ERROR_USAGE, "the workflow does not match its job");
    if (!workflow || !suits(workflow, job))
        return NULL;
    if (!*job->job_spec.workflow)
        ns_workflow_step(workflow, 0)->spec = job->step_spec;
    NsFlow *flow = g_new(NsFlow, 1);
    *flow = (NsFlow){
        job,
        .workflow = g_steal_pointer(&workflow),
        .additions = g_ptr_array_new_with_free_func((GDestroyNotify)ns_workflow_free),
        .places = g_array_new(FALSE, TRUE, sizeof(Place)),
        .contents = g_array_new(FALSE, TRUE, sizeof(Content)),
        .blobs = g_hash_table_new_full(ns_digest_hash, ns_digest_equal, free_blob, NULL),
        .memories =
            g_hash_table_new_full(ns_digest_hash, ns_digest_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
        .partial =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
    };
    g_array_set_clear_func(flow->places, clear_place);
    g_array_set_clear_func(flow->contents, clear_content);
    additions_join(flow, NULL, NS_NO_STEP);
    return flow;
}

NsFlow *ns_flow_new(NsDatabase *reader, const NsJob *job, GBytes *workflow, GError **error)
{
    NsFlow *flow = start(job, workflow, error);
    if (flow)
        memory_load(flow, reader);
    return flow;
}

static NsFlow *load_parts(NsDatabase *reader, const NsJob *job, GError **error)
{
    g_autoptr(NsFlow) flow = NULL;
    g_autoptr(NsRows) rows = ns_database_query(
        reader, "SELECT maker, steps FROM parts WHERE job = ? ORDER BY id", NS_VALUES(NS_INT(job->id)));
    while (ns_rows_next(rows)) {
        uint32_t maker = (uint32_t)ns_rows_int(rows);
        g_autoptr(GBytes) encoded = ns_rows_copy_blob(rows);
        NsWorkflow *addition = flow ? ns_workflow_decode(encoded, error) : NULL;
        if (flow ? !addition : !(flow = start(job, encoded, error)))
            return NULL;
        if (addition && !additions_join(flow, addition, maker)) {
            ns_fail(error, NS_ERROR_FAILED, "the steps that were added to a job are damaged");
            return NULL;
        }
    }
    if (!flow && ns_database_check(reader, error))
        ns_fail(error, NS_ERROR_USAGE, "the job has been deleted");
    return g_steal_pointer(&flow);
}

static void load_made(NsFlow *flow, NsDatabase *reader)
{
    g_autoptr(NsRows) rows = ns_database_query(
        reader, "SELECT step, end, pack, portions FROM made WHERE job = ? ORDER BY step, end",
        NS_VALUES(NS_INT(flow->job->id)));
    while (ns_rows_next(rows)) {
        NsStepId step = ns_rows_int(rows);
        uint64_t end = ns_rows_int(rows);
        uint64_t pack = ns_rows_int(rows);
        if (!g_hash_table_contains(flow->partial, &step))
            g_hash_table_insert(flow->partial, g_memdup2(&step, sizeof step), made_new());
        made_add(g_hash_table_lookup(flow->partial, &step), end, pack, ns_rows_blob(rows));
    }
}

static GPtrArray *take_partial(NsFlow *flow, NsStepId step)
{
    GPtrArray *made = g_hash_table_lookup(flow->partial, &step);
    made = made ? g_ptr_array_ref(made) : made_new();
    g_hash_table_remove(flow->partial, &step);
    return made;
}

static void load_done(NsFlow *flow, NsDatabase *reader)
{
    g_autoptr(NsRows) rows = ns_database_query(
        reader, "SELECT id, place FROM steps WHERE job = ? AND state = ? ORDER BY place, id",
        NS_VALUES(NS_INT(flow->job->id), NS_INT(NS_STATE_DONE)));
    while (ns_rows_next(rows)) {
        g_autoptr(GPtrArray) made = take_partial(flow, ns_rows_int(rows));
        uint64_t place = ns_rows_int(rows);
        if (place < flow->places->len)
            contents_set(flow, (uint32_t)place, made);
    }
}

NsFlow *ns_flow_load(NsDatabase *reader, const NsJob *job, GError **error)
{
    NsFlow *flow = load_parts(reader, job, error);
    if (!flow)
        return NULL;
    load_made(flow, reader);
    load_done(flow, reader);
    memory_load(flow, reader);
    return flow;
}

void ns_flow_enliven(NsFlow *flow, NsLive *live)
{
    flow->live = live;
    live->standing.units = flow->units;
    live->standing.steps.all = flow->places->len;
}

void ns_flow_store(NsFlow *flow)
{
    ns_store_write(flow->live->head->store, "INSERT INTO parts (job, steps) VALUES (?, ?)",
                   NS_VALUES(NS_INT(flow->job->id), NS_SHARED(flow->workflow->encoded)));
    memory_enrol(flow);
}

void ns_flow_find_saved(NsFlow *flow)
{
    g_autofree char *path = ns_path_of_saved(flow->live->head, flow->job->id, NULL);
    g_auto(NsFd) folder = ns_open_folder_at(AT_FDCWD, path);
    g_autoptr(GPtrArray) names = folder < 0 ? NULL : ns_list_folder(folder);
    for (guint i = 0; names && i < names->len; i++) {
        NsDigest digest;
        Blob *blob =
            ns_digest_parse(g_ptr_array_index(names, i), &digest) ? contents_blob(flow, &digest) : NULL;
        if (blob)
            blob->saved = true;
    }
}

void ns_flow_take_step(NsFlow *flow, NsStep *step)
{
    step->made = take_partial(flow, step->id);
    flow_place(flow, step->place)->step = step;
}

bool ns_flow_has_run(const NsFlow *flow, uint32_t place)
{
    return flow_place(flow, place)->made != NULL;
}

void ns_flow_free(NsFlow *flow)
{
    for (guint file = 0; file < flow->contents->len; file++)
        stock_unwatch(flow, file);
    if (flow->in_starting.data)
        g_queue_unlink(&flow->live->head->jobs->starting, &flow->in_starting);
    g_clear_pointer(&flow->graph, ns_graph_free);
    g_clear_pointer(&flow->by_path, g_hash_table_unref);
    g_hash_table_unref(flow->blobs);
    g_hash_table_unref(flow->memories);
    g_hash_table_unref(flow->partial);
    g_array_unref(flow->contents);
    g_array_unref(flow->places);
    g_ptr_array_unref(flow->additions);
    ns_workflow_free(flow->workflow);
    g_free(flow);
}
