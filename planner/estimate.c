/* How long a step's subtasks take on a node. */
#include "planner/state.h"

NsEstimate estimate_of(const Step *step, const Node *node)
{
    const Pairing *pairing = pairing_find(step, node);
    if (!pairing || !pairing->pace.settled)
        return (NsEstimate){ .per_cost = 1, .variance = 1 };
    return (NsEstimate){ pairing->pace.startup, pairing->pace.per_unit, true };
}

NsEstimate ns_planner_estimate(const NsPlanner *planner, NsStepId step_id, NsNodeId node_id)
{
    return estimate_of(planner_step(planner, step_id), planner_node(planner, node_id));
}
