#include "daemon/collector.h"
#include "daemon/flow/flow.h"
#include "daemon/live.h"
#include "daemon/watches.h"

#include <math.h>

/* Seconds between two calls to those who follow a workflow. They look by themselves too. */
#define QUIET 0.02

static NsLive *find(const NsHead *head, uint64_t id)
{
    return g_hash_table_lookup(head->jobs->by_id, &id);
}

NsJob *ns_jobs_with_id(const NsHead *head, uint64_t id)
{
    const NsLive *live = find(head, id);
    return live ? live->job : NULL;
}

void live_mark(NsLive *live)
{
    if (!live->changed)
        g_ptr_array_add(live->head->jobs->changed, live);
    live->changed = true;
}

/* Goes on with an active job, unless it has another to wait for. */
static void proceed(NsLive *live)
{
    NsStep *step = g_queue_peek_head(&live->steps);
    if (live->standing.state != NS_STATE_ACTIVE || live->awaited->len)
        return;
    if (live->flow)
        ns_flow_proceed(live->flow);
    else if (!step)
        step_start(live, 0, false);
    else if (step->renewal)
        step_renew(step);
}

static void foil(NsLive *live, uint64_t by)
{
    if (live->standing.state != NS_STATE_ACTIVE)
        return;
    live->standing.state = NS_STATE_FAILED;
    live->standing.foiled_by = by;
    live_mark(live);
}

static bool is_current(const NsHead *head, const NsJobRecord *record)
{
    for (guint i = 0; i < record->after->len; i++)
        if (g_array_index(record->after, NsStepState, i) == NS_STATE_ACTIVE &&
            !find(head, ns_numbers_at(record->job->job_spec.after, i)))
            return false;
    return true;
}

static void await_others(NsLive *live, const GArray *states)
{
    for (guint i = 0; i < states->len; i++) {
        uint64_t id = ns_numbers_at(live->job->job_spec.after, i);
        NsLive *other = find(live->head, id);
        if (g_array_index(states, NsStepState, i) == NS_STATE_DONE)
            continue;
        g_array_append_val(live->awaited, id);
        if (other)
            g_array_append_val(other->followers, live->job->id);
        else
            foil(live, id);
    }
}

static NsLive *add_live(NsHead *head, NsJobRecord *record)
{
    NsLive *live = g_new(NsLive, 1);
    *live = (NsLive){ head,
                      ns_job_ref(record->job),
                      g_steal_pointer(&record->flow),
                      record->standing,
                      .awaited = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                      .followers = g_array_new(FALSE, FALSE, sizeof(uint64_t)) };
    g_hash_table_insert(head->jobs->by_id, &live->job->id, live);
    if (live->flow)
        ns_flow_enliven(live->flow, live);
    for (guint i = 0; i < record->steps->len; i++) {
        NsStep *step = step_restore(live, &g_array_index(record->steps, NsStoredStep, i));
        if (live->flow)
            ns_flow_take_step(live->flow, step);
    }
    return live;
}

static void remove_live(NsLive *live)
{
    while (live->steps.head)
        step_remove(live->steps.head->data);
    g_hash_table_remove(live->head->jobs->by_id, &live->job->id);
    g_clear_pointer(&live->flow, ns_flow_free);
    g_array_unref(live->awaited);
    g_array_unref(live->followers);
    ns_job_unref(live->job);
    g_free(live);
}

