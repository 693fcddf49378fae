/* What earlier runs have made. A step's *key* is a digest of all that its result may depend on, and a result
 * with the same key stands in for running it. Jobs from one user's folder share a *home*, and those from one
 * file in it, with the same steps wanted, a *lineage*. */
#include "daemon/flow/state.h"

#define JOBS_REMEMBERED "4"

static uint64_t home_of(const NsJob *job)
{
    g_autofree char *text = g_strdup_printf("%u %s", job->uid, job->job_spec.folder.path);
    NsDigest digest = ns_digest_of((NsBytes){ (const uint8_t *)text, strlen(text) });
    return ns_digest_key(&digest);
}

void memory_enrol(const NsFlow *flow)
{
    if (*flow->job->job_spec.workflow)
        ns_store_write(flow->live->head->store, "UPDATE standings SET home = ?, lineage = ? WHERE job = ?",
                       NS_VALUES(NS_INT(home_of(flow->job)), NS_INT(flow->job->step_spec.signature),
                                 NS_INT(flow->job->id)));
}

void memory_supersede(const NsFlow *flow)
{
    ns_store_write(flow->live->head->store,
                   "UPDATE standings SET superseded = ? WHERE home = ? AND lineage = ? AND job < ?"
                   " AND superseded IS NULL",
                   NS_VALUES(NS_REAL(ns_head_now(flow->live->head)), NS_INT(home_of(flow->job)),
                             NS_INT(flow->job->step_spec.signature), NS_INT(flow->job->id)));
}

/* Of two results with one key, the later holds: the user may have forced it. */
static void load_job(NsFlow *flow, NsDatabase *reader, uint64_t job)
{
    g_autoptr(NsRows) rows =
        ns_database_query(reader,
                          "SELECT step, key, end, pack, portions FROM made JOIN steps ON id = step"
                          " WHERE made.job = ? AND state = ? AND length(key) = 32 ORDER BY step, end",
                          NS_VALUES(NS_INT(job), NS_INT(NS_STATE_DONE)));
    GPtrArray *made = NULL;
    for (NsStepId latest = 0; ns_rows_next(rows);) {
        NsStepId step = ns_rows_int(rows);
        NsBytes key = ns_rows_blob(rows);
        if (step != latest || !made)
            g_hash_table_replace(flow->memories, g_memdup2(key.data, key.size), made = made_new());
        latest = step;
        uint64_t end = ns_rows_int(rows);
        uint64_t pack = ns_rows_int(rows);
        made_add(made, end, pack, ns_rows_blob(rows));
    }
}

void memory_load(NsFlow *flow, NsDatabase *reader)
{
    const NsJob *job = flow->job;
    if (!*job->job_spec.workflow || job->job_spec.force)
        return;
    /* The latest of the folder, and the latest of this very workflow that was done. */
    g_autoptr(NsRows) rows =
        ns_database_query(reader,
                          "WITH kept AS (SELECT job, lineage, state FROM standings JOIN jobs ON id = job"
                          "  WHERE home = ?1 AND superseded IS NULL AND uid = ?2 AND job != ?3)"
                          " SELECT * FROM (SELECT job FROM kept ORDER BY job DESC LIMIT " JOBS_REMEMBERED ")"
                          " UNION SELECT job FROM kept WHERE lineage = ?4 AND state = ?5 ORDER BY 1",
                          NS_VALUES(NS_INT(home_of(job)), NS_INT(job->uid), NS_INT(job->id),
                                    NS_INT(job->step_spec.signature), NS_INT(NS_STATE_DONE)));
    while (ns_rows_next(rows))
        load_job(flow, reader, ns_rows_int(rows));
}

static void hash_number(NsHasher *hasher, uint64_t number)
{
    number = GUINT64_TO_LE(number);
    ns_hasher_add(hasher, &number, sizeof number);
}

static void hash_bytes(NsHasher *hasher, const void *data, size_t size)
{
    hash_number(hasher, size);
    ns_hasher_add(hasher, data, size);
}

void memory_hash_file(const NsFlow *flow, uint32_t index, NsHasher *hasher)
{
    const NsFlowFile *file = ns_workflow_file(flow->workflow, index);
    const Content *content = flow_content(flow, index);
    hash_bytes(hasher, file->path, strlen(file->path));
    hash_bytes(hasher, file->bundle.data, file->bundle.size);
    hash_number(hasher, content->count);
    for (const NsPortion *portion = content->portions;
         content->count && portion < content->portions + content->count; portion++) {
        hash_number(hasher, (uint64_t)portion->kind << 32 | portion->mode);
        hash_bytes(hasher, portion->digest.data, portion->digest.size);
    }
}

NsDigest memory_key(const NsFlow *flow, uint32_t place)
{
    const NsFlowStep *step = ns_workflow_step(flow->workflow, place);
    const NsStepSpec *spec = &step->spec;
    const NsJobSpec *job = &flow->job->job_spec;
    if (step->always || !*job->workflow)
        return (NsDigest){ { 0 } };
    g_autoptr(NsHasher) hasher = ns_hasher_new();
    const uint64_t numbers[] = { spec->kind,  spec->units, (uint64_t)spec->origin,
                                 spec->block, job->umask,  step->reads };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        hash_number(hasher, numbers[i]);
    hash_bytes(hasher, spec->command.data, spec->command.size);
    hash_bytes(hasher, spec->outputs.data, spec->outputs.size);
    hash_bytes(hasher, spec->architecture, strlen(spec->architecture));
    hash_bytes(hasher, job->settings.data, job->settings.size);
    for (uint32_t i = 0; i < step->files; i++)
        hash_number(hasher, ns_workflow_file(flow->workflow, step->first_file + i)->type);
    for (uint32_t i = 0; i < step->reads; i++) {
        hash_number(hasher, ns_workflow_input(flow->workflow, step, i)->unit);
        memory_hash_file(flow, ns_workflow_input(flow->workflow, step, i)->file, hasher);
    }
    return ns_hasher_digest(hasher);
}

/* A file that the user now wants must be at the head. */
static bool will_do(NsFlow *flow, uint32_t place, const GPtrArray *result)
{
    const NsFlowStep *step = ns_workflow_step(flow->workflow, place);
    for (guint i = 0; i < result->len; i++) {
        NsBytes portions = ns_bytes_of(((const Made *)g_ptr_array_index(result, i))->portions);
        NsBytes rest = portions;
        for (NsPortion portion; ns_portion_take(&rest, &portion);)
            if (portion.index >= step->files ||
                (ns_portion_is_on_nodes(&portion) &&
                 ns_workflow_file(flow->workflow, step->first_file + portion.index)->final))
                return false;
        if (!additions_check(flow, place, portions, NULL))
            return false;
    }
    return true;
}

bool memory_recall(NsFlow *flow, uint32_t place, const NsDigest *key)
{
    GPtrArray *result = g_hash_table_lookup(flow->memories, key);
    if (!result || !will_do(flow, place, result))
        return false;
    const NsFlowStep *step = ns_workflow_step(flow->workflow, place);
    NsStepId id = step_store_reused(
        flow->live, &(NsStep){ .job = flow->job, .place = place, step->name, step->spec, .key = *key });
    for (guint i = 0; i < result->len; i++) {
        const Made *made = g_ptr_array_index(result, i);
        contents_store(flow, id, made);
        additions_take(flow, place, ns_bytes_of(made->portions));
        contents_return(flow, place, made);
    }
    drive_conclude(flow, place, result);
    contents_return(flow, place, NULL);
    return true;
}
