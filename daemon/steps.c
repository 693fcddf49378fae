/* The steps of live jobs, and their rows. */
#include "daemon/flow/flow.h"
#include "daemon/live.h"
#include "daemon/session.h"

#include <math.h>

#define STEP_IDS 1024

NsStep *ns_jobs_step(const NsHead *head, NsStepId step_id)
{
    return g_hash_table_lookup(head->jobs->by_step, &step_id);
}

const NsJob *ns_jobs_with_step(const NsHead *head, NsStepId step_id)
{
    const NsStep *step = ns_jobs_step(head, step_id);
    return step ? step->job : NULL;
}

bool ns_step_may_start_unstored(const NsStep *step)
{
    return step->spec.sandbox && !step->spec.once && !step->stored && step->live->stored;
}

NsStepState step_state(const NsStep *step)
{
    return ns_planner_tally(step->live->head->planner, step->id).state;
}

static NsStep *add(NsLive *live, NsStepId id, uint32_t place, bool again)
{
    NsStep *step = g_new(NsStep, 1);
    *step =
        (NsStep){ id, live, live->job, place, .nodes = g_hash_table_new(NULL, NULL), .in_job.data = step };
    if (place || *live->job->job_spec.workflow) {
        ns_flow_describe_step(live->flow, step, again);
    } else {
        step->spec = live->job->step_spec;
        step->bytes = g_bytes_ref(live->job->step_bytes);
    }
    g_queue_push_tail_link(&live->steps, &step->in_job);
    g_hash_table_insert(live->head->jobs->by_step, &step->id, step);
    return step;
}

static void defer_if_due(const NsStep *step)
{
    const NsLive *live = step->live;
    if (live->restored > 0 && ns_step_has_lease(&step->spec))
        ns_planner_defer_step(live->head->planner, step->id, live->restored, live->age);
}

void ns_jobs_defer(NsHead *head, uint64_t id, double restored, double age)
{
    NsLive *live = g_hash_table_lookup(head->jobs->by_id, &id);
    live->restored = restored;
    live->age = age;
    for (const GList *each = live->steps.head; each; each = each->next)
        defer_if_due(each->data);
}

NsStep *step_start(NsLive *live, uint32_t place, bool again)
{
    NsStep *step = add(live, ++live->head->jobs->last_step, place, again);
    ns_planner_add_step(live->head->planner, step->id, &step->spec);
    defer_if_due(step);
    step_mark(step);
    return step;
}

NsStep *step_restore(NsLive *live, const NsStoredStep *stored)
{
    NsStep *step =
        add(live, stored->id, stored->place, live->flow && ns_flow_has_run(live->flow, stored->place));
    step->stored = true;
    step->key = stored->key;
    step->renewal = stored->renewal;
    step->done = stored->done;
    step->failed = stored->renewal == NS_RENEW_ALL ? 0 : stored->failed;
    ns_planner_restore_step(live->head->planner, ns_head_now(live->head), step->id, &step->spec,
                            &stored->record);
    return step;
}

void step_renew(NsStep *step)
{
    ns_planner_retry_step(step->live->head->planner, step->id, step->renewal == NS_RENEW_ALL);
    step->renewal = NS_RENEW_NOTHING;
    step_mark(step);
}

static void forget_at_node(void *node, void *unused, void *data)
{
    const NsStep *step = data;
    NsSession *session = ns_members_get(step->live->head, GPOINTER_TO_UINT(node))->session;
    if (session)
        ns_session_forget_step(session, step->id);
}

void step_remove(NsStep *step)
{
    NsHead *head = step->live->head;
    g_hash_table_foreach(step->nodes, forget_at_node, step);
    ns_planner_remove_step(head->planner, step->id);
    g_hash_table_remove(head->jobs->by_step, &step->id);
    g_queue_unlink(&step->live->steps, &step->in_job);
    g_hash_table_unref(step->nodes);
    g_clear_pointer(&step->made, g_ptr_array_unref);
    g_bytes_unref(step->bytes);
    g_free(step);
}

