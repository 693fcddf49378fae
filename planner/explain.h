/* How a step is cut, or would be, and what that rests on. Asking changes nothing. Times are seconds. */
#pragma once

#include "planner/planner.h"
#include "planner/sizing.h"

#define NS_HORIZONS 7

typedef struct {
    NsNodeId id;
    bool up; /* it takes work */
    uint32_t slots;
    double down_for;              /* 0 while it is up */
    double round_trip, bandwidth; /* NaN until measured */
    double speed;                 /* of a slot, where the mean of those that are up is 1 */
    NsEstimate estimate;
    double hazards[NS_HORIZONS]; /* as forecast for each horizon; only if the step is timed */
    double mtbf;  /* in the long run, drawn towards the pool's; infinite if no node has failed */
    double share; /* of the step's work, if no node came or went */
    NsLimit limit;
    uint64_t size;   /* units in a subtask, or 0 if that is not known */
    double duration; /* of that subtask, or NaN */
    double survival; /* the chance of staying up until the step's `length` has passed, or NaN */
    uint32_t running;
    bool waits; /* it has a free slot and work is left, which the planner keeps for others */
} NsNodePlan;

/* Another step that is active. */
typedef struct {
    double length; /* as in a plan */
    double width;  /* the part of the pool's slots that it has subtasks for */
} NsRival;

typedef struct {
    bool timed;      /* as in an estimate */
    bool stated;     /* the times follow from the user's word */
    double variance; /* the part of each estimate's that all nodes have in common */
    double change;   /* the part of that which is the command's own, from one job to the next */
    double length;   /* until what is left is done, with nothing lost; or NaN */
    double horizons[NS_HORIZONS];
    double commit_time;
    double bytes;   /* moved for a unit of cost, which the estimates count as if nothing overlapped */
    GArray *nodes;  /* NsNodePlan: those that have been up here and may run the step */
    GArray *others; /* NsRival */
} NsPlan;

NsPlan *ns_plan_new(void);
void ns_plan_free(NsPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsPlan, ns_plan_free)

/* A step that has not been added. Sizes are those that its subtasks would grow to, or under a named policy
 * its first blocks. `unit_time`, unless 0, is what a unit of mean cost takes on a slot of speed 1. */
NsPlan *ns_planner_foresee(const NsPlanner *planner, double now, const NsStepSpec *spec, double unit_time);

/* An active step. Sizes are those of each node's next subtask. */
NsPlan *ns_planner_explain(const NsPlanner *planner, double now, NsStepId step_id);

/* Of one of the step's units. */
double ns_mean_cost(const NsStepSpec *spec);
