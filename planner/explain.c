#include "planner/explain.h"

#include "common/architecture.h"
#include "planner/policy.h"

#include <math.h>

#define HORIZON_RATIO 4
#define HORIZONS_BELOW 4            /* the step's length */
#define POOL_WEIGHT 2               /* failures: what the pool's record counts for in a node's MTBF */
#define NEW_POOL_MTBF (7 * 86400.0) /* at least, until a node has failed */
#define EXACT 1e-6                  /* the variance of a time that the user has stated */

NsPlan *ns_plan_new(void)
{
    NsPlan *plan = g_new(NsPlan, 1);
    *plan = (NsPlan){ .length = NAN,
                      .nodes = g_array_new(FALSE, FALSE, sizeof(NsNodePlan)),
                      .others = g_array_new(FALSE, FALSE, sizeof(NsRival)) };
    return plan;
}

void ns_plan_free(NsPlan *plan)
{
    g_array_unref(plan->nodes);
    g_array_unref(plan->others);
    g_free(plan);
}

double ns_mean_cost(const NsStepSpec *spec)
{
    double total = 0;
    for (uint64_t unit = 0; spec->costs && unit < spec->units; unit++)
        total += spec->costs[unit];
    return total > 0 ? total / (double)spec->units : 1;
}

static bool takes_part(const Step *step, const Node *node)
{
    if (node->serving)
        return pairing_may_run(step, node);
    const char *wanted = step->spec->architecture;
    return node->slots &&
           (!wanted || ns_architecture_runs(node->architecture ? node->architecture : "", wanted));
}

static double pool_mtbf(const NsPlanner *planner, double now)
{
    double uptime = 0;
    double failures = 0;
    for (NsNodeId id = 1; id <= g_hash_table_size(planner->nodes); id++) {
        uptime += ns_uptime_total(&planner_node(planner, id)->uptime, now);
        failures += (double)planner_node(planner, id)->uptime.failures;
    }
    return failures > 0 ? uptime / failures : INFINITY;
}

static NsNodePlan describe_node(const Step *step, const Node *node, double usual_mtbf, double now)
{
    NsNodeOutlook outlook = ns_planner_node_outlook(step->planner, now, node->id);
    NsNodePlan described = {
        .id = node->id,
        .up = node->serving,
        .slots = node->slots,
        .down_for = node->connected ? 0 : now - node->uptime.latest.time,
        .round_trip = outlook.round_trip,
        .bandwidth = outlook.bandwidth,
        .estimate = estimate_of(step, node),
        .mtbf = (ns_uptime_total(&node->uptime, now) + POOL_WEIGHT * usual_mtbf) /
                ((double)node->uptime.failures + POOL_WEIGHT),
        .duration = NAN,
        .survival = NAN,
        .waits = step->ready && step->fresh.units && node->serving &&
                 g_hash_table_contains(step->planner->parked, node),
    };
    for (const GList *each = node->attempts.head; each && described.running < node->slots;
         each = each->next) {
        const Attempt *attempt = each->data;
        described.running += attempt->step == step && attempt->whereabouts == AT_NODE;
    }
    return described;
}

/* Sets speeds and shares. Returns the cost that the nodes get through in a unit of the estimates' time. */
static double compare_nodes(GArray *nodes)
{
    double rate = 0;
    double slots = 0;
    for (guint i = 0; i < nodes->len; i++) {
        const NsNodePlan *node = &g_array_index(nodes, NsNodePlan, i);
        rate += node->up ? node->slots / node->estimate.per_cost : 0;
        slots += node->up ? node->slots : 0;
    }
    for (guint i = 0; i < nodes->len; i++) {
        NsNodePlan *node = &g_array_index(nodes, NsNodePlan, i);
        node->speed = slots / rate / node->estimate.per_cost;
        node->share = node->up ? node->speed * node->slots / slots : 0;
    }
    return rate;
}

static void share_by_slots(const Step *step, GArray *nodes)
{
    double slots = (double)(step->planner->slots - step->refusing_slots);
    for (guint i = 0; i < nodes->len; i++) {
        NsNodePlan *node = &g_array_index(nodes, NsNodePlan, i);
        node->share = node->up ? node->slots / slots : 0;
    }
}

static uint64_t most_units(const Step *step)
{
    return MIN(step_waiting(step), step->has_unit_paths ? NS_MAX_UNITS_WITH_PATHS : NS_MAX_UNITS);
}

static void size_range(const Step *step, const Node *node, double now, NsNodePlan *plan)
{
    NsPace pace = cut_pace(step, node);
    for (;;) {
        NsSizing sizing = cut_sizing(step, node, &pace, now);
        plan->size = ns_size_subtask(&sizing, most_units(step));
        plan->limit = ns_size_limit(&sizing);
        if (step->id || plan->limit != NS_LIMIT_TRUST || plan->size <= pace.largest)
            return;
        pace.largest = plan->size;
    }
}

static void size_subtask(Step *step, Node *node, double mean_cost, double now, NsNodePlan *plan)
{
    if (!ns_step_is_sized(step->spec)) {
        plan->limit = NS_LIMIT_FIXED;
        plan->size = CLAMP(step->spec->block, 1, step->spec->units);
    } else if (step->policy) {
        plan->limit = NS_LIMIT_POLICY;
        plan->size = step->id ? 0 : policy_foresee_size(step, node, most_units(step), now);
    } else if (step_waiting(step) && (step->id || plan->estimate.timed)) {
        size_range(step, node, now, plan);
    }
    if (plan->size && plan->estimate.timed)
        plan->duration = estimate_time(plan->estimate, (double)plan->size * mean_cost);
}

