#include "daemon/ledger.h"

#include "daemon/flow/flow.h"
#include "daemon/lessons.h"
#include "daemon/record.h"
#include "daemon/returns.h"
#include "daemon/session.h"
#include "daemon/uploads.h"
#include "daemon/usage.h"

#include "planner/graph/graph.h"

#include <math.h>

#define FIGURES_PERIOD 0.5 /* seconds */
#define ROUNDS 4           /* of planning in one turn */

struct NsLedger {
    GHashTable *rows; /* NsAction: the latest change to each span and share */
    GArray *lessons;  /* NsLesson: not written yet */
    double figures_saved;
};

static uint64_t step_of(const NsAction *action)
{
    return action->type == NS_ACTION_SPAN ? action->span.step : action->share.step;
}

static uint64_t key_of(const NsAction *action)
{
    return action->type == NS_ACTION_SPAN ? action->span.span.end : action->share.node;
}

static guint hash_row(const void *action)
{
    return (guint)(step_of(action) * 1000003 + key_of(action));
}

static gboolean is_same_row(const void *left, const void *right)
{
    return ((const NsAction *)left)->type == ((const NsAction *)right)->type &&
           step_of(left) == step_of(right) && key_of(left) == key_of(right);
}

NsLedger *ns_ledger_new(void)
{
    NsLedger *ledger = g_new(NsLedger, 1);
    ledger->rows = g_hash_table_new_full(hash_row, is_same_row, g_free, NULL);
    ledger->lessons = g_array_new(FALSE, FALSE, sizeof(NsLesson));
    ledger->figures_saved = 0;
    return ledger;
}

static void defer_row(NsHead *head, const NsAction *action)
{
    NsAction *row = g_hash_table_lookup(head->ledger->rows, action);
    if (row)
        *row = *action;
    else
        g_hash_table_add(head->ledger->rows, g_memdup2(action, sizeof *action));
    ns_jobs_mark_changed(head, step_of(action));
}

static gboolean write_row(void *key, void *value, void *store)
{
    const NsAction *action = key;
    const NsSpan *span = &action->span.span;
    const NsShare *share = &action->share;
    if (action->type == NS_ACTION_SHARE)
        ns_store_write(store, "REPLACE INTO shares VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                       NS_VALUES(NS_INT(share->step), NS_INT(share->node), NS_INT(share->subtasks),
                                 NS_INT(share->units), NS_REAL(share->seconds), NS_REAL(share->startup),
                                 NS_REAL(share->per_unit), NS_REAL(share->send_time),
                                 NS_REAL(share->return_time), NS_INT(share->sent), NS_INT(share->returned)));
    else if (action->span.present)
        ns_store_write(store, "REPLACE INTO spans VALUES (?, ?, ?, ?, ?, ?, ?)",
                       NS_VALUES(NS_INT(action->span.step), NS_INT(span->end), NS_INT(span->first),
                                 NS_INT(action->span.failed), NS_INT(span->tries), NS_INT(span->node),
                                 NS_INT(span->attempt)));
    else
        ns_store_write(store, "DELETE FROM spans WHERE step = ? AND end = ?",
                       NS_VALUES(NS_INT(action->span.step), NS_INT(span->end)));
    return TRUE;
}

void ns_ledger_flush(NsHead *head)
{
    g_hash_table_foreach_remove(head->ledger->rows, write_row, head->store);
    /* Each step of a chain waits for a commit, and nothing rests on these figures, so they wait for a later
     * one. */
    NsLedger *ledger = head->ledger;
    double now = ns_head_now(head);
    if (ns_jobs_flush(head) && now < ledger->figures_saved + FIGURES_PERIOD && !head->stopping)
        return;
    ledger->figures_saved = now;
    for (guint i = 0; i < ledger->lessons->len; i++)
        ns_lessons_save(head, &g_array_index(ledger->lessons, NsLesson, i));
    g_array_set_size(ledger->lessons, 0);
    ns_usage_flush(head);
}

static void open_attempt(NsHead *head, const NsAttempt *attempt)
{
    ns_store_write(head->store, "INSERT INTO assignments VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                   NS_VALUES(NS_INT(attempt->id), NS_INT(attempt->step), NS_INT(attempt->span.first),
                             NS_INT(attempt->span.end), NS_INT(attempt->span.tries), NS_INT(attempt->node),
                             NS_INT(attempt->incarnation), NS_REAL(attempt->assigned)));
    ns_jobs_mark_assigned(head, attempt->step, attempt->node);
}

/* An attempt that goes with its node has been lost work since it was assigned. */
static void count_stranded(NsHead *head, const NsAction *action, int sign)
{
    if (action->stranded > action->attempt.assigned)
        ns_usage_add(head, action->attempt.node, action->stranded,
                     (NsUsed){ .lost = sign * (action->stranded - action->attempt.assigned) });
}

static void count_result(NsHead *head, const NsAction *action, const NsResult *result)
{
    const NsTraffic *traffic = &result->traffic;
    NsUsed used = { .staging = traffic->setup_time + traffic->send_time + traffic->return_time };
    *(action->outcome == NS_OUTCOME_SUCCEEDED ? &used.useful : &used.lost) = result->elapsed;
    /* The result may have been held for long, while the head was away. */
    double end = action->attempt.assigned + used.staging + result->elapsed;
    ns_usage_add(head, action->attempt.node, fmin(end, ns_head_now(head)), used);
}

