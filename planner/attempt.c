/* An attempt's life, and what its end means for its units. */
#include "planner/blame.h"
#include "planner/culprit.h"
#include "planner/graph/hooks.h"
#include "planner/policy.h"

static uint64_t units_of(const Attempt *attempt)
{
    return attempt->facts.span.end - attempt->facts.span.first;
}

static void enlist(Attempt *attempt)
{
    g_queue_push_tail_link(&attempt->step->attempts, &attempt->in_step);
    g_queue_push_tail_link(&attempt->node->attempts, &attempt->in_node);
    if (attempt->twin == attempt)
        attempt->step->assigned += units_of(attempt);
}

Attempt *attempt_open(Step *step, Node *node, const NsAttempt *facts, Attempt *twin)
{
    Attempt *attempt = g_new(Attempt, 1);
    *attempt = (Attempt){ *facts,
                          step,
                          node,
                          .started = facts->assigned,
                          .twin = attempt,
                          .in_step.data = attempt,
                          .in_node.data = attempt };
    g_hash_table_insert(step->planner->attempts, &attempt->facts.id, attempt);
    if (twin)
        copy_join(attempt, twin);
    step->began = MIN(step->began, facts->assigned);
    enlist(attempt);
    return attempt;
}

void attempt_move(Attempt *attempt, Whereabouts whereabouts)
{
    attempt->node->busy += (uint32_t)((whereabouts == AT_NODE) - (attempt->whereabouts == AT_NODE));
    attempt->node->returning += (uint32_t)((whereabouts == RETURNING) - (attempt->whereabouts == RETURNING));
    attempt->whereabouts = whereabouts;
    if (whereabouts != AT_NODE)
        recall_drop(attempt);
    dispatch_reconsider_node(attempt->step->planner, attempt->node);
}

void attempt_kill(Attempt *attempt)
{
    attempt->doomed = true;
    if (!attempt->expiry)
        planner_act(attempt->step->planner, &(NsAction){ NS_ACTION_KILL, .attempt = attempt->facts });
}

static void take_success(Attempt *attempt, double elapsed)
{
    attempt->step->done += units_of(attempt);
    blame_note_success(attempt);
    culprit_clear(attempt->step, attempt->facts.span.first);
    if (attempt->step->vertex)
        graph_note_success(attempt, elapsed);
    pairing_observe(pairing_get(attempt->step, attempt->node), attempt->facts.span, elapsed,
                    &attempt->traffic);
}

static NsSpan blamed_span(const Attempt *attempt)
{
    NsSpan span = attempt->facts.span;
    span.tries++;
    span.node = attempt->node->id;
    span.attempt = attempt->facts.id;
    return span;
}

/* A piece that can be split again gets one try. A lone unit gets them all, as any other subtask does. */
static void put_back_piece(Step *step, NsSpan span, uint64_t first, uint64_t end)
{
    span.first = first;
    span.end = end;
    span.tries = end - first > 1 ? step->spec->retries : 0;
    step_put_back(step, span);
}

static void give_up(Step *step, NsSpan span)
{
    ns_spans_add(&step->failed, span);
    if (++step->exhausted >= NS_HOPELESS_FAILURES && !step->done && (step_waiting(step) || step->assigned))
        step_stop(step, NS_STATE_HOPELESS);
}

static void take_failure(Attempt *attempt)
{
    Step *step = attempt->step;
    NsSpan span = blamed_span(attempt);
    if (!step->spec->once && span.tries <= step->spec->retries) {
        step_put_back(step, span);
        return;
    }
    if (!step->spec->once && ns_step_is_sized(step->spec) && units_of(attempt) > 1) {
        uint64_t middle = span.first + units_of(attempt) / 2;
        put_back_piece(step, span, span.first, middle);
        put_back_piece(step, span, middle, span.end);
        return;
    }
    (blame_earns_another_try(attempt) ? step_put_back : give_up)(step, span);
}

