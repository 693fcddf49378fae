#include "planner/policy.h"

#include "common/policy.h"
#include "planner/policy_quota.h"
#include "planner/policy_timing.h"

#include <math.h>

#define PROBE_PART (1.0 / 32) /* of a slot's share: the most that it runs at once while others are timed */
#define PROBE_BUDGET 0.1      /* of the units: after that, nodes that are still not timed count as slow */
#define OUTGROWN 1.125        /* times the slots that a plan was made for */
#define LOOKS 4               /* at whether all speeds are known, while each node asks once */

typedef struct {
    bool has_speeds;
    uint64_t probed;          /* units */
    uint32_t asks_until_look; /* which takes a pass over all nodes */
    uint64_t slots;           /* that the plan was made for; 0 before the first */
    double block;             /* of the uniform policies */
    Quotas quotas;
    uint64_t spare, spare_left; /* units in no quota: when they last grew, and after the last were taken */
} Plan;

typedef struct {
    Step *step;
    Node *node;
    Plan *plan;
    uint64_t available;
    double now;
} Request;

struct Policy {
    bool needs_speeds;
    double (*size)(const Request *request); /* whole units, which may be more than are available */
    bool in_rounds;
};

static uint64_t usable_slots(const Step *step)
{
    return step->planner->slots - step->refusing_slots;
}

static bool has_all_speeds(const Step *step, Plan *plan)
{
    uint32_t nodes = g_hash_table_size(step->planner->nodes);
    plan->has_speeds |= (double)plan->probed >= PROBE_BUDGET * (double)(plan->probed + step_waiting(step));
    if (plan->has_speeds || plan->asks_until_look--)
        return plan->has_speeds;
    plan->asks_until_look = nodes / LOOKS;
    for (NsNodeId id = 1; id <= nodes; id++) {
        const Node *node = planner_node(step->planner, id);
        if (pairing_may_run(step, node) && !timing_is_known(step, node))
            return false;
    }
    return plan->has_speeds = true;
}

static double size_probe(const Request *request)
{
    const Step *step = request->step;
    double most = fmax(PROBE_PART * pairing_share(step, request->node) * (double)step_waiting(step),
                       2 * timing_least_block(timing_of(step, request->node)));
    uint64_t units =
        (uint64_t)fmin((double)cut_auto_size(step, request->node, request->available, request->now), most);
    request->plan->probed += units;
    return (double)units;
}

/* A plan stands unless the pool outgrows it, as it does while nodes return to a head that has restarted. */
static bool needs_plan(const Request *request)
{
    if ((double)usable_slots(request->step) < OUTGROWN * (double)request->plan->slots)
        return false;
    request->plan->slots = usable_slots(request->step);
    return true;
}

static double equal_block(const Step *step)
{
    return ceil((double)(step_waiting(step) + step->assigned) / (double)usable_slots(step));
}

static double size_uniform(const Request *request)
{
    if (needs_plan(request))
        request->plan->block = equal_block(request->step);
    return request->plan->block;
}

static double size_uniform_reliable(const Request *request)
{
    const Step *step = request->step;
    Plan *plan = request->plan;
    if (!needs_plan(request))
        return plan->block;
    plan->block = equal_block(step);
    for (NsNodeId id = 1; id <= g_hash_table_size(step->planner->nodes); id++) {
        const Node *node = planner_node(step->planner, id);
        if (pairing_may_run(step, node))
            plan->block = timing_cap(step, node, plan->block, request->now);
    }
    return plan->block;
}

/* The slot's part of these units by speed, if that is worth a start, and as far as its node survives it. */
static double part_of(const Request *request, uint64_t units)
{
    const Step *step = request->step;
    double part = ceil(pairing_share(step, request->node) * (double)units);
    return timing_cap(step, request->node, fmax(part, timing_least_block(timing_of(step, request->node))),
                      request->now);
}

static void share_out(const Request *request)
{
    quotas_share_out(&request->plan->quotas, request->step, request->step->policy->in_rounds, request->now);
    if (request->step->id)
        dispatch_wake_parked(request->step->planner);
}

