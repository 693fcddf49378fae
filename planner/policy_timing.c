#include "planner/policy_timing.h"

#include "common/policy.h"

#include <math.h>

#define CLOSE_ENOUGH 1.01

bool timing_is_known(const Step *step, const Node *node)
{
    const Pairing *pairing = pairing_find(step, node);
    return (pairing && pairing->pace.settled) || estimate_remembers(step, node);
}

Timing timing_of(const Step *step, const Node *node)
{
    NsEstimate estimate = estimate_of(step, node);
    return (Timing){ estimate.startup + node->round_trip + step->planner->commit_time, estimate.per_cost };
}

double timing_least_block(Timing timing)
{
    return fmax(ceil(timing.overhead / timing.per_unit), 1);
}

/* A node stays up for t with the chance exp(-hazard * t). */
static bool survives(const Step *step, const Node *node, double seconds, double survival, double now)
{
    return exp(-timeline_hazard(step->planner, node, now, seconds) * seconds) >= survival;
}

/* The hazard depends on how far ahead one looks, so the block is found by bisection. */
double timing_cap(const Step *step, const Node *node, double wanted, double now)
{
    double survival = ns_policy_survival(step->spec);
    Timing timing = timing_of(step, node);
    if (isnan(survival) || survives(step, node, timing.overhead + wanted * timing.per_unit, survival, now))
        return wanted;
    double safe = fmin(timing_least_block(timing), wanted);
    for (double risky = wanted; risky > safe * CLOSE_ENOUGH;) {
        double middle = sqrt(safe * risky);
        if (survives(step, node, timing.overhead + middle * timing.per_unit, survival, now))
            safe = middle;
        else
            risky = middle;
    }
    return floor(safe);
}