/* A suspect waits among the retries, though it has used no try. */
static void take_loss(Attempt *attempt)
{
    Step *step = attempt->step;
    NsSpan span = attempt->facts.span;
    Verdict verdict = culprit_judge(attempt);
    if (verdict != CULPRIT_UNLIKELY)
        span = (NsSpan){ span.first, span.end, span.tries, .attempt = attempt->facts.id };
    if (verdict != CULPRIT_FOUND) {
        step_put_back(step, span);
    } else if (ns_step_is_sized(step->spec) && units_of(attempt) > 1) {
        uint64_t middle = span.first + units_of(attempt) / 2;
        culprit_split(step, span.first, middle);
        put_back_piece(step, span, span.first, middle);
        put_back_piece(step, span, middle, span.end);
    } else {
        give_up(step, blamed_span(attempt));
    }
}

static void release_units(Attempt *attempt, NsOutcome outcome)
{
    Step *step = attempt->step;
    bool cut_short = outcome == NS_OUTCOME_LOST || outcome == NS_OUTCOME_KILLED;
    if (outcome == NS_OUTCOME_FAILED)
        take_failure(attempt);
    else if (cut_short && step->spec->once)
        ns_spans_add(&step->failed, blamed_span(attempt));
    else if (outcome == NS_OUTCOME_LOST)
        take_loss(attempt);
    else
        step_put_back(step, attempt->facts.span);
}

static void account(Attempt *attempt, NsOutcome outcome, double elapsed, bool has_twin)
{
    Step *step = attempt->step;
    if (outcome == NS_OUTCOME_FAILED)
        blame_note_failure(attempt);
    if (outcome == NS_OUTCOME_SUCCEEDED)
        take_success(attempt, elapsed);
    else if (!has_twin)
        release_units(attempt, outcome);
    if (outcome != NS_OUTCOME_SUCCEEDED && attempt->traffic.sent)
        pairing_add_traffic(pairing_get(step, attempt->node), &attempt->traffic);
    if (outcome == NS_OUTCOME_LOST)
        pairing_get(step, attempt->node)->took_on = true;
    if (outcome == NS_OUTCOME_NO_ROOM)
        blame_note_no_room(pairing_get(step, attempt->node));
    if (ns_outcome_is_refusal(outcome))
        pairing_set_refused(pairing_get(step, attempt->node), true);
}

static void report_close(const Attempt *attempt, NsOutcome outcome)
{
    planner_act(attempt->step->planner,
                &(NsAction){ NS_ACTION_CLOSE, .attempt = attempt->facts, .outcome = outcome,
                             .again = attempt->lapsed,
                             .culprit = outcome == NS_OUTCOME_LOST && culprit_judge(attempt) == CULPRIT_FOUND,
                             .stranded = attempt->stranded });
}

/* Leaves the attempt lapsed; the caller forgets it if no result can follow. */
void attempt_close(Attempt *attempt, NsOutcome outcome, double elapsed)
{
    Step *step = attempt->step;
    Node *node = attempt->node;
    report_close(attempt, outcome);
    lease_resume(attempt);
    attempt->lapsed = true;
    g_queue_unlink(&step->attempts, &attempt->in_step);
    g_queue_unlink(&node->attempts, &attempt->in_node);
    g_queue_push_tail_link(&step->lapsed, &attempt->in_step);
    g_queue_push_tail_link(&node->lapsed, &attempt->in_node);
    bool has_twin = copy_leave(attempt, outcome);
    if (!has_twin)
        step->assigned -= units_of(attempt);
    node->stalled = outcome == NS_OUTCOME_RETURNED;
    node->casualties += outcome == NS_OUTCOME_LOST && !node->connected;
    attempt_move(attempt, OUT_OF_REACH);
    account(attempt, outcome, elapsed, has_twin);
    policy_note_change(step, node);
    step_settle(step);
}

void attempt_drop(Attempt *attempt, double now)
{
    if (attempt->whereabouts == AT_NODE && !recall_is_queued(attempt))
        pairing_observe_overrun(pairing_get(attempt->step, attempt->node), attempt->facts.span,
                                now - attempt->started);
    attempt_kill(attempt);
    attempt_close(attempt, NS_OUTCOME_SURPLUS, 0);
}

static void unlink_lapsed(Attempt *attempt)
{
    g_queue_unlink(&attempt->step->lapsed, &attempt->in_step);
    g_queue_unlink(&attempt->node->lapsed, &attempt->in_node);
}

