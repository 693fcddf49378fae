#include "daemon/ledger.h"

#include "daemon/session.h"
#include "daemon/uploads.h"

struct NsLedger {
    GHashTable *rows; /* NsAction: the latest change to each span and share */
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
        ns_store_write(store, "REPLACE INTO shares VALUES (?, ?, ?, ?, ?, ?, ?)",
                       NS_VALUES(NS_INT(share->step), NS_INT(share->node), NS_INT(share->subtasks),
                                 NS_INT(share->units), NS_REAL(share->seconds), NS_REAL(share->startup),
                                 NS_REAL(share->per_unit)));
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
    ns_jobs_flush(head);
}

static void assign(NsHead *head, const NsAttempt *attempt, double patience)
{
    ns_store_write(head->store, "INSERT INTO assignments VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                   NS_VALUES(NS_INT(attempt->id), NS_INT(attempt->step), NS_INT(attempt->span.first),
                             NS_INT(attempt->span.end), NS_INT(attempt->span.tries), NS_INT(attempt->node),
                             NS_INT(attempt->incarnation), NS_REAL(attempt->assigned)));
    ns_jobs_mark_assigned(head, attempt->step, attempt->node);
    ns_session_assign(ns_members_get(head, attempt->node)->session, ns_jobs_with_step(head, attempt->step),
                      attempt, patience);
}

static NsValue printed_value(const NsPrinted *printed)
{
    return printed->spooled ? NS_NULL : NS_BLOB(printed->data);
}

static void close_attempt(NsHead *head, const NsAction *action, const NsResult *result)
{
    static const NsResult lost = { .message = "its node was lost" };
    const NsAttempt *attempt = &action->attempt;
    if (!result || result->attempt != attempt->id)
        result = &lost;
    ns_jobs_mark_changed(head, attempt->step);
    ns_uploads_forget(head, attempt->id);
    ns_store_write(head->store,
                   action->again ? "DELETE FROM attempts WHERE id = ?"
                                 : "DELETE FROM assignments WHERE id = ?",
                   NS_VALUES(NS_INT(attempt->id)));
    if (action->outcome == NS_OUTCOME_RETURNED)
        return;
    const NsPrinted *printed = result->printed;
    ns_store_write(head->store, "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   NS_VALUES(NS_INT(attempt->id), NS_INT(attempt->step), NS_INT(attempt->span.first),
                             NS_INT(attempt->span.end), NS_INT(attempt->node), NS_INT(action->outcome),
                             NS_INT(result->status), NS_REAL(ns_head_now(head)), NS_REAL(result->elapsed),
                             NS_TEXT(result->message), NS_INT(printed[NS_STDOUT].size),
                             NS_INT(printed[NS_STDERR].size), printed_value(&printed[NS_STDOUT]),
                             printed_value(&printed[NS_STDERR])));
}

void ns_ledger_apply(NsHead *head, const NsResult *result)
{
    for (NsAction action; ns_planner_next_action(head->planner, &action);) {
        switch (action.type) {
        case NS_ACTION_ASSIGN:
            assign(head, &action.attempt, action.patience);
            break;
        case NS_ACTION_KILL:
            ns_session_send(ns_members_get(head, action.attempt.node)->session,
                            &(NsMessage){ NS_MSG_KILL, .id = action.attempt.id });
            break;
        case NS_ACTION_CLOSE:
            close_attempt(head, &action, result);
            break;
        case NS_ACTION_SPAN:
        case NS_ACTION_SHARE:
            defer_row(head, &action);
            break;
        case NS_ACTION_STEP:
            ns_jobs_mark_changed(head, action.step);
            break;
        case NS_ACTION_NODE:
        case NS_ACTION_AMEND:
            ns_members_save_event(head, action.node.id, &action.node.uptime, action.type == NS_ACTION_AMEND);
            break;
        }
    }
}
