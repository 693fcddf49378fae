/* Hands subtasks to nodes: first to free slots, and then, where subtasks are short, ahead of need. */
#include "planner/blame.h"
#include "planner/culprit.h"
#include "planner/graph/hooks.h"
#include "planner/heuristics/agenda.h"
#include "planner/policy.h"

#include <math.h>

#define QUEUE_TURNAROUNDS 4 /* a slot's queue holds work for this many trips to the head and back */
#define QUEUE_WORTH 0.005   /* of a subtask's time: a smaller wait between two is not worth a queue */
#define QUEUE_PER_SLOT 256
#define QUEUE_PER_NODE 16384
#define RETRIES_LOOKED_AT 16
#define ENDLESS 1e9 /* seconds of patience: the planner recalls such a subtask itself */

static int compare_loads(const void *left, const void *right, void *unused)
{
    const Node *a = left;
    const Node *b = right;
    int order = COMPARE((uint64_t)a->busy * b->slots, (uint64_t)b->busy * a->slots);
    order = order ? order : COMPARE(b->speed, a->speed);
    return order ? order : COMPARE(a->id, b->id);
}

static int compare_steps(const void *left, const void *right, void *unused)
{
    const Step *a = left;
    const Step *b = right;
    int order = COMPARE(a->attempts.length, b->attempts.length);
    return order ? order : COMPARE(a->id, b->id);
}

void dispatch_place(GSequence *sequence, GSequenceIter **at, void *item, bool belongs,
                    GCompareDataFunc compare)
{
    if (!belongs)
        g_clear_pointer(at, g_sequence_remove);
    else if (*at)
        g_sequence_sort_changed(*at, compare, NULL);
    else
        *at = g_sequence_insert_sorted(sequence, item, compare, NULL);
}

void dispatch_reconsider_node(NsPlanner *planner, Node *node)
{
    planner->changes++;
    if (!node->open && !g_hash_table_remove(planner->parked, node))
        g_hash_table_remove(planner->congested, node);
    dispatch_place(planner->open, &node->open, node, node->serving, compare_loads);
}

void dispatch_reconsider_step(Step *step)
{
    NsPlanner *planner = step->planner;
    bool ready = step->state == NS_STATE_ACTIVE && step_waiting(step);
    GSequence *queue = step->refusing ? planner->contested : planner->ready;
    if (step->ready && g_sequence_iter_get_sequence(step->ready) != queue)
        g_clear_pointer(&step->ready, g_sequence_remove);
    planner->contests += ready && step->refusing && !step->ready && !step->vertex;
    dispatch_place(queue, &step->ready, step, ready && !step->vertex, compare_steps);
    if (step->vertex)
        graph_reconsider_step(step);
    if (ready && step->refusing && step->refusing == planner->serving)
        g_hash_table_add(planner->doubtful, step);
    copy_reconsider_step(step);
}

static gboolean wake(void *key, void *value, void *planner)
{
    Node *node = key;
    dispatch_place(((NsPlanner *)planner)->open, &node->open, node, true, compare_loads);
    return TRUE;
}

void dispatch_wake_parked(NsPlanner *planner)
{
    if (g_hash_table_size(planner->parked))
        g_hash_table_foreach_remove(planner->parked, wake, planner);
}

void dispatch_wake_congested(NsPlanner *planner)
{
    if (g_hash_table_size(planner->congested))
        g_hash_table_foreach_remove(planner->congested, wake, planner);
}

bool dispatch_has_parked(const NsPlanner *planner)
{
    return g_hash_table_size(planner->parked) || g_hash_table_size(planner->congested);
}

void dispatch_ask_again(NsPlanner *planner, Node *node, double time)
{
    planner->ask_again = fmin(planner->ask_again, time);
    if (node->busy >= node->slots || node->returning)
        g_hash_table_add(planner->dozing, node);
}

static gboolean rouse(void *node, void *value, void *planner)
{
    dispatch_reconsider_node(planner, node);
    return TRUE;
}

void dispatch_wake_if_due(NsPlanner *planner, double now)
{
    if (now < planner->ask_again)
        return;
    planner->ask_again = INFINITY;
    dispatch_wake_parked(planner);
    g_hash_table_foreach_remove(planner->dozing, rouse, planner);
}