bool ns_jobs_revive(NsHead *head, NsJobRecord *record)
{
    if (!is_current(head, record))
        return false;
    NsLive *live = add_live(head, record);
    live->standing.state = NS_STATE_ACTIVE;
    live->standing.foiled_by = 0;
    await_others(live, record->after);
    live_mark(live);
    return true;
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

static bool restore(NsHead *head, NsDatabase *reader, uint64_t id, GHashTable *assignments, GError **error)
{
    g_autoptr(NsJob) job = ns_job_load(reader, id, true, error);
    g_autoptr(NsJobRecord) record = job ? ns_job_record_load(reader, job, error) : NULL;
    if (!record)
        return false;
    for (guint i = 0; i < record->steps->len; i++) {
        const NsStoredStep *step = &g_array_index(record->steps, NsStoredStep, i);
        const GArray *attempts = g_hash_table_lookup(assignments, &step->id);
        if (attempts)
            g_array_append_vals(step->record.attempts, attempts->data, attempts->len);
    }
    NsLive *live = add_live(head, record);
    if (live->flow)
        ns_flow_find_saved(live->flow);
    await_others(live, record->after);
    proceed(live);
    return true;
}

bool ns_jobs_restore(NsHead *head, NsDatabase *reader, GError **error)
{
    head->jobs = g_new(NsJobs, 1);
    *head->jobs = (NsJobs){
        .by_id = g_hash_table_new(g_int64_hash, g_int64_equal),
        .by_step = g_hash_table_new(g_int64_hash, g_int64_equal),
        .changed = g_ptr_array_new(),
        .changed_steps = g_ptr_array_new(),
        .last_job = (uint64_t)ns_head_read_number(reader, "last job"),
        .last_step = (uint64_t)ns_head_read_number(reader, "last step"),
        .stocks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        .watchers = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_queue_free),
    };
    g_autoptr(GHashTable) assignments = load_assignments(head, reader);
    g_autoptr(NsRows) rows =
        ns_database_query(reader,
                          "SELECT job FROM standings WHERE finished IS NULL UNION "
                          "SELECT job FROM steps WHERE id IN (SELECT step FROM assignments) ORDER BY 1",
                          NS_NO_VALUES);
    while (ns_rows_next(rows))
        if (!restore(head, reader, ns_rows_int(rows), assignments, error))
            return false;
    /* Their steps are in the planner, and must not run until their graphs have them. */
    while (ns_flows_advance(head)) {
    }
    return ns_database_check(reader, error);
}

bool ns_jobs_submit(NsHead *head, NsJobRecord *record, uint64_t key)
{
    NsJob *job = record->job;
    if (!is_current(head, record))
        return false;
    job->id = ++head->jobs->last_job;
    ns_head_save_setting(head, "last job", NS_INT(job->id));
    ns_store_write(head->store, "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?)",
                   NS_VALUES(NS_INT(job->id), NS_INT(key), NS_INT(job->uid), NS_TEXT(job->user),
                             NS_TEXT(job->job_spec.name), NS_REAL(ns_head_now(head)),
                             NS_SHARED(job->job_bytes)));
    ns_store_write(head->store, "INSERT INTO standings (job) VALUES (?)", NS_VALUES(NS_INT(job->id)));
    ns_store_write(head->store, "INSERT INTO commands VALUES (?, ?, ?, ?)",
                   NS_VALUES(NS_INT(job->id), NS_SHARED(job->step_bytes), NS_SHARED(job->table),
                             NS_SHARED(job->unit_inputs)));
    NsLive *live = add_live(head, record);
    if (live->flow)
        ns_flow_store(live->flow);
    await_others(live, record->after);
    live_mark(live);
    proceed(live);
    return true;
}

void ns_jobs_cancel(NsHead *head, uint64_t id)
{
    NsLive *live = find(head, id);
    if (!live || (live->flow && !ns_flow_cancel(live->flow)))
        return;
    for (const GList *each = live->steps.head; each; each = each->next)
        ns_planner_cancel_step(head->planner, ((const NsStep *)each->data)->id);
    if (live->standing.state == NS_STATE_ACTIVE)
        live->standing.state = NS_STATE_CANCELLED;
    live_mark(live);
}

bool ns_jobs_retry(NsHead *head, uint64_t id, NsRenewal renewal)
{
    NsLive *live = find(head, id);
    if (!live || live->awaited->len)
        return live && live->standing.state == NS_STATE_ACTIVE;
    if (live->standing.state == NS_STATE_DONE)
        return true;
    for (const GList *each = live->steps.head; each; each = each->next) {
        NsStep *step = each->data;
        if (step_state(step) == NS_STATE_DONE)
            continue;
        step->renewal = renewal;
        step_mark(step);
        if (step_state(step) == NS_STATE_ACTIVE)
            step_renew(step);
    }
    live->standing.state = NS_STATE_ACTIVE;
    live_mark(live);
    proceed(live);
    return true;
}

void ns_jobs_delete(NsHead *head, const NsJob *job)
{
    NsValues id = NS_VALUES(NS_INT(job->id));
    ns_store_write(head->store, "REPLACE INTO deleted SELECT job, home FROM standings WHERE job = ?", id);
    ns_store_write(head->store, "DELETE FROM jobs WHERE id = ?", id);
    ns_store_write(head->store, "DELETE FROM standings WHERE job = ?", id);
    ns_store_write(head->store, "DELETE FROM commands WHERE job = ?", id);
    ns_store_write(head->store, "DELETE FROM parts WHERE job = ?", id);
}

static void add_outlook(NsOutlook *sum, NsOutlook one)
{
    if (one.stranded && (!sum->stranded || one.released < sum->released))
        sum->released = one.released;
    sum->running += one.running;
    sum->copies += one.copies;
    sum->returning += one.returning;
    sum->stranded += one.stranded;
}

