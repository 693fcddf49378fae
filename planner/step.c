/* A step's life: added or restored, stopped, retried, ended. */
#include "planner/graph/hooks.h"
#include "planner/heuristics/agenda.h"
#include "planner/policy.h"

#include <math.h>

/* A heuristic cannot cut a range, so that is left to auto. */
void step_set_policy(Step *step, NsPolicyId policy)
{
    g_assert(policy < NS_POLICIES);
    bool heuristic = ns_policies[policy].heuristic;
    bool applies = !heuristic || !ns_step_is_sized(step->spec);
    step->policy = applies ? policy_find(ns_policies[policy].name) : NULL;
    step->heuristic = heuristic && applies ? policy : NS_POLICY_AUTO;
}

uint64_t step_waiting(const Step *step)
{
    return step->fresh.units + step->tried.units;
}

double step_cost(const Step *step, NsSpan span)
{
    return step->spec->costs ? step->spec->costs[span.first] : (double)(span.end - span.first);
}

/* Retries are few, and go out first. */
double step_waiting_cost(const Step *step)
{
    return step->ranking ? ns_ranking_total(step->ranking) : (double)step_waiting(step);
}

static void report_span(NsSpanSet *set, const NsSpan *span, bool present)
{
    Step *step = set->owner;
    planner_act(step->planner,
                &(NsAction){ NS_ACTION_SPAN, .span = { step->id, *span, set == &step->failed, present } });
}

static void start_reporting(Step *step)
{
    step->fresh.observer = step->tried.observer = step->failed.observer = report_span;
}

static Step *step_new(NsPlanner *planner, NsStepId id, const NsStepSpec *spec)
{
    Step *step = g_new(Step, 1);
    *step = (Step){ .id = id, .spec = spec, .planner = planner, .shortest = INFINITY, .began = INFINITY };
    estimate_begin(step);
    if (spec->costs)
        step->ranking = ns_ranking_new(spec->costs, (uint32_t)spec->units);
    step_set_policy(step, ns_policy_find(spec->policy));
    step->has_unit_paths = spec->unit_width > 0;
    NS_FOR_EACH_TEXT (pattern, spec->outputs)
        step->has_unit_paths |= ns_command_path_has_unit(spec, pattern);
    step->pairings = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)pairing_free);
    ns_spans_init(&step->fresh, step);
    ns_spans_init(&step->tried, step);
    ns_spans_init(&step->failed, step);
    g_hash_table_insert(planner->steps, &step->id, step);
    dispatch_wake_congested(planner);
    return step;
}

void step_free(Step *step)
{
    policy_forget(step);
    g_clear_pointer(&step->agenda, agenda_free);
    g_hash_table_unref(step->pairings);
    g_clear_pointer(&step->losses, g_hash_table_unref);
    g_clear_pointer(&step->ranking, ns_ranking_free);
    ns_spans_clear(&step->fresh);
    ns_spans_clear(&step->tried);
    ns_spans_clear(&step->failed);
    g_free(step);
}

void step_take(Step *step, NsSpanSet *set, NsSpan span)
{
    ns_spans_remove(set, span.first, span.end);
    if (step->ranking && set == &step->fresh)
        ns_ranking_count(step->ranking, span.first, span.end, -1);
}

void step_put_back(Step *step, NsSpan span)
{
    if (step->ranking && !span.attempt)
        ns_ranking_count(step->ranking, span.first, span.end, +1);
    if (span.attempt || !policy_is_in_round(step))
        dispatch_wake_parked(step->planner);
    if (step->agenda && !span.attempt)
        step->agenda->upset = true;
    ns_spans_add(span.attempt ? &step->tried : &step->fresh, span);
}

static void set_state(Step *step, NsStepState state)
{
    step->state = state;
    if (step->agenda)
        agenda_abandon(step->agenda);

    if (state != NS_STATE_ACTIVE && step->observed_cost > 0)
        estimate_conclude(step);
    planner_act(step->planner, &(NsAction){ NS_ACTION_STEP, .step = step->id });
}