/* A few minutes without a failure do not show that nodes last only minutes. */
static void forecast(const NsPlanner *planner, const Node *node, const NsPlan *whole, double now,
                     NsNodePlan *plan)
{
    double most = isinf(plan->mtbf) ? 1 / NEW_POOL_MTBF : INFINITY;
    for (int i = 0; i < NS_HORIZONS; i++)
        plan->hazards[i] = fmin(timeline_hazard(planner, node, now, whole->horizons[i]), most);
    if (plan->up)
        plan->survival = exp(-whole->length * plan->hazards[HORIZONS_BELOW]);
}

static double part_left(const Attempt *attempt, double cost, double now)
{
    NsEstimate estimate = estimate_of(attempt->step, attempt->node);
    if (attempt->whereabouts == RETURNING)
        return 0;
    return attempt->whereabouts == AT_NODE && estimate.timed
               ? fmin(prospect_of(attempt, now).rest / estimate_time(estimate, cost), 1)
               : 1;
}

static double cost_left(const Step *step, double now)
{
    double left = step_waiting_cost(step);
    for (const GList *each = step->attempts.head; each; each = each->next) {
        const Attempt *attempt = each->data;
        double cost = step_cost(step, attempt->facts.span);
        left += copy_is_original(attempt) ? cost * part_left(attempt, cost, now) : 0;
    }
    return left;
}

static void list_others(const Step *step, double now, GArray *others)
{
    GHashTableIter steps;
    g_hash_table_iter_init(&steps, step->planner->steps);
    for (void *value; g_hash_table_iter_next(&steps, NULL, &value);) {
        const Step *other = value;
        if (other == step || other->state != NS_STATE_ACTIVE)
            continue;
        double subtasks =
            ceil((double)(step_waiting(other) + other->assigned) / (double)MAX(other->spec->block, 1));
        NsRival rival = { cost_left(other, now) / pairing_total_rate(other),
                          fmin(subtasks / (double)step->planner->slots, 1) };
        g_array_append_val(others, rival);
    }
}

/* A step whose id is 0 has not been added. */
static NsPlan *explain(Step *step, double mean_cost, double cost, double now)
{
    const NsPlanner *planner = step->planner;
    NsPlan *plan = ns_plan_new();
    double usual_mtbf = pool_mtbf(planner, now);
    plan->commit_time = planner->commit_time;
    plan->bytes = step->bytes_per_cost;
    for (NsNodeId id = 1; id <= g_hash_table_size(planner->nodes); id++) {
        if (!takes_part(step, planner_node(planner, id)))
            continue;
        NsNodePlan node = describe_node(step, planner_node(planner, id), usual_mtbf, now);
        plan->timed |= node.estimate.timed;
        g_array_append_val(plan->nodes, node);
    }
    double rate = compare_nodes(plan->nodes);
    if (plan->timed && rate > 0) {
        plan->variance = 1 / step->votes.weight;
        plan->change = step->change;
        plan->length = cost / rate;
    }
    for (int i = 0; i < NS_HORIZONS; i++)
        plan->horizons[i] = plan->length * pow(HORIZON_RATIO, i - HORIZONS_BELOW);
    for (guint i = 0; i < plan->nodes->len; i++) {
        NsNodePlan *each = &g_array_index(plan->nodes, NsNodePlan, i);
        Node *node = planner_node(planner, each->id);
        if (each->up)
            size_subtask(step, node, mean_cost, now, each);
        if (isfinite(plan->length))
            forecast(planner, node, plan, now, each);
    }
    if (policy_deals_equally(step))
        share_by_slots(step, plan->nodes);
    list_others(step, now, plan->others);
    return plan;
}

/* Gives the step the level at which its mean slot takes this long for a unit of cost. */
static void state_time(Step *step, double per_cost)
{
    double rate = 0;
    double slots = 0;
    step->votes = (Votes){ 0, 1 / EXACT };
    step->bytes_per_cost = 0;
    step->startup = isnan(step->startup) ? 0 : step->startup;
    for (NsNodeId id = 1; id <= g_hash_table_size(step->planner->nodes); id++) {
        const Node *node = planner_node(step->planner, id);
        if (pairing_may_run(step, node)) {
            rate += node->slots / estimate_of(step, node).per_cost;
            slots += node->slots;
        }
    }
    if (slots > 0)
        step->votes.sum = log(per_cost * rate / slots) / EXACT;
}

NsPlan *ns_planner_foresee(const NsPlanner *planner, double now, const NsStepSpec *spec, double unit_time)
{
    Step step = { .spec = spec,
                  .policy = policy_find(spec->policy),
                  .planner = (NsPlanner *)planner,
                  .fresh.units = spec->units };
    double mean_cost = ns_mean_cost(spec);
    estimate_begin(&step);
    if (unit_time > 0)
        state_time(&step, unit_time / mean_cost);
    NsPlan *plan = explain(&step, mean_cost, mean_cost * (double)spec->units, now);
    plan->stated = unit_time > 0;
    policy_forget(&step);
    return plan;
}

NsPlan *ns_planner_explain(const NsPlanner *planner, double now, NsStepId step_id)
{
    Step *step = planner_step(planner, step_id);
    return explain(step, ns_mean_cost(step->spec), cost_left(step, now), now);
}
