/* Steps that a step adds to its job. They come with its one result that is taken, and are stored in the same
 * commit, so they are added exactly once. */
#include "common/quantity.h"
#include "common/text.h"
#include "daemon/flow/state.h"

static bool has_file(void *flow, const char *path)
{
    return g_hash_table_contains(((const NsFlow *)flow)->by_path, path);
}

static void count_step(NsFlow *flow, const NsFlowStep *step)
{
    flow->units += step->spec.units;
    for (uint32_t i = 0; i < step->reads; i++) {
        const NsFlowRead *read = ns_workflow_input(flow->workflow, step, i);
        uint32_t *readers = &flow_content(flow, read->file)->readers;
        *readers = *readers || (read->unit == NS_ALL_UNITS && ns_step_shares_inputs(&step->spec)) ? 2 : 1;
    }
}

/* Takes note of the steps and files that it has not seen. */
static void index_rest(NsFlow *flow)
{
    const NsWorkflow *workflow = flow->workflow;
    for (guint i = 0; !flow->by_path && i < workflow->files->len; i++)
        if (ns_workflow_file(workflow, i)->type == NS_TYPE_STEPS)
            flow->by_path = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = flow->contents->len; flow->by_path && i < workflow->files->len; i++)
        g_hash_table_insert(flow->by_path, (char *)ns_workflow_file(workflow, i)->path,
                            GUINT_TO_POINTER(i + 1));
    g_array_set_size(flow->contents, workflow->files->len);
    for (guint i = flow->places->len; i < workflow->steps->len; i++)
        count_step(flow, ns_workflow_step(workflow, i));
    g_array_set_size(flow->places, workflow->steps->len);
}

static bool append(NsFlow *flow, const NsWorkflow *addition)
{
    NsWorkflow *workflow = flow->workflow;
    g_autofree uint32_t *files = g_new(uint32_t, addition->files->len + 1);
    for (guint i = 0; i < addition->files->len; i++) {
        NsFlowFile file = *ns_workflow_file(addition, i);
        files[i] = GPOINTER_TO_UINT(g_hash_table_lookup(flow->by_path, file.path)) - 1;
        if (file.maker == NS_NO_STEP && files[i] == UINT32_MAX)
            return false;
        if (file.maker == NS_NO_STEP)
            continue;
        files[i] = workflow->files->len;
        file.maker += workflow->steps->len;
        g_array_append_val(workflow->files, file);
    }
    for (guint i = 0; i < addition->steps->len; i++) {
        NsFlowStep step = *ns_workflow_step(addition, i);
        uint32_t first_read = workflow->reads->len;
        for (uint32_t at = 0; at < step.reads; at++) {
            NsFlowRead read = *ns_workflow_input(addition, &step, at);
            read.file = files[read.file];
            step.always |= ns_workflow_file(workflow, read.file)->type == NS_TYPE_NONE;
            g_array_append_val(workflow->reads, read);
        }
        step.first_read = first_read;
        step.first_file = step.files ? files[step.first_file] : 0;
        g_array_append_val(workflow->steps, step);
    }
    return true;
}

bool additions_join(NsFlow *flow, NsWorkflow *addition, uint32_t maker)
{
    if (addition) {
        g_ptr_array_add(flow->additions, addition);
        if (maker >= flow->places->len || !flow->by_path || !append(flow, addition))
            return false;
        flow_place(flow, maker)->extended = true;
    }
    index_rest(flow);
    return true;
}

static NsWorkflow *parse(NsFlow *flow, const char *path, NsBytes content, GError **error)
{
    NsFlowOptions options = { NS_SOURCES_OF_JOB, .base = &flow->job->step_spec, has_file, flow };
    g_autoptr(GString) text =
        g_string_new_len((const char *)content.data, (gssize)MIN(content.size, NS_MAX_ADDITION));
    g_autoptr(NsWorkflow) addition =
        ns_text_decode(path, text, error) ? ns_workflow_parse(path, text->str, &options, error) : NULL;
    const NsWorkflow *workflow = flow->workflow;
    if (!addition)
        return NULL;
    if (workflow->steps->len + addition->steps->len > NS_MAX_STEPS ||
        workflow->files->len + addition->files->len > NS_MAX_FILES ||
        workflow->reads->len + addition->reads->len > NS_MAX_READS) {
        ns_fail(error, NS_ERROR_USAGE, "with %s, the job would have more than %s steps, or too many files",
                path, ns_count_text(NS_MAX_STEPS).text);
        return NULL;
    }
    /* As a later start of the head will read it. */
    g_autoptr(GBytes) encoded = ns_workflow_encode(addition);
    return ns_workflow_decode(encoded, error);
}

/* Sets *addition, unless the portions hold no steps that are still to be added. */
static bool find(NsFlow *flow, uint32_t place, NsBytes portions, NsWorkflow **addition, GError **error)
{
    const NsFlowStep *step = ns_workflow_step(flow->workflow, place);
    if (!flow->by_path || flow_place(flow, place)->extended)
        return true;
    for (NsPortion portion; ns_portion_take(&portions, &portion);) {
        const NsFlowFile *file = ns_workflow_file(flow->workflow, step->first_file + portion.index);
        if (file->type == NS_TYPE_STEPS)
            return (*addition = parse(flow, file->path, portion.data, error)) != NULL;
    }
    return true;
}

bool additions_check(NsFlow *flow, uint32_t place, NsBytes portions, GError **error)
{
    g_autoptr(NsWorkflow) addition = NULL;
    return find(flow, place, portions, &addition, error);
}

void additions_take(NsFlow *flow, uint32_t place, NsBytes portions)
{
    NsWorkflow *addition = NULL;
    if (!find(flow, place, portions, &addition, NULL) || !addition)
        return;
    ns_store_write(flow->live->head->store, "INSERT INTO parts (job, maker, steps) VALUES (?, ?, ?)",
                   NS_VALUES(NS_INT(flow->job->id), NS_INT(place), NS_SHARED(addition->encoded)));
    additions_join(flow, addition, place);
}