void attempt_forget(Attempt *attempt)
{
    unlink_lapsed(attempt);
    g_hash_table_remove(attempt->step->planner->attempts, &attempt->facts.id);
}

/* The set that holds all the units of a lapsed attempt, if nobody else has taken any of them on. */
static NsSpanSet *holder_of_units(const Attempt *attempt)
{
    Step *step = attempt->step;
    NsSpanSet *sets[] = { &step->fresh, &step->tried, &step->failed };
    for (size_t i = 0; step->state == NS_STATE_ACTIVE && i < G_N_ELEMENTS(sets); i++)
        if (ns_spans_hold(sets[i], attempt->facts.span.first, attempt->facts.span.end))
            return sets[i] != &step->failed || step->spec->once ? sets[i] : NULL;
    return NULL;
}

void attempt_reopen(Attempt *attempt)
{
    NsSpanSet *holder = holder_of_units(attempt);
    if (!holder || attempt->doomed)
        return;
    /* The units may have had their last start in another attempt, and this one could hand them back. */
    if (holder == &attempt->step->failed &&
        ns_spans_from(holder, attempt->facts.span.first)->attempt != attempt->facts.id)
        return;
    step_take(attempt->step, holder, attempt->facts.span);
    unlink_lapsed(attempt);
    attempt->lapsed = false;
    attempt->node->casualties -= attempt->node->casualties > 0;
    enlist(attempt);
    planner_act(attempt->step->planner,
                &(NsAction){ NS_ACTION_REOPEN, .attempt = attempt->facts, .stranded = attempt->stranded });
    dispatch_reconsider_step(attempt->step);
}

static void take_late_success(Attempt *attempt, double elapsed)
{
    NsSpanSet *holder = holder_of_units(attempt);
    if (!holder)
        return;
    report_close(attempt, NS_OUTCOME_SUCCEEDED);
    step_take(attempt->step, holder, attempt->facts.span);
    take_success(attempt, elapsed);
    step_settle(attempt->step);
}

static Attempt *find_own(const NsPlanner *planner, NsNodeId node_id, NsAttemptId id)
{
    Attempt *attempt = g_hash_table_lookup(planner->attempts, &id);
    return attempt && attempt->node->id == node_id ? attempt : NULL;
}

const NsAttempt *ns_planner_awaited(const NsPlanner *planner, NsNodeId node_id, NsAttemptId id)
{
    const Attempt *attempt = find_own(planner, node_id, id);
    return attempt && (!attempt->lapsed || holder_of_units(attempt)) ? &attempt->facts : NULL;
}

void ns_planner_attempt_returning(NsPlanner *planner, NsNodeId node_id, NsAttemptId id)
{
    Attempt *attempt = find_own(planner, node_id, id);
    if (attempt && attempt->whereabouts == AT_NODE)
        attempt_move(attempt, RETURNING);
}

void ns_planner_attempt_shelved(NsPlanner *planner, double now, NsNodeId node_id, NsAttemptId id)
{
    Attempt *attempt = find_own(planner, node_id, id);
    if (!attempt || !attempt->expiry)
        return;
    attempt->facts.incarnation = 0; /* so that the end of that one does not close it */
    if (!attempt->step->spec->once)
        lease_end_at(attempt, now + NS_SILENT_BEATS * NS_BEAT_PERIOD);
}

void ns_planner_attempt_moved(NsPlanner *planner, NsNodeId node_id, NsAttemptId id, const NsTraffic *traffic)
{
    Attempt *attempt = find_own(planner, node_id, id);
    if (attempt)
        attempt->traffic = *traffic;
}

void ns_planner_attempt_ended(NsPlanner *planner, NsNodeId node_id, NsAttemptId id, NsOutcome outcome,
                              double elapsed)
{
    Attempt *attempt = find_own(planner, node_id, id);
    if (!attempt)
        return;
    while (outcome == NS_OUTCOME_SUCCEEDED && attempt->twin != attempt)
        attempt_drop(attempt->twin, attempt->started + elapsed);
    if (!attempt->lapsed)
        attempt_close(attempt, outcome, elapsed);
    else if (outcome == NS_OUTCOME_SUCCEEDED)
        take_late_success(attempt, elapsed);
    attempt_forget(attempt);
}