/* On another node, if there is one. */
static bool choose_retry(const Step *step, const Node *node, NsSpan *chosen)
{
    bool has_others = step->planner->serving - step->refusing > 1;
    const NsSpan *span = ns_spans_from(&step->tried, 0);
    for (int looked = 0; span && looked < RETRIES_LOOKED_AT; looked++) {
        *chosen = *span;
        if ((span->node != node->id || !has_others) && !blame_spares_retry(step, node, span) &&
            !culprit_avoids(step, node, span->first))
            return true;
        span = ns_spans_from(&step->tried, span->end);
    }
    return false;
}

/* Retries come first. Then the lowest units, so that output can flow. */
static bool choose_span(Step *step, const Node *node, double now, NsSpan *chosen)
{
    if (choose_retry(step, node, chosen))
        return true;
    if (!step->fresh.units)
        return false;
    uint64_t unit = step->heuristic ? ns_spans_from(&step->fresh, 0)->first : locality_best_unit(step, node);
    if (!step->policy && !ns_step_is_sized(step->spec) && !match_unit(step, node, now, &unit))
        return false;
    *chosen = (NsSpan){ unit, ns_spans_from(&step->fresh, unit)->end };
    return true;
}

double dispatch_patience(const NsPlanner *planner, const Node *node, double duration, double share)
{
    double turnaround = NS_RESULT_DELAY + 2 * planner->commit_time + node->round_trip;
    double horizon = QUEUE_TURNAROUNDS * turnaround;
    double depth = fmin(fmin(ceil(horizon / duration), QUEUE_PER_SLOT), share);
    double queued = node->busy - node->slots;
    if (turnaround < QUEUE_WORTH * duration || queued + 1 > fmin(depth * node->slots, QUEUE_PER_NODE))
        return 0;
    return 4 * (horizon + duration);
}

/* For how long one more subtask may wait in the queue of a node whose slots are full; 0 if it should not.
 * Under --once nothing is queued, because a lost node's queue could not be told from what it had started. */
static double queue_patience(const Step *step, const Node *node, const NsPace *pace)
{
    const NsPlanner *planner = step->planner;
    if (step->spec->once || node->stalled || step->heuristic ||
        (step->policy && ns_step_is_sized(step->spec)))
        return 0;
    double share = pairing_share(step, node) * (double)step_waiting(step);
    /* One subtask ahead for each slot lets its inputs travel while the one before it runs. */
    if (step->spec->unit_width && node->busy < 2 * node->slots && share >= 1 &&
        (pace->largest || !ns_step_is_sized(step->spec)))
        return ENDLESS;
    if (ns_step_is_sized(step->spec) || !pace->largest)
        return 0;
    return dispatch_patience(planner, node, pace->seconds / pace->weight,
                             share / (double)MAX(step->spec->block, 1));
}

void dispatch_assign(Step *step, Node *node, NsSpan span, Attempt *twin, double patience, double now)
{
    NsAttempt facts = { step->planner->next_attempt++, step->id, node->id, node->incarnation, span, now };
    if (!twin)
        step_take(step, span.attempt ? &step->tried : &step->fresh, span);
    pairing_get(step, node);
    Attempt *attempt = attempt_open(step, node, &facts, twin);
    attempt->started += prospect_wait(step, node, span);
    attempt_move(attempt, AT_NODE);
    if (!twin && (patience == ENDLESS || locality_missing(step, node, span.first)))
        recall_note(attempt);
    dispatch_reconsider_step(step);
    planner_act(step->planner, &(NsAction){ NS_ACTION_ASSIGN, .attempt = facts, .patience = patience });
}

/* A step's last subtask need not go to the first node that asks. */
static Node *choose_node(const Step *step, Node *node, NsSpan span, double now)
{
    if (span.attempt || step->policy)
        return node;
    double seconds;
    bool is_last = step_waiting(step) <= MAX(step->spec->block, 1) && step->planner->serving > 1;
    Node *best = is_last ? match_idle_node(step, span, step_cost(step, span), NULL, now, &seconds) : NULL;
    return locality_better_node(step, best ? best : node, span.first);
}

static bool assign(Step *step, Node *node, double patience, double now)
{
    NsSpan span;
    if (ns_step_is_sized(step->spec) || step->ranking)
        estimate_sample_links(step);
    if (!choose_span(step, node, now, &span))
        return false;
    Node *taker = choose_node(step, node, span, now);
    if (!span.attempt || !culprit_is_suspect(step, span.first)) /* or its rest would lose that name */
        span.end = span.first + cut_size(step, taker, span.end - span.first, now);
    if (span.end > span.first)
        dispatch_assign(step, taker, span, NULL, patience, now);
    return span.end > span.first;
}