/* For an attempt that was closed as lost, and was not. */
static void forget_end(NsHead *head, const NsAction *action)
{
    ns_store_write(head->store, "DELETE FROM attempts WHERE id = ?", NS_VALUES(NS_INT(action->attempt.id)));
    count_stranded(head, action, -1);
}

static NsSession *session_of(const NsHead *head, const NsAttempt *attempt)
{
    return ns_members_get(head, attempt->node)->session;
}

static NsValue part_value(const NsPart *part)
{
    return part->spooled ? NS_NULL : NS_BLOB(part->data);
}

static void keep_files(NsHead *head, const NsAttempt *attempt, const NsResult *result)
{
    NsStep *step = ns_jobs_step(head, attempt->step);
    const NsPart *archive = &result->parts[NS_FILES];
    if (step->spec.wired)
        ns_flow_take_result(step, attempt, result);
    else if (archive->size)
        ns_returns_keep(head, &(NsKept){ step->job->id, attempt, CLAMP(archive->files, 1, archive->size),
                                         archive->size, part_value(archive) });
}

static void close_attempt(NsHead *head, const NsAction *action, const NsResult *result)
{
    static const NsResult lost = { .message = "its node was lost" };
    static const NsResult held = { .message = "held, because node after node has gone down while it ran" };
    const NsAttempt *attempt = &action->attempt;
    if (!result || result->attempt != attempt->id)
        result = action->culprit ? &held : &lost;
    ns_jobs_mark_changed(head, attempt->step);
    ns_uploads_forget(head, attempt->id);
    if (action->again)
        forget_end(head, action);
    else
        ns_store_write(head->store, "DELETE FROM assignments WHERE id = ?", NS_VALUES(NS_INT(attempt->id)));
    if (action->outcome == NS_OUTCOME_SUCCEEDED)
        keep_files(head, attempt, result);
    if (action->outcome == NS_OUTCOME_SURPLUS)
        ns_usage_add(head, attempt->node, ns_head_now(head),
                     (NsUsed){ .copied = ns_head_now(head) - attempt->assigned });
    if (action->outcome == NS_OUTCOME_RETURNED || action->outcome == NS_OUTCOME_SURPLUS)
        return;
    if (result == &lost)
        count_stranded(head, action, +1);
    else
        count_result(head, action, result);
    const NsPart *part = result->parts;
    ns_store_write(head->store, "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   NS_VALUES(NS_INT(attempt->id), NS_INT(attempt->step), NS_INT(attempt->span.first),
                             NS_INT(attempt->span.end), NS_INT(attempt->node), NS_INT(action->outcome),
                             NS_INT(result->status), NS_REAL(ns_head_now(head)), NS_REAL(result->elapsed),
                             NS_TEXT(result->message), NS_INT(part[NS_STDOUT].size),
                             NS_INT(part[NS_STDERR].size), part_value(&part[NS_STDOUT]),
                             part_value(&part[NS_STDERR])));
}

void ns_ledger_apply(NsHead *head, const NsResult *result)
{
    for (NsAction action; ns_planner_next_action(head->planner, &action);) {
        switch (action.type) {
        case NS_ACTION_ASSIGN:
            open_attempt(head, &action.attempt);
            ns_session_assign(session_of(head, &action.attempt), ns_jobs_step(head, action.attempt.step),
                              &action.attempt, action.patience);
            break;
        case NS_ACTION_REOPEN:
            forget_end(head, &action);
            open_attempt(head, &action.attempt);
            break;
        case NS_ACTION_KILL:
        case NS_ACTION_RECALL:
            ns_session_send(session_of(head, &action.attempt),
                            &(NsMessage){ action.type == NS_ACTION_KILL ? NS_MSG_KILL : NS_MSG_RECALL,
                                          .id = action.attempt.id });
            break;
        case NS_ACTION_CLOSE:
            close_attempt(head, &action, result);
            break;
        case NS_ACTION_SPAN:
        case NS_ACTION_SHARE:
            defer_row(head, &action);
            break;
        case NS_ACTION_LESSON:
            g_array_append_val(head->ledger->lessons, action.lesson);
            break;
        case NS_ACTION_STEP:
            ns_jobs_mark_state(head, action.step);
            break;
        case NS_ACTION_NODE:
            ns_record_add(head, action.node.id, action.node.uptime.latest,
                          isfinite(ns_members_get(head, action.node.id)->joined) ? NS_SOURCE_POOL
                                                                                 : NS_SOURCE_MACHINE);
            break;
        case NS_ACTION_AMEND:
            ns_record_amend(head, action.node.id, action.node.uptime.latest.cause);
            break;
        }
    }
}

bool ns_ledger_plan(NsHead *head, double now)
{
    bool starting = ns_flows_advance(head);
    ns_flows_answer(head); /* first, so that a step competes for the slot that its input's maker has freed */
    ns_ledger_apply(head, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        ns_planner_plan(head->planner, now);
        ns_ledger_apply(head, NULL);
        if (!ns_flows_answer(head))
            return starting || ns_planner_is_thinking(head->planner);
        ns_ledger_apply(head, NULL);
    }
    return true;
}
