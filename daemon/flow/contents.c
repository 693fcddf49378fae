/* What attempts have made: taking it in, storing it, and putting the final files aside for the user. */
#include "daemon/flow/state.h"
#include "daemon/returns.h"

static void free_made(void *data)
{
    Made *made = data;
    g_bytes_unref(made->portions);
    g_free(made);
}

GPtrArray *made_new(void)
{
    return g_ptr_array_new_full(1, free_made);
}

void made_add(GPtrArray *result, uint64_t end, uint64_t pack, NsBytes portions)
{
    Made made = { end, pack, g_bytes_new(portions.data, portions.size) };
    g_ptr_array_add(result, g_memdup2(&made, sizeof made));
}

Blob *contents_blob(const NsFlow *flow, const NsDigest *digest)
{
    return g_hash_table_lookup(flow->blobs, digest);
}

static void note_blob(NsFlow *flow, uint32_t file, const NsPortion *portion)
{
    const NsDigest *digest = ns_digests_at(portion->digest, 0);
    Blob *blob = contents_blob(flow, digest);
    if (!blob)
        g_hash_table_add(flow->blobs, blob = g_memdup2(&(Blob){ *digest, portion->size }, sizeof *blob));
    if (portion->pack) {
        blob->pack = portion->pack;
        blob->offset = portion->offset;
        return;
    }
    if (!blob->files)
        blob->files = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(blob->files, file);
}

static void add_portion(NsFlow *flow, uint32_t file, NsPortion portion)
{
    Content *content = flow_content(flow, file);
    if ((content->count & (content->count - 1)) == 0)
        content->portions = g_renew(NsPortion, content->portions, MAX(2 * content->count, 1));
    portion.path = ns_workflow_file(flow->workflow, file)->path;
    portion.index = content->count;
    content->portions[content->count++] = portion;
    if (!ns_portion_is_listed(&portion))
        note_blob(flow, file, &portion);
}

static int compare_ends(const void *left, const void *right)
{
    uint64_t a = (*(Made *const *)left)->end;
    uint64_t b = (*(Made *const *)right)->end;
    return (a > b) - (a < b);
}

static NsDigest fingerprint(const NsFlow *flow, const NsFlowStep *step)
{
    g_autoptr(NsHasher) hasher = ns_hasher_new();
    for (uint32_t file = step->first_file; file < step->first_file + step->files; file++)
        memory_hash_file(flow, file, hasher);
    return ns_hasher_digest(hasher);
}

bool contents_set(NsFlow *flow, uint32_t place, GPtrArray *made)
{
    const NsFlowStep *step = ns_workflow_step(flow->workflow, place);
    g_autoptr(GPtrArray) before = flow_place(flow, place)->made;
    NsDigest old = before ? fingerprint(flow, step) : (NsDigest){ { 0 } };
    for (uint32_t i = 0; i < step->files; i++)
        flow_content(flow, step->first_file + i)->count = 0;
    g_ptr_array_sort(flow_place(flow, place)->made = g_ptr_array_ref(made), compare_ends);
    for (guint i = 0; i < made->len; i++) {
        NsBytes rest = ns_bytes_of(((const Made *)g_ptr_array_index(made, i))->portions);
        for (NsPortion portion; ns_portion_take(&rest, &portion) && portion.index < step->files;)
            add_portion(flow, step->first_file + portion.index, portion);
    }
    NsDigest now = before ? fingerprint(flow, step) : old;
    return !ns_digest_equal(&old, &now);
}

void contents_store(NsFlow *flow, NsStepId step, const Made *made)
{
    ns_store_write(flow->live->head->store, "INSERT INTO made VALUES (?, ?, ?, ?, ?)",
                   NS_VALUES(NS_INT(flow->job->id), NS_INT(step), NS_INT(made->end), NS_INT(made->pack),
                             NS_SHARED(made->portions)));
}

static bool is_joined(const NsFlowStep *step, const NsFlowFile *file)
{
    return step->spec.kind == NS_STEP_RANGE && file->unit == NS_ALL_UNITS;
}

