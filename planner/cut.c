/* Gathers what is known of a step and a node for sizing a subtask. */
#include "planner/policy.h"

#include <math.h>

/* Until a node has shown its own pace, it is trusted with the size that would take this many start-ups if the
 * estimate is exact, and with less as that grows doubtful. */
#define FIRST_PIECE 32
#define SLACK 1.25 /* times its share that a node may hold, since its computing overlaps with its link */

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
                     .largest =
                         MAX(pace.largest, (uint64_t)CLAMP(size / NS_GROWTH, 1, (double)NS_MAX_UNITS)) };
}

/* In a large pool, one look serves for several decisions. */
static void foresee_end(Step *step, double now)
{
    if (step->votes.weight <= 0 || (step->ends_uses-- > 0 && now < step->ends))
        return;
    Sample sample = planner_sample(step);
    step->ends = now + prospect_time_left(step, &sample, now);
    step->ends_uses = (int32_t)(step->planner->serving / 16);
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
        .left = step->ends > now ? step->ends - now : INFINITY,
        .doubt = sqrt(estimate_of(step, node).variance + step->spread),
        .proven = step->proven,
        .pipelined = step->mean_rate > 0,
    };
}

/* The step's units that have left each of the node's slots and are still on its link. */
static double backlog_of(const Step *step, const Node *node)
{
    double units = 0;
    uint32_t left = node->returning;
    for (const GList *each = node->attempts.head; each && left; each = each->next) {
        const Attempt *attempt = each->data;
        left -= attempt->whereabouts == RETURNING;
        if (attempt->whereabouts == RETURNING && attempt->step == step)
            units += step_cost(step, attempt->facts.span);
    }
    return units / node->slots;
}

uint64_t cut_auto_size(const Step *step, const Node *node, uint64_t available, double now)
{
    NsPace pace = cut_pace(step, node);
    NsSizing sizing = cut_sizing(step, node, &pace, now);
    return ns_size_subtask(&sizing, available);
}

static bool is_link_behind(const Step *step, const Node *node, uint64_t size)
{
    double backlog = backlog_of(step, node);
    return backlog > 0 && backlog + (double)size >
                              SLACK * pairing_share(step, node) * (backlog + (double)step_waiting(step));
}

uint64_t cut_size(Step *step, Node *node, uint64_t available, double now)
{
    if (!ns_step_is_sized(step->spec))
        return CLAMP(step->spec->block, 1, available);
    if (step->has_unit_paths)
        available = MIN(available, NS_MAX_UNITS_WITH_PATHS);
    pairing_get(step, node);
    /* A named policy's subtask holds its slot until the result is back, as the model of its time says. */
    if (step->policy)
        return node->busy + node->returning < node->slots ? policy_size(step, node, available, now) : 0;
    foresee_end(step, now);
    uint64_t size = cut_auto_size(step, node, available, now);
    return is_link_behind(step, node, size) ? 0 : size;
}
