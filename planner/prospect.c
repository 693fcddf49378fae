/* When work is likely to end on a node, failures included. */
#include "planner/graph/hooks.h"

#include <math.h>

#define UNEXPLAINED \
    0.02 /* the variance of a node's speed that no estimate shows, as when its owner returns */
#define ATTEMPTS_LOOKED_AT 8
#define LEAST_HAZARD 1e-12
#define ALIKE 2   /* a forecast serves for horizons this many times longer or shorter */
#define STALE 0.5 /* until this part of its horizon has passed */

double prospect_hazard(const NsPlanner *planner, const Node *node, double now, double horizon)
{
    if (planner->blind & NS_BLIND_RELIABILITY)
        return LEAST_HAZARD;
    Forecast *last = node->forecast;
    if (last->time <= node->uptime.latest.time || now - last->time > STALE * last->horizon ||
        horizon > ALIKE * last->horizon || horizon * ALIKE < last->horizon)
        *last = (Forecast){ now, horizon, timeline_hazard(planner, node, now, horizon) };
    return last->hazard;
}

double prospect_with_restarts(const NsPlanner *planner, const Node *node, double now, double seconds)
{
    double hazard = prospect_hazard(planner, node, now, seconds);
    return expm1(fmin(hazard * seconds, 20)) / hazard;
}

double prospect_wait(const Step *step, const Node *node, NsSpan span)
{
    double missing = fmax((double)locality_missing(step, node, span.first),
                          step->vertex ? graph_missing(step->vertex, node) : 0);
    double fetching = node->bandwidth > 0 ? missing / node->bandwidth : 0;
    if (node->busy < node->slots || !copy_is_allowed(step))
        return fetching;
    NsEstimate estimate = estimate_of(step, node);
    uint32_t ahead = node->busy / node->slots;
    return fmax(fetching, estimate.timed ? ahead * estimate_time(estimate, step_cost(step, span)) : 0);
}

Prospect prospect_of(const Attempt *attempt, double now)
{
    NsEstimate estimate = estimate_of(attempt->step, attempt->node);
    double cost = step_cost(attempt->step, attempt->facts.span);
    double age = fmax(now - attempt->started, 0);
    double expected = estimate_time(estimate, cost);
    /* With nothing else to go by, it is half done. */
    if (!estimate.timed)
        return (Prospect){ age, 2 * age / estimate.per_cost };
    double doubt = sqrt(estimate.variance + estimate.spread);
    double rest = fmax(fabs(expected - age), fmin(doubt, 1) * age / 2);
    /* An overrun is the work's own as far as subtasks have differed, and else the node's. */
    double own = estimate.spread / (estimate.spread + estimate.variance + UNEXPLAINED);
    return (Prospect){ rest, cost * pow((age + rest) / expected, own), age < expected };
}

double prospect_until_free(const Step *step, const Node *node, NsEstimate estimate, double now)
{
    double busy = 0;
    int looked = 0;
    for (const GList *each = node->attempts.head; each && looked < ATTEMPTS_LOOKED_AT;
         each = each->next, looked++) {
        const Attempt *attempt = each->data;
        if (estimate.timed)
            busy += attempt->whereabouts == AT_NODE ? prospect_of(attempt, now).rest : 0;
        else if (attempt->step == step)
            busy += estimate_time(estimate, step_cost(step, attempt->facts.span));
    }
    return looked ? busy / looked * node->busy / node->slots : 0;
}

double prospect_time_left(const Step *step, const Sample *sample, double now)
{
    double rate = 0;
    double running = 0; /* cost */
    double slots = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const Node *node = sample->nodes[i];
        NsEstimate estimate = estimate_of(step, node);
        rate += node->slots / estimate.per_cost;
        running += prospect_until_free(step, node, estimate, now) * node->slots / estimate.per_cost;
        slots += node->slots;
    }
    double sampled = slots / (double)(step->planner->slots - step->refusing_slots);
    return sample->count ? (running + step_waiting_cost(step) * sampled) / rate : 0;
}
