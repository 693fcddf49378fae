/* Attempts that are out of reach. Each may still be running, so its units wait until its runner is sure to
 * have ended it. */
#include "planner/state.h"

#include <math.h>

#define CLOCK_DRIFT 1.01 /* the node's clock may be this much slower */
#define TIME_TO_KILL 1.0

static int compare_expiries(const void *left, const void *right, void *unused)
{
    const Attempt *a = left;
    const Attempt *b = right;
    return a->expires != b->expires ? COMPARE(a->expires, b->expires) : COMPARE(a->facts.id, b->facts.id);
}

static double outlast(const NsStepSpec *spec, double age)
{
    return ns_lease_length(spec->lease, age) * CLOCK_DRIFT + TIME_TO_KILL;
}

/* A sandboxed attempt needs no waiting for, unless it was the head that was away: then its node is likely to
 * be back in a moment. Under --once nothing ends an attempt and nothing replaces it, so it is given the
 * longest wait. */
static double grace(const Attempt *attempt, double renewed, bool observed)
{
    const NsStepSpec *spec = attempt->step->spec;
    if (spec->sandbox && !spec->once)
        return observed ? 0 : NS_SILENT_BEATS * NS_BEAT_PERIOD;
    return outlast(spec, spec->once ? INFINITY : renewed - attempt->facts.assigned);
}

void ns_planner_defer_step(NsPlanner *planner, NsStepId step_id, double time, double age)
{
    Step *step = planner_step(planner, step_id);
    step->deferred = time + outlast(step->spec, age);
}

void lease_end_at(Attempt *attempt, double time)
{
    lease_resume(attempt);
    attempt->expires = time;
    attempt->expiry =
        g_sequence_insert_sorted(attempt->step->planner->expiries, attempt, compare_expiries, NULL);
}

void lease_run_down(Attempt *attempt, double renewed, bool observed)
{
    if (attempt->expiry)
        return;
    lease_end_at(attempt, renewed + grace(attempt, renewed, observed));
    attempt_move(attempt, OUT_OF_REACH);
}

void lease_resume(Attempt *attempt)
{
    g_clear_pointer(&attempt->expiry, g_sequence_remove);
}

static Attempt *first_to_expire(const NsPlanner *planner)
{
    return g_sequence_is_empty(planner->expiries)
               ? NULL
               : g_sequence_get(g_sequence_get_begin_iter(planner->expiries));
}

void lease_expire_all(NsPlanner *planner, double now)
{
    for (Attempt *attempt; (attempt = first_to_expire(planner)) && attempt->expires <= now;)
        attempt_close(attempt, NS_OUTCOME_LOST, 0);
}

double lease_next_expiry(const NsPlanner *planner)
{
    const Attempt *attempt = first_to_expire(planner);
    return attempt ? attempt->expires : INFINITY;
}