void step_settle(Step *step)
{
    if (step->state == NS_STATE_ACTIVE && !step_waiting(step) && !step->assigned)
        set_state(step, step->failed.units ? NS_STATE_FAILED : NS_STATE_DONE);
    dispatch_reconsider_step(step);
}

void step_stop(Step *step, NsStepState state)
{
    if (step->state != NS_STATE_ACTIVE)
        return;
    set_state(step, state);
    /* The newest first, so that none that is queued takes the slot of one that is killed. */
    for (GList *each = step->attempts.tail; each; each = each->prev)
        attempt_kill(each->data);
    dispatch_reconsider_step(step);
}

void ns_planner_add_step(NsPlanner *planner, NsStepId id, const NsStepSpec *spec)
{
    Step *step = step_new(planner, id, spec);
    start_reporting(step);
    step_put_back(step, (NsSpan){ .end = spec->units });
    step_settle(step);
}

void ns_planner_restore_step(NsPlanner *planner, double now, NsStepId id, const NsStepSpec *spec,
                             const NsStepRecord *record)
{
    Step *step = step_new(planner, id, spec);
    step->state = record->state;
    for (guint i = 0; i < record->waiting->len; i++)
        step_put_back(step, g_array_index(record->waiting, NsSpan, i));
    for (guint i = 0; i < record->failed->len; i++)
        ns_spans_add(&step->failed, g_array_index(record->failed, NsSpan, i));
    step->exhausted = record->failed->len;
    start_reporting(step);
    g_autoptr(GHashTable) by_unit = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < record->attempts->len; i++) {
        const NsAttempt *facts = &g_array_index(record->attempts, NsAttempt, i);
        Attempt *attempt = attempt_open(step, planner_node(planner, facts->node), facts,
                                        g_hash_table_lookup(by_unit, &facts->span.first));
        g_hash_table_insert(by_unit, &attempt->facts.span.first, attempt);
        attempt->doomed = step->state != NS_STATE_ACTIVE;
        lease_run_down(attempt, now, false);
    }
    for (guint i = 0; i < record->shares->len; i++) {
        const NsShare *share = &g_array_index(record->shares, NsShare, i);
        pairing_get(step, planner_node(planner, share->node))->share = *share;
    }
    step->done = spec->units - step_waiting(step) - step->assigned - step->failed.units;
    step_settle(step);
}

void ns_planner_cancel_step(NsPlanner *planner, NsStepId id)
{
    step_stop(planner_step(planner, id), NS_STATE_CANCELLED);
}

static void renew_tries(Step *step, NsSpanSet *set)
{
    for (const NsSpan *lowest; (lowest = ns_spans_from(set, 0));) {
        NsSpan span = { .first = lowest->first, .end = lowest->end };
        ns_spans_remove(set, span.first, span.end);
        step_put_back(step, span);
    }
}

static void forget_refusal(void *node, void *pairing, void *unused)
{
    pairing_set_refused(pairing, false);
}

void ns_planner_retry_step(NsPlanner *planner, NsStepId id, bool failed_too)
{
    Step *step = planner_step(planner, id);
    renew_tries(step, &step->tried);
    if (failed_too)
        renew_tries(step, &step->failed);
    g_hash_table_foreach(step->pairings, forget_refusal, NULL);
    g_clear_pointer(&step->losses, g_hash_table_unref);
    step->exhausted = 0;
    set_state(step, NS_STATE_ACTIVE);
    dispatch_wake_parked(planner);
    step_settle(step);
}

void ns_planner_remove_step(NsPlanner *planner, NsStepId id)
{
    Step *step = planner_step(planner, id);
    if (step->vertex)
        graph_detach(step);
    g_assert(!step->attempts.length && !step->ready);
    while (step->lapsed.head)
        attempt_forget(step->lapsed.head->data);
    g_hash_table_remove(planner->doubtful, step);
    g_hash_table_remove(planner->steps, &id);
}
