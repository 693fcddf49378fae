/* Reads all that it takes to make a job live. */
#include "daemon/flow/flow.h"
#include "daemon/jobs.h"

#include <math.h>

static NsJobRecord *start(NsDatabase *reader, NsJob *job)
{
    NsJobRecord *record = g_new(NsJobRecord, 1);
    *record =
        (NsJobRecord){ ns_job_ref(job),
                       { .units = job->step_spec.units, .steps.all = 1, .started = NAN, .finished = NAN },
                       job->id ? ns_job_load_steps(reader, job->id)
                               : g_array_new(FALSE, FALSE, sizeof(NsStoredStep)),
                       g_array_new(FALSE, FALSE, sizeof(NsStepState)) };
    /* One that has been deleted is waited for no more. */
    for (size_t i = 0; i < ns_numbers_count(job->job_spec.after); i++) {
        NsStepState state = (NsStepState)ns_database_int(
            reader, "SELECT coalesce((SELECT state FROM standings WHERE job = ?), ?)",
            NS_VALUES(NS_INT(ns_numbers_at(job->job_spec.after, i)), NS_INT(NS_STATE_DONE)));
        g_array_append_val(record->after, state);
    }
    return record;
}

NsJobRecord *ns_job_record_new(NsDatabase *reader, NsJob *job, GBytes *workflow, GError **error)
{
    g_autoptr(NsJobRecord) record = start(reader, job);
    if ((g_bytes_get_size(workflow) || *job->job_spec.workflow) &&
        !(record->flow = ns_flow_new(reader, job, workflow, error)))
        return NULL;
    return ns_database_check(reader, error) ? g_steal_pointer(&record) : NULL;
}

NsJobRecord *ns_job_record_load(NsDatabase *reader, NsJob *job, GError **error)
{
    g_autoptr(NsJobRecord) record = start(reader, job);
    record->standing = ns_job_load_standing(reader, job->id);
    if (ns_database_int(reader, "SELECT 1 FROM parts WHERE job = ?", NS_VALUES(NS_INT(job->id))) &&
        !(record->flow = ns_flow_load(reader, job, error)))
        return NULL;
    return ns_database_check(reader, error) ? g_steal_pointer(&record) : NULL;
}

void ns_job_record_free(NsJobRecord *record)
{
    g_clear_pointer(&record->flow, ns_flow_free);
    g_array_unref(record->steps);
    g_array_unref(record->after);
    ns_job_unref(record->job);
    g_free(record);
}
