#include "daemon/job.h"

#include "common/cost.h"
#include "common/policy.h"

#include <inttypes.h>
#include <math.h>

NsJob *ns_job_new(uid_t uid, const char *user, NsBytes job_spec, NsBytes step_spec, GError **error)
{
    g_autoptr(NsJob) job = g_atomic_rc_box_new0(NsJob);
    job->uid = uid;
    job->user = g_strdup(user);
    job->job_bytes = g_bytes_new(job_spec.data, job_spec.size);
    job->step_bytes = g_bytes_new(step_spec.data, step_spec.size);

    if (!ns_job_spec_decode(ns_bytes_of(job->job_bytes), &job->job_spec, error) ||
        !ns_step_spec_decode(ns_bytes_of(job->step_bytes), &job->step_spec, error) ||
        !ns_policy_check(&job->step_spec, error))
        return NULL;
    job->step_spec.signature = ns_step_signature(&job->step_spec, user, job->job_spec.folder.path);
    return g_steal_pointer(&job);
}

bool ns_job_take_tables(NsJob *job, GBytes *table, GBytes *unit_inputs, GError **error)
{
    NsStepSpec *spec = &job->step_spec;
    job->table = g_bytes_ref(table);
    job->unit_inputs = g_bytes_ref(unit_inputs);
    spec->unit_inputs = ns_bytes_of(unit_inputs);
    if (spec->unit_inputs.size != spec->units * spec->unit_width * NS_BUNDLE_SIZE)
        return ns_fail(error, NS_ERROR_USAGE, "the units' inputs do not match the step");
    job->units = ns_units_new(spec, table, error);
    if (!job->units || !spec->cost_column)
        return job->units != NULL;
    NsBytes values = ns_bytes_of(table);
    spec->costs = job->costs =
        ns_costs_read(spec, (NsTexts){ (const char *)values.data, values.size }, error);
    return job->costs != NULL;
}

NsJob *ns_job_ref(NsJob *job)
{
    return g_atomic_rc_box_acquire(job);
}

static void clear_job(void *data)
{
    NsJob *job = data;
    g_clear_pointer(&job->units, ns_units_free);
    g_clear_pointer(&job->table, g_bytes_unref);
    g_clear_pointer(&job->unit_inputs, g_bytes_unref);
    g_bytes_unref(job->job_bytes);
    g_bytes_unref(job->step_bytes);
    g_free(job->costs);
    g_free(job->user);
}

void ns_job_unref(NsJob *job)
{
    g_atomic_rc_box_release_full(job, clear_job);
}

NsJob *ns_job_load(NsDatabase *reader, uint64_t id, bool with_table, GError **error)
{
    g_autoptr(NsRows) rows = ns_database_query(
        reader,
        "SELECT uid, user, jobs.spec, commands.spec, iif(?2, unit_values, NULL), iif(?2, unit_inputs, NULL)"
        " FROM jobs JOIN commands ON job = id WHERE id = ?1",
        NS_VALUES(NS_INT(id), NS_INT(with_table)));
    if (!ns_rows_next(rows)) {
        if (ns_database_check(reader, error))
            ns_fail(error, NS_ERROR_USAGE, "there is no job %" PRIu64, id);
        return NULL;
    }
    uid_t uid = (uid_t)ns_rows_int(rows);
    const char *user = ns_rows_text(rows);
    NsBytes job_spec = ns_rows_blob(rows);
    NsBytes step_spec = ns_rows_blob(rows);
    g_autoptr(GBytes) table = ns_rows_copy_blob(rows);
    g_autoptr(GBytes) unit_inputs = ns_rows_copy_blob(rows);
    g_autoptr(NsJob) job = ns_job_new(uid, user, job_spec, step_spec, error);
    if (!job || (with_table && !ns_job_take_tables(job, table, unit_inputs, error))) {
        g_prefix_error(error, "job %" PRIu64 " in the database: ", id);
        return NULL;
    }
    job->id = id;

    return g_steal_pointer(&job);
}