void contents_return(NsFlow *flow, uint32_t place, const Made *made)
{
    const NsFlowStep *step = ns_workflow_step(flow->workflow, place);
    g_autoptr(GByteArray) finals = g_byte_array_new();
    NsBytes rest = made ? ns_bytes_of(made->portions) : (NsBytes){ NULL, 0 };
    uint64_t files = 0;
    uint64_t size = 0;
    for (NsPortion portion; ns_portion_take(&rest, &portion) && portion.index < step->files;) {
        const NsFlowFile *file = ns_workflow_file(flow->workflow, step->first_file + portion.index);
        portion.path = file->path;
        portion.index = 0;
        if (file->final && !is_joined(step, file))
            ns_portion_put(finals, &portion);
    }
    for (uint32_t i = step->first_file; !made && i < step->first_file + step->files; i++) {
        const NsFlowFile *file = ns_workflow_file(flow->workflow, i);
        for (uint32_t part = 0; file->final && is_joined(step, file) && part < flow_content(flow, i)->count;
             part++)
            ns_portion_put(finals, &flow_content(flow, i)->portions[part]);
    }
    rest = ns_bytes_of_array(finals);
    for (NsPortion portion; ns_portion_take(&rest, &portion); size += portion.size)
        files += !portion.index;
    if (files)
        ns_returns_keep(flow->live->head,
                        &(NsKept){ flow->job->id, NULL, files, size, NS_BLOB(ns_bytes_of_array(finals)) });
}

/* A portion for each output that the units have, in their order, and each in a place that it can be. */
static bool is_complete(const NsStep *step, const NsAttempt *attempt, const NsResult *result)
{
    const NsWorkflow *workflow = step->live->flow->workflow;
    const NsFlowStep *described = ns_workflow_step(workflow, step->place);
    NsBytes rest = result->made;
    uint32_t first = 0;

    NS_FOR_EACH_TEXT (pattern, step->spec.outputs) {
        bool each_unit = ns_command_path_has_unit(&step->spec, pattern);

        const NsFlowFile *file = ns_workflow_file(workflow, described->first_file + first);
        uint64_t end = file->type == NS_TYPE_NONE ? 0 : each_unit ? attempt->span.end : 1;
        for (uint64_t unit = each_unit ? attempt->span.first : 0; unit < end; unit++) {
            NsPortion portion;
            if (!ns_portion_take(&rest, &portion) || portion.index != first + unit ||
                portion.kind == NS_PORTION_SOURCE ||
                (portion.kind == NS_PORTION_FOLDER && is_joined(described, file)))
                return false;
            if (ns_portion_is_on_nodes(&portion) && (file->final || step->spec.kind == NS_STEP_RANGE))
                return false;
            if (portion.pack &&
                (portion.pack != attempt->id || portion.offset + portion.size > result->parts[NS_FILES].size))
                return false;
        }
        first += each_unit ? (uint32_t)step->spec.units : 1;
    }
    return !rest.size;
}

bool ns_flow_check_result(const NsStep *step, const NsAttempt *attempt, const NsResult *result,
                          GError **error)
{
    return (is_complete(step, attempt, result) ||
            ns_fail(error, NS_ERROR_FAILED, "its node's list of what it made is malformed")) &&
           additions_check(step->live->flow, step->place, result->made, error);
}

void ns_flow_take_result(NsStep *step, const NsAttempt *attempt, const NsResult *result)
{
    NsHead *head = step->live->head;
    const NsPart *pack = &result->parts[NS_FILES];
    made_add(step->made, attempt->span.end, pack->size ? attempt->id : 0, result->made);
    const Made *made = g_ptr_array_index(step->made, step->made->len - 1);
    if (pack->size)
        ns_store_write(head->store, "INSERT INTO packs VALUES (?, ?, ?)",
                       NS_VALUES(NS_INT(attempt->id), NS_INT(step->job->id),
                                 pack->spooled ? NS_NULL : NS_BLOB(pack->data)));
    contents_store(step->live->flow, step->id, made);
    additions_take(step->live->flow, step->place, result->made);
    contents_return(step->live->flow, step->place, made);
    NsBytes rest = result->made;
    for (NsPortion portion; ns_portion_take(&rest, &portion);)
        if (ns_portion_is_on_nodes(&portion))
            ns_flows_node_caches(head, attempt->node, ns_digest_key(ns_digests_at(portion.digest, 0)), true);
}
