#include "daemon/jobs.h"

#include "daemon/collector.h"
#include "daemon/session.h"
#include "daemon/watches.h"

#include <math.h>

typedef struct {
    NsHead *head;
    NsJob *job;
    GHashTable *nodes; /* that it has been sent to */
    bool changed;
} Live;

struct NsJobs {
    GHashTable *by_id, *by_step; /* Live */
    GPtrArray *changed;
    uint64_t last_job;
    NsStepId last_step;
};

static void add_live(NsHead *head, NsJob *job)
{
    Live *live = g_new(Live, 1);
    *live = (Live){ head, ns_job_ref(job), g_hash_table_new(NULL, NULL), false };
    g_hash_table_insert(head->jobs->by_id, &job->id, live);
    g_hash_table_insert(head->jobs->by_step, &job->step, live);
}

static void forget_at_node(void *node, void *unused, void *data)
{
    const Live *live = data;
    NsSession *session = ns_members_get(live->head, GPOINTER_TO_UINT(node))->session;
    if (session)
        ns_session_forget_step(session, live->job->step);
}

static void remove_live(Live *live)
{
    NsHead *head = live->head;
    g_hash_table_foreach(live->nodes, forget_at_node, live);
    ns_planner_remove_step(head->planner, live->job->step);
    g_hash_table_remove(head->jobs->by_id, &live->job->id);
    g_hash_table_remove(head->jobs->by_step, &live->job->step);
    g_hash_table_unref(live->nodes);
    ns_job_unref(live->job);
    g_free(live);
}

void ns_jobs_revive(NsHead *head, NsJob *job, const NsStepRecord *record)
{
    add_live(head, job);
    ns_planner_restore_step(head->planner, ns_head_now(head), job->step, &job->step_spec, record);
}

/* Step id -> GArray of NsAttempt. If the clock has gone back, the attempts are made no younger by it, or
 * the head would wait for shorter leases than their runners keep. */
static GHashTable *load_assignments(NsHead *head, NsDatabase *reader)
{
    double shift = fmin(ns_head_now(head) - head->alive, 0);
    GHashTable *steps =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(NsRows) rows = ns_database_query(
        reader, "SELECT id, step, first, end, tries, node, incarnation, assigned FROM assignments",
        NS_NO_VALUES);
    while (ns_rows_next(rows)) {
        NsAttempt attempt = { .id = ns_rows_int(rows) };
        attempt.step = ns_rows_int(rows);
        attempt.span.first = ns_rows_int(rows);
        attempt.span.end = ns_rows_int(rows);
        attempt.span.tries = (uint32_t)ns_rows_int(rows);
        attempt.span.attempt = attempt.span.tries ? attempt.id : 0;
        attempt.node = (NsNodeId)ns_rows_int(rows);
        attempt.incarnation = ns_rows_int(rows);
        attempt.assigned = ns_rows_real(rows) + shift;
        if (!g_hash_table_contains(steps, &attempt.step))
            g_hash_table_insert(steps, g_memdup2(&attempt.step, sizeof attempt.step),
                                g_array_new(FALSE, FALSE, sizeof attempt));
        g_array_append_val(g_hash_table_lookup(steps, &attempt.step), attempt);
    }
    return steps;
}

bool ns_jobs_restore(NsHead *head, NsDatabase *reader, GError **error)
{
    head->jobs = g_new(NsJobs, 1);
    *head->jobs = (NsJobs){
        .by_id = g_hash_table_new(g_int64_hash, g_int64_equal),
        .by_step = g_hash_table_new(g_int64_hash, g_int64_equal),
        .changed = g_ptr_array_new(),
        .last_job = (uint64_t)ns_head_read_number(reader, "last job"),
        .last_step = (uint64_t)ns_head_read_number(reader, "last step"),
    };
    g_autoptr(GHashTable) assignments = load_assignments(head, reader);
    g_autoptr(NsRows) rows =
        ns_database_query(reader,
                          "SELECT job FROM steps WHERE finished IS NULL UNION "
                          "SELECT job FROM steps WHERE id IN (SELECT step FROM assignments)",
                          NS_NO_VALUES);
    while (ns_rows_next(rows)) {
        g_autoptr(NsJob) job = ns_job_load(reader, ns_rows_int(rows), true, error);
        if (!job)
            return false;
        g_autoptr(NsStepRecord) record = ns_job_load_record(reader, job);
        const GArray *attempts = g_hash_table_lookup(assignments, &job->step);
        if (attempts)
            g_array_append_vals(record->attempts, attempts->data, attempts->len);
        ns_jobs_revive(head, job, record);
    }
    return ns_database_check(reader, error);
}