/* Units that failed are in no quota, because the node that has one may be the node that they failed on. */
static uint64_t spare_units(const Request *request)
{
    const Step *step = request->step;
    uint64_t reserved = request->step->policy->in_rounds ? UINT64_MAX : request->plan->quotas.reserved;
    return step_waiting(step) - MIN(reserved, step->fresh.units);
}

/* A node that is through with its quota helps with what the others have lost or left. */
static double take_block(const Request *request)
{
    Plan *plan = request->plan;
    uint64_t units = quotas_take(&plan->quotas, request->node, request->available);
    uint64_t spare = spare_units(request);
    if (units || !spare)
        return (double)units;
    if (spare > plan->spare_left)
        plan->spare = spare;
    double part = fmin(part_of(request, plan->spare), (double)MIN(spare, request->available));
    plan->spare_left = spare - (uint64_t)part;
    return part;
}

static double size_proportional(const Request *request)
{
    if (needs_plan(request))
        share_out(request);
    return take_block(request);
}

static double size_barrier(const Request *request)
{
    if (!g_hash_table_size(request->plan->quotas.by_node))
        share_out(request);
    return take_block(request);
}

static double size_continuous(const Request *request)
{
    if (!timing_is_known(request->step, request->node))
        return size_probe(request);
    return part_of(request, step_waiting(request->step));
}

/* Whether a policy caps its blocks by Pw is in ns_policies. */
static const Policy policies[NS_POLICIES] = {
    [NS_POLICY_UNIFORM] = { false, size_uniform },
    [NS_POLICY_UNIFORM_RELIABLE] = { true, size_uniform_reliable },
    [NS_POLICY_PROPORTIONAL] = { true, size_proportional },
    [NS_POLICY_PROPORTIONAL_RELIABLE] = { true, size_proportional },
    [NS_POLICY_BARRIER] = { true, size_barrier, .in_rounds = true },
    [NS_POLICY_CONTINUOUS] = { true, size_continuous },
};

const Policy *policy_find(const char *name)
{
    NsPolicyId id = ns_policy_find(name);
    g_assert(id < NS_POLICIES);
    return id == NS_POLICY_AUTO ? NULL : &policies[id];
}

static Plan *plan_of(Step *step)
{
    if (!step->policy_state) {
        Plan *plan = step->policy_state = g_new0(Plan, 1);
        quotas_init(&plan->quotas);
    }
    return step->policy_state;
}

uint64_t policy_size(Step *step, Node *node, uint64_t available, double now)
{
    const Policy *policy = step->policy;
    if (policy->needs_speeds && !estimate_of(step, node).timed)
        return cut_auto_size(step, node, available, now);
    Request request = { step, node, plan_of(step), available, now };
    bool ready = !policy->needs_speeds || has_all_speeds(step, request.plan);
    return (uint64_t)fmin(ready ? policy->size(&request) : size_probe(&request), (double)available);
}

uint64_t policy_foresee_size(Step *step, Node *node, uint64_t available, double now)
{
    if (step->policy->needs_speeds && !estimate_of(step, node).timed)
        return 0;
    Request request = { step, node, plan_of(step), available, now };
    return (uint64_t)fmin(step->policy->size(&request), (double)available);
}

bool policy_deals_equally(const Step *step)
{
    const Plan *plan = step->policy_state;
    return step->policy == &policies[NS_POLICY_RANDOM] || step->policy == &policies[NS_POLICY_ROUND_ROBIN] ||
           (plan && plan->block * (double)plan->slots >= (double)step->spec->units);
}

void policy_note_change(Step *step, Node *node)
{
    Plan *plan = step->policy_state;
    if (!plan)
        return;
    uint64_t reserved = plan->quotas.reserved;
    if (!quotas_review(&plan->quotas, step, node))
        return;
    if (step->policy->in_rounds ? !g_hash_table_size(plan->quotas.by_node) : plan->quotas.reserved < reserved)
        dispatch_wake_parked(step->planner);
}

bool policy_is_in_round(const Step *step)
{
    const Plan *plan = step->policy_state;
    return plan && step->policy->in_rounds && g_hash_table_size(plan->quotas.by_node) && step->fresh.units &&
           !step->tried.units;
}

void policy_forget(Step *step)
{
    Plan *plan = g_steal_pointer(&step->policy_state);
    if (plan)
        quotas_clear(&plan->quotas);
    g_free(plan);
}