bool ns_jobs_outlook(const NsHead *head, uint64_t id, NsJobOutlook *whole)
{
    const NsLive *live = find(head, id);
    double now = ns_head_now(head);
    *whole = (NsJobOutlook){ .outlook.remaining = NAN };
    if (!live || live->standing.state != NS_STATE_ACTIVE)
        return false;
    whole->awaited = live->awaited->len ? g_array_index(live->awaited, uint64_t, 0) : 0;
    for (const GList *each = live->steps.head; each; each = each->next) {
        const NsStep *step = each->data;
        NsTally tally = ns_planner_tally(head->planner, step->id);
        if (tally.state == NS_STATE_ACTIVE && !whole->step)
            whole->outlook = ns_planner_outlook(head->planner, now, whole->step = step->id);
        else if (tally.state == NS_STATE_ACTIVE && tally.attempts)
            add_outlook(&whole->outlook, ns_planner_outlook(head->planner, now, step->id));
    }
    if (*live->job->job_spec.workflow && live->standing.steps.done + 1 < live->standing.steps.all)
        whole->outlook.remaining = NAN;
    return true;
}

static void tell_followers(NsLive *live)
{
    for (guint i = 0; i < live->followers->len; i++) {
        NsLive *follower = find(live->head, g_array_index(live->followers, uint64_t, i));
        for (guint at = follower ? follower->awaited->len : 0; at-- > 0;) {
            if (g_array_index(follower->awaited, uint64_t, at) != live->job->id)
                continue;
            if (live->standing.state != NS_STATE_DONE) {
                foil(follower, live->job->id);
                break;
            }
            g_array_remove_index(follower->awaited, at);
            proceed(follower);
        }
    }
    g_array_set_size(live->followers, 0);
}

static void on_durable(void *data)
{
    NsLive *live = data;
    double now = ns_head_now(live->head);
    if (!*live->job->job_spec.workflow || live->standing.state != NS_STATE_ACTIVE ||
        now > live->announced + QUIET) {
        ns_watches_notify(live->head->watches, live->job->id);
        live->announced = now;
    }
    if (live->changed || live->standing.state == NS_STATE_ACTIVE)
        return;
    tell_followers(live);
    for (const GList *each = live->steps.head; each; each = each->next)
        if (ns_planner_tally(live->head->planner, ((const NsStep *)each->data)->id).attempts)
            return;
    if (live->standing.state == NS_STATE_DONE)
        ns_collector_note_done(live->head, live->job->id);
    remove_live(live);
}

static void flush(NsLive *live)
{
    const NsStanding *at = &live->standing;
    if (live->flow)
        ns_flow_flush(live->flow);
    ns_store_write(
        live->head->store,
        "UPDATE standings SET units = ?3, done = ?4, failed = ?5, steps = ?6, steps_done = ?7,"
        " steps_failed = ?8, blocked = ?9, reused = ?10, remade = ?11, foiled_by = ?12, started = ?13,"
        " state = ?2 WHERE job = ?1",
        NS_VALUES(NS_INT(live->job->id), NS_INT(at->state), NS_INT(at->units), NS_INT(at->done),
                  NS_INT(at->failed), NS_INT(at->steps.all),
                  NS_INT(live->flow ? at->steps.done : at->state == NS_STATE_DONE),
                  NS_INT(live->flow ? at->steps.failed : at->failed && at->state != NS_STATE_ACTIVE),
                  NS_INT(at->steps.blocked), NS_INT(at->steps.reused), NS_INT(at->steps.remade),
                  NS_INT(at->foiled_by), NS_REAL(at->started)));
    /* Apart, since it touches an index. */
    if ((at->state == NS_STATE_ACTIVE) != (isnan(at->finished) != 0)) {
        live->standing.finished = at->state == NS_STATE_ACTIVE ? NAN : ns_head_now(live->head);
        ns_store_write(live->head->store, "UPDATE standings SET finished = ? WHERE job = ?",
                       NS_VALUES(NS_REAL(at->finished), NS_INT(live->job->id)));
    }
    live->changed = false;
    live->stored = true;
    ns_store_after(live->head->store, on_durable, live);
}

bool ns_jobs_flush(NsHead *head)
{
    GPtrArray *changed = head->jobs->changed;
    bool midway = true;
    steps_flush(head);
    for (guint i = 0; i < changed->len; i++) {
        NsLive *live = g_ptr_array_index(changed, i);
        flush(live);
        midway &= live->flow && live->standing.state == NS_STATE_ACTIVE;
    }

    g_ptr_array_set_size(changed, 0);
    return midway;
}