NsStanding ns_job_load_standing(NsDatabase *reader, uint64_t id)
{
    NsStanding at = { NS_STATE_CANCELLED, .started = NAN, .finished = NAN };
    uint64_t *const counts[] = { &at.units,        &at.done,         &at.failed,        &at.steps.all,
                                 &at.steps.done,   &at.steps.failed, &at.steps.blocked, &at.steps.reused,
                                 &at.steps.remade, &at.foiled_by,    &at.kept_files,    &at.kept_bytes };
    g_autoptr(NsRows) rows = ns_database_query(
        reader,
        "SELECT state, started, finished, units, done, failed, steps, steps_done, steps_failed, blocked,"
        " reused, remade, foiled_by, kept_files, kept_bytes FROM standings WHERE job = ?",
        NS_VALUES(NS_INT(id)));
    if (!ns_rows_next(rows))
        return at;
    at.state = (NsStepState)ns_rows_int(rows);
    at.started = ns_rows_real(rows);
    at.finished = ns_rows_real(rows);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        *counts[i] = ns_rows_int(rows);
    return at;
}

static void load_spans(NsDatabase *reader, NsStepId step, NsStepRecord *record)
{
    g_autoptr(NsRows) rows =
        ns_database_query(reader, "SELECT first, end, tries, node, attempt, failed FROM spans WHERE step = ?",
                          NS_VALUES(NS_INT(step)));
    while (ns_rows_next(rows)) {
        NsSpan span;
        span.first = ns_rows_int(rows);
        span.end = ns_rows_int(rows);
        span.tries = (uint32_t)ns_rows_int(rows);
        span.node = (NsNodeId)ns_rows_int(rows);
        span.attempt = ns_rows_int(rows);
        g_array_append_val(ns_rows_int(rows) ? record->failed : record->waiting, span);
    }
}

NsShare ns_share_read(NsRows *rows)
{
    NsShare share = { .step = ns_rows_int(rows) };
    share.node = (NsNodeId)ns_rows_int(rows);
    share.subtasks = ns_rows_int(rows);
    share.units = ns_rows_int(rows);
    share.seconds = ns_rows_real(rows);
    share.startup = ns_rows_real(rows);
    share.per_unit = ns_rows_real(rows);
    share.send_time = ns_rows_real(rows);
    share.return_time = ns_rows_real(rows);
    share.sent = ns_rows_int(rows);
    share.returned = ns_rows_int(rows);
    return share;
}

static void load_shares(NsDatabase *reader, NsStepId step, GArray *shares)
{
    g_autoptr(NsRows) rows = ns_database_query(
        reader, "SELECT " NS_SHARE_COLUMNS " FROM shares WHERE step = ?", NS_VALUES(NS_INT(step)));
    while (ns_rows_next(rows)) {
        NsShare share = ns_share_read(rows);
        g_array_append_val(shares, share);
    }
}

static void clear_stored(void *data)
{
    NsStepRecord *record = &((NsStoredStep *)data)->record;
    g_array_unref(record->waiting);
    g_array_unref(record->failed);
    g_array_unref(record->attempts);
    g_array_unref(record->shares);
}

GArray *ns_job_load_steps(NsDatabase *reader, uint64_t id)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(NsStoredStep));
    g_array_set_clear_func(steps, clear_stored);
    g_autoptr(NsRows) rows = ns_database_query(
        reader, "SELECT id, place, done, failed, renewal, key, state FROM steps WHERE job = ? AND state != ?",
        NS_VALUES(NS_INT(id), NS_INT(NS_STATE_DONE)));
    while (ns_rows_next(rows)) {
        NsStoredStep step = { .id = ns_rows_int(rows) };
        step.place = (uint32_t)ns_rows_int(rows);
        step.done = ns_rows_int(rows);
        step.failed = ns_rows_int(rows);
        step.renewal = (NsRenewal)ns_rows_int(rows);
        NsBytes key = ns_rows_blob(rows);
        if (key.size == sizeof step.key)
            step.key = *ns_digests_at(key, 0);
        step.record =
            (NsStepRecord){ (NsStepState)ns_rows_int(rows), g_array_new(FALSE, FALSE, sizeof(NsSpan)),
                            g_array_new(FALSE, FALSE, sizeof(NsSpan)),
                            g_array_new(FALSE, FALSE, sizeof(NsAttempt)),
                            g_array_new(FALSE, FALSE, sizeof(NsShare)) };
        load_spans(reader, step.id, &step.record);
        load_shares(reader, step.id, step.record.shares);
        g_array_append_val(steps, step);
    }
    return steps;
}
