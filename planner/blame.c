#include "planner/blame.h"

#include <math.h>

#define STREAK 3      /* failures in a row, beyond twice those of the node that fares best */
#define CONVICTIONS 4 /* since its last success */
#define EXTRA_TRIES 3
#define FIRST_BENCH 0.25 /* seconds, and four times as long each time */
#define BENCHES_FOR_ROOM 4
#define FIRST_QUARANTINE 2.0
#define LONGEST_PAUSE 600.0

/* The steps of a graph are mostly single commands, so there the node's whole record counts. */
static uint32_t streak_of(const Step *step, const Node *node)
{
    const Pairing *pairing = pairing_find(step, node);
    return step->vertex ? node->repute.streak : pairing ? pairing->streak : 0;
}

/* Among the other nodes that may run the step, for as many slots as this one has. Infinite if none may. */
static double least_streak(const Step *step, const Node *node, NsNodeId apart)
{
    Sample sample = planner_sample(step);
    double least = INFINITY;
    for (size_t i = 0; i < sample.count; i++) {
        const Node *other = sample.nodes[i];
        if (other != node && other->id != apart)
            least = fmin(least, (double)streak_of(step, other) * node->slots / other->slots);
    }
    return least;
}

static int compare_pauses(const void *left, const void *right, void *unused)
{
    return COMPARE(((const Pause *)left)->until, ((const Pause *)right)->until);
}

static void start_pause(NsPlanner *planner, Pause *pause, double first)
{
    pause->until = planner->now + fmin(first * pow(4, pause->count++), LONGEST_PAUSE);
    pause->place = g_sequence_insert_sorted(planner->pauses, pause, compare_pauses, NULL);
}

static void bench(Pairing *pairing)
{
    pairing->pause.node = pairing->node;
    pairing->pause.step = pairing->step;
    start_pause(pairing->step->planner, &pairing->pause, FIRST_BENCH);
    pairing->step->benched++;
    pairing->step->planner->pool_changes++;
    pairing_set_refused(pairing, true);
}

static void quarantine(NsPlanner *planner, Node *node)
{
    node->repute.pause.node = node;
    start_pause(planner, &node->repute.pause, FIRST_QUARANTINE);
    node_set_holds(planner, node, node->holds | HOLD_QUARANTINED | HOLD_RESTING);
}

static void end_pause(NsPlanner *planner, Pause *pause)
{
    if (!pause->place)
        return;
    g_clear_pointer(&pause->place, g_sequence_remove);
    if (!pause->step) {
        node_set_holds(planner, pause->node, pause->node->holds & ~(unsigned)HOLD_RESTING);
        return;
    }
    pause->step->benched--;
    planner->pool_changes++;
    pairing_set_refused(pairing_get(pause->step, pause->node), false);
    dispatch_reconsider_node(planner, pause->node);
}

static bool has_others(const NsPlanner *planner, const Node *node)
{
    return planner->serving > node->serving;
}

/* The pieces of one failed subtask count once. */
static void convict(Node *node, const Step *step, NsAttemptId failed)
{
    Repute *repute = &node->repute;
    if (failed <= repute->settled)
        return;
    uint64_t command = step->vertex ? step->id : step->spec->signature;
    repute->varied |= repute->convictions && command != repute->command;
    repute->command = command;
    repute->settled = failed;
    if (++repute->convictions >= CONVICTIONS && repute->varied && !(node->holds & HOLD_QUARANTINED))
        quarantine(step->planner, node);
}

void blame_pardon(NsPlanner *planner, Node *node)
{
    end_pause(planner, &node->repute.pause);
    node->repute = (Repute){ .settled = node->repute.settled };
    if (node->holds & HOLD_QUARANTINED)
        node_set_holds(planner, node, node->holds & ~(unsigned)HOLD_QUARANTINED);
}

void blame_note_success(const Attempt *attempt)
{
    NsPlanner *planner = attempt->step->planner;
    Node *node = attempt->node;
    Pairing *pairing = pairing_get(attempt->step, node);
    end_pause(planner, &pairing->pause);
    pairing->streak = pairing->pause.count = 0;
    node->repute.settled = MAX(node->repute.settled, attempt->facts.id);
    blame_pardon(planner, node);
    const NsSpan *span = &attempt->facts.span;
    if (span->node && span->node != node->id)
        convict(planner_node(planner, span->node), attempt->step, span->attempt);
}

void blame_note_failure(const Attempt *attempt)
{
    Step *step = attempt->step;
    NsPlanner *planner = step->planner;
    Node *node = attempt->node;
    Pairing *pairing = pairing_get(step, node);
    /* What has failed before says nothing against a node that has shown that it can run the step. */
    if (attempt->facts.span.attempt && pairing->share.subtasks)
        return;
    pairing->streak++;
    node->repute.streak++;
    dispatch_wake_parked(planner); /* a retry may have been kept for this node */
    if (node->holds == HOLD_QUARANTINED && has_others(planner, node))
        quarantine(planner, node);
    else if (!step->vertex && !pairing->refused && !pairing->pause.place && pairing->streak >= STREAK &&
             pairing->streak >= STREAK + 2 * least_streak(step, node, 0))
        bench(pairing);
}

void blame_note_no_room(Pairing *pairing)
{
    if (pairing->pause.place || pairing->refused)
        return;
    if (pairing->pause.count < BENCHES_FOR_ROOM) {
        bench(pairing);
    } else {
        pairing->pause.count = 0;
        pairing_set_refused(pairing, true);
    }
}

bool blame_earns_another_try(const Attempt *attempt)
{
    const Step *step = attempt->step;
    const NsSpan *span = &attempt->facts.span;
    if (!span->node || !span->tries || span->tries >= step->spec->retries + EXTRA_TRIES)
        return false;
    uint32_t before = streak_of(step, planner_node(step->planner, span->node));
    return MAX(before, streak_of(step, attempt->node)) > 1 && before &&
           least_streak(step, attempt->node, span->node) == 0;
}

bool blame_spares_retry(const Step *step, const Node *node, const NsSpan *span)
{
    uint32_t streak = streak_of(step, node);
    return streak && span->node && least_streak(step, node, span->node) < streak;
}

/* Whether a node that is not in quarantine may run the step, now or after sitting out. */
static bool has_sound_node(const Step *step)
{
    for (NsNodeId id = 1; id <= g_hash_table_size(step->planner->nodes); id++) {
        const Node *node = planner_node(step->planner, id);
        const Pairing *pairing = pairing_find(step, node);
        if (node->serving && !node->holds &&
            ((pairing && pairing->pause.place) || pairing_may_run(step, node)))
            return true;
    }
    return false;
}

bool blame_forbids(const Step *step, const Node *node)
{
    return node->holds & HOLD_QUARANTINED && (step->spec->once || !step->spec->retries) &&
           has_sound_node(step);
}

static Pause *first_pause(const NsPlanner *planner)
{
    return g_sequence_is_empty(planner->pauses) ? NULL
                                                : g_sequence_get(g_sequence_get_begin_iter(planner->pauses));
}

void blame_expire(NsPlanner *planner, double now)
{
    for (Pause *pause; (pause = first_pause(planner)) && pause->until <= now;)
        end_pause(planner, pause);
}

double blame_next_expiry(const NsPlanner *planner)
{
    const Pause *pause = first_pause(planner);
    return pause ? pause->until : INFINITY;
}

void blame_forget_pairing(Pairing *pairing)
{
    g_clear_pointer(&pairing->pause.place, g_sequence_remove);
}