void step_mark(NsStep *step)
{
    if (!step->changed)
        g_ptr_array_add(step->live->head->jobs->changed_steps, step);
    step->changed = true;
    live_mark(step->live);
}

void ns_jobs_mark_changed(NsHead *head, NsStepId step_id)
{
    step_mark(ns_jobs_step(head, step_id));
}

void ns_jobs_mark_assigned(NsHead *head, NsStepId step_id, NsNodeId node)
{
    NsStep *step = ns_jobs_step(head, step_id);
    step->live->standing.started = fmin(step->live->standing.started, ns_head_now(head));
    g_hash_table_add(step->nodes, GUINT_TO_POINTER(node));
    step_mark(step);
}

void ns_jobs_mark_state(NsHead *head, NsStepId step_id)
{
    NsStep *step = ns_jobs_step(head, step_id);
    step_mark(step);
    if (step->live->flow)
        ns_flow_step_changed(step->live->flow, step);
}

static NsValue key_of(const NsStep *step)
{
    return ns_digest_equal(&step->key, &(NsDigest){ { 0 } }) ? NS_NULL : NS_BLOB(ns_digest_bytes(&step->key));
}

static void insert(NsStore *store, const NsStep *step, NsStepId id, const NsTally *tally)
{
    ns_store_write(store, "INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   NS_VALUES(NS_INT(id), NS_INT(step->job->id), NS_INT(step->place),
                             step->name ? NS_TEXT(step->name) : NS_NULL,
                             step->spec.kind == NS_STEP_RANGE ? NS_INT(step->spec.origin) : NS_NULL,
                             NS_INT(tally->state), NS_INT(tally->done), NS_INT(tally->failed),
                             NS_INT(step->renewal), key_of(step)));
}

NsStepId step_store_reused(NsLive *live, const NsStep *step)
{
    NsStepId id = ++live->head->jobs->last_step;
    insert(live->head->store, step, id, &(NsTally){ NS_STATE_DONE, .done = step->spec.units });
    live->standing.done += step->spec.units;
    live->standing.steps.reused++;
    live_mark(live);
    return id;
}

static void on_durable(void *data)
{
    NsStep *step = data;
    if (!step->changed)
        step_remove(step);
}

static void flush(NsStep *step)
{
    NsHead *head = step->live->head;
    NsTally tally = ns_planner_tally(head->planner, step->id);
    if (!step->stored)
        insert(head->store, step, step->id, &tally);
    else
        ns_store_write(head->store,
                       "UPDATE steps SET state = ?, done = ?, failed = ?, renewal = ?, key = ? WHERE id = ?",
                       NS_VALUES(NS_INT(tally.state), NS_INT(tally.done), NS_INT(tally.failed),
                                 NS_INT(step->renewal), key_of(step), NS_INT(step->id)));
    uint64_t failed = step->renewal == NS_RENEW_ALL ? 0 : tally.failed;
    step->live->standing.done += tally.done - step->done;
    step->live->standing.failed += failed - step->failed;
    step->done = tally.done;
    step->failed = failed;
    step->stored = true;
    step->changed = false;
    if (!step->live->flow)
        step->live->standing.state = tally.state;
    if (tally.state == NS_STATE_DONE && !tally.attempts)
        ns_store_after(head->store, on_durable, step);
}

void steps_flush(NsHead *head)
{
    NsJobs *jobs = head->jobs;
    for (guint i = 0; i < jobs->changed_steps->len; i++)
        flush(g_ptr_array_index(jobs->changed_steps, i));
    g_ptr_array_set_size(jobs->changed_steps, 0);
    /* Ids are set aside in blocks, which spares most commits a page. */
    if (jobs->last_step > jobs->saved_step)
        ns_head_save_setting(head, "last step", NS_INT(jobs->saved_step = jobs->last_step + STEP_IDS));
}