static Step *step_at(GSequenceIter *at)
{
    return g_sequence_iter_is_end(at) ? NULL : g_sequence_get(at);
}

void dispatch_wake_heirs(NsPlanner *planner)
{
    GSequenceIter *at = g_sequence_get_begin_iter(planner->ready);
    while (step_at(at) && policy_is_in_round(step_at(at)))
        at = g_sequence_iter_next(at);
    if (step_at(at) || !g_sequence_is_empty(planner->contested) || !g_sequence_is_empty(planner->claims))
        dispatch_wake_parked(planner);
}

/* Takes the earlier of the steps at two places, and moves that place on. */
static Step *next_step(GSequenceIter *at[2])
{
    Step *plain = step_at(at[0]);
    Step *contested = step_at(at[1]);
    int which = contested && (!plain || compare_steps(contested, plain, NULL) < 0);
    if (plain || contested)
        at[which] = g_sequence_iter_next(at[which]);
    return which ? contested : plain;
}

bool dispatch_refuses(Step *step, Node *node)
{
    if (step->planner->now < step->deferred)
        dispatch_ask_again(step->planner, node, step->deferred);
    if (step->planner->now < step->deferred || blame_forbids(step, node))
        return true;
    Pairing *pairing = pairing_get(step, node);
    if (!pairing->refused && !pairing_may_run(step, node))
        pairing_set_refused(pairing, true);
    return pairing->refused;
}

/* Steps that only other nodes can run may queue by the thousand, so they are passed over once, not each time.
 */
static GSequenceIter *first_contested(NsPlanner *planner, Node *node)
{
    if (node->refuses_all == planner->contests)
        return g_sequence_get_end_iter(planner->contested);
    GSequenceIter *at = g_sequence_get_begin_iter(planner->contested);
    while (step_at(at) && pairing_get(step_at(at), node)->refused)
        at = g_sequence_iter_next(at);
    node->refuses_all = step_at(at) ? 0 : planner->contests;
    return at;
}

Answer dispatch_offer_step(Step *step, Node *node, double now)
{
    bool full = node->busy >= node->slots;
    NsSpan retry;
    if (dispatch_refuses(step, node))
        return OFFER_DECLINED;
    if (bag_review(step, now) && (full || !choose_retry(step, node, &retry)))
        return agenda_offer(step->agenda, node, now);
    double patience = full ? queue_patience(step, node, &pairing_get(step, node)->pace) : 0;
    if (full && patience == 0)
        return OFFER_RESERVED;
    return assign(step, node, patience, now) ? OFFER_TAKEN : OFFER_DECLINED;
}

/* A graph is one job, however many of its steps wait. */
static bool offer(NsPlanner *planner, Node *node, double now)
{
    if (node->returning > node->slots)
        return false; /* it is making results faster than it can return them */
    if (culprit_has_node(node))
        return false;
    GSequenceIter *at[] = { g_sequence_get_begin_iter(planner->ready), first_contested(planner, node) };
    GSequenceIter *claim = g_sequence_get_begin_iter(planner->claims);
    Step *step = next_step(at);
    Answer answer = OFFER_DECLINED;
    while (answer == OFFER_DECLINED && (step || !g_sequence_iter_is_end(claim))) {
        NsGraph *graph = g_sequence_iter_is_end(claim) ? NULL : g_sequence_get(claim);
        if (graph && (!step || graph_precedes(graph, step))) {
            claim = g_sequence_iter_next(claim);
            answer = graph_offer(graph, node, now);
        } else if ((answer = dispatch_offer_step(step, node, now)) == OFFER_DECLINED) {
            step = next_step(at);
        }
    }
    return answer == OFFER_TAKEN;
}

static bool has_work(const NsPlanner *planner)
{
    return !g_sequence_is_empty(planner->ready) || !g_sequence_is_empty(planner->contested) ||
           !g_sequence_is_empty(planner->claims);
}

void dispatch_all(NsPlanner *planner, double now)
{
    while (has_work(planner) && !g_sequence_is_empty(planner->open)) {
        Node *node = g_sequence_get(g_sequence_get_begin_iter(planner->open));
        if (offer(planner, node, now))
            continue;
        g_clear_pointer(&node->open, g_sequence_remove);
        if (node->busy < node->slots)
            g_hash_table_add(node->returning ? planner->congested : planner->parked, node);
    }
}