void ns_jobs_submit(NsHead *head, NsJob *job, uint64_t key)
{
    job->id = ++head->jobs->last_job;
    job->step = ++head->jobs->last_step;
    ns_head_save_setting(head, "last job", NS_INT(job->id));
    ns_head_save_setting(head, "last step", NS_INT(job->step));
    ns_store_write(head->store, "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?)",
                   NS_VALUES(NS_INT(job->id), NS_INT(key), NS_INT(job->uid), NS_TEXT(job->user),
                             NS_TEXT(job->job_spec.name), NS_REAL(ns_head_now(head)),
                             NS_SHARED(job->job_bytes)));
    ns_store_write(head->store, "INSERT INTO steps (id, job) VALUES (?, ?)",
                   NS_VALUES(NS_INT(job->step), NS_INT(job->id)));
    ns_store_write(head->store, "INSERT INTO step_specs VALUES (?, ?, ?, ?)",
                   NS_VALUES(NS_INT(job->step), NS_SHARED(job->step_bytes), NS_SHARED(job->table),
                             NS_SHARED(job->unit_inputs)));
    add_live(head, job);
    ns_planner_add_step(head->planner, job->step, &job->step_spec);
}

void ns_jobs_delete(NsHead *head, const NsJob *job)
{
    NsValues step = NS_VALUES(NS_INT(job->step));
    ns_store_write(head->store, "DELETE FROM jobs WHERE id = ?", NS_VALUES(NS_INT(job->id)));
    ns_store_write(head->store, "DELETE FROM steps WHERE id = ?", step);
    ns_store_write(head->store, "DELETE FROM step_specs WHERE step = ?", step);
    ns_store_write(head->store, "DELETE FROM shares WHERE step = ?", step);
    ns_store_write(head->store, "REPLACE INTO deleted VALUES (?, ?)",
                   NS_VALUES(NS_INT(job->step), NS_INT(job->id)));
}

NsJob *ns_jobs_with_id(const NsHead *head, uint64_t id)
{
    const Live *live = g_hash_table_lookup(head->jobs->by_id, &id);
    return live ? live->job : NULL;
}

NsJob *ns_jobs_with_step(const NsHead *head, NsStepId step)
{
    const Live *live = g_hash_table_lookup(head->jobs->by_step, &step);
    return live ? live->job : NULL;
}

static Live *mark(NsHead *head, NsStepId step)
{
    Live *live = g_hash_table_lookup(head->jobs->by_step, &step);
    if (!live->changed)
        g_ptr_array_add(head->jobs->changed, live);
    live->changed = true;
    return live;
}

void ns_jobs_mark_changed(NsHead *head, NsStepId step)
{
    mark(head, step);
}

void ns_jobs_mark_assigned(NsHead *head, NsStepId step, NsNodeId node)
{
    g_hash_table_add(mark(head, step)->nodes, GUINT_TO_POINTER(node));
}

static void on_durable(void *data)
{
    Live *live = data;
    NsTally tally = ns_planner_tally(live->head->planner, live->job->step);
    ns_watches_notify(live->head->watches, live->job->id);
    if (live->changed || tally.state == NS_STATE_ACTIVE || tally.attempts)
        return;
    if (tally.state == NS_STATE_DONE)
        ns_collector_note_done(live->head, live->job->id);
    remove_live(live);
}

void ns_jobs_flush(NsHead *head)
{
    GPtrArray *changed = head->jobs->changed;
    for (guint i = 0; i < changed->len; i++) {
        Live *live = g_ptr_array_index(changed, i);
        NsTally tally = ns_planner_tally(head->planner, live->job->step);
        ns_store_write(head->store,
                       "UPDATE steps SET state = ?1, done = ?2, failed = ?3,"
                       " started = coalesce(started, iif(?4, ?5, NULL)),"
                       " finished = iif(?1 = 0, NULL, coalesce(finished, ?5)) WHERE id = ?6",
                       NS_VALUES(NS_INT(tally.state), NS_INT(tally.done), NS_INT(tally.failed),
                                 NS_INT(g_hash_table_size(live->nodes)), NS_REAL(ns_head_now(head)),
                                 NS_INT(live->job->step)));
        live->changed = false;
        ns_store_after(head->store, on_durable, live);
    }
    g_ptr_array_set_size(changed, 0);
}
