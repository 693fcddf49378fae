/* Gathers what is known of a step and a node for sizing a subtask. */
#include "planner/policy.h"

#include <math.h>

/* Until a node has shown its own pace, it is trusted with the size that would take this many start-ups if the
 * estimate is exact, and with less as that grows doubtful. */
#define FIRST_PIECE 16
#define GROWTH 8

NsPace cut_pace(const Step *step, const Node *node)
{
    const Pairing *pairing = pairing_find(step, node);
    NsEstimate estimate = estimate_of(step, node);
    NsPace pace = pairing ? pairing->pace : (NsPace){ 0 };
    if (!estimate.timed || isnan(step->startup) || (pace.settled && !(step->planner->blind & NS_BLIND_SPEED)))
        return pace;
    double size = FIRST_PIECE * (estimate.startup + step->planner->commit_time) / estimate.per_cost *
                  exp(-sqrt(estimate.variance));
    return (NsPace){ estimate.startup, estimate.per_cost, .settled = true, .smallest = 1,
                     .largest = MAX(pace.largest, (uint64_t)CLAMP(size / GROWTH, 1, (double)NS_MAX_UNITS)) };
}

NsSizing cut_sizing(const Step *step, const Node *node, const NsPace *pace, double now)
{
    const NsPlanner *planner = step->planner;
    return (NsSizing){
        .pace = pace,
        .turnaround = planner->commit_time + (planner->blind & NS_BLIND_LINKS ? 0 : node->round_trip),
        .hazard = prospect_hazard(planner, node, now, ns_pace_predict(pace, pace->largest)),
        .share = pairing_share(step, node) *
                 (pace->largest && !pace->settled ? step->shortest / pace->shortest : 1),
        .waiting = step_waiting(step),
        .unfinished = step_waiting(step) + step->assigned,
        .proven = step->proven,
    };
}

uint64_t cut_size(Step *step, Node *node, uint64_t available, double now)
{
    if (!step_is_sized(step))
        return CLAMP(step->spec->block, 1, available);
    if (step->has_unit_paths)
        available = MIN(available, NS_MAX_UNITS_WITH_PATHS);
    pairing_get(step, node);
    NsPace pace = cut_pace(step, node);
    NsSizing sizing = cut_sizing(step, node, &pace, now);
    uint64_t size = ns_size_subtask(&sizing, available);
    return step->policy ? policy_size(step, node, available, size, now) : size;
}
