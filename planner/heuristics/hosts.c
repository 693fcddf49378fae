#include "planner/graph/graph.h"
#include "planner/heuristics/agenda.h"

#define MOST_CHOICES 2100000 /* tasks times nodes, in one plan */
#define LEAST_WINDOW 256

uint32_t hosts_window(const NsPlanner *planner)
{
    return CLAMP(MOST_CHOICES / MAX(planner->serving, 1), LEAST_WINDOW, MOST_PLANNED);
}

void ns_planner_head_bandwidth(NsPlanner *planner, double bandwidth)
{
    planner->head_bandwidth = bandwidth;
}

/* Links that nobody has measured are taken to cost nothing. */
double hosts_slowness(const NsPlanner *planner, const Node *node)
{
    if (!planner->measured || planner->blind & NS_BLIND_LINKS)
        return 0;
    if (!node)
        return 1 / (planner->head_bandwidth > 0 ? planner->head_bandwidth : planner->best_bandwidth);
    return node->bandwidth > 0 ? 1 / node->bandwidth : planner->measured / planner->bandwidth;
}

/* A pool that has never lost a node is not insured against that. */
double hosts_hazard(const NsPlanner *planner, const Node *node, double now, double horizon)
{
    bool has_failed = node->uptime.failures || planner->last_fall > 0;
    return has_failed && !(planner->blind & NS_BLIND_RELIABILITY)
               ? prospect_hazard(planner, node, now, horizon)
               : 0;
}

double hosts_turnaround(const NsPlanner *planner)
{
    return NS_RESULT_DELAY + 2 * planner->commit_time;
}

void hosts_book(NsPlanner *planner, Node *from, Node *to, double bytes, double now)
{
    double *sending = from ? &from->sending : &planner->head_sending;
    *sending = fmax(*sending, now) + bytes * hosts_slowness(planner, from);
    to->receiving = fmax(to->receiving, now) + bytes * hosts_slowness(planner, to);
}

/* One that is overdue is taken to need as long again as it is late. */
static double rest_of(const Attempt *attempt, bool queued, double now)
{
    if (attempt->length == 0)
        return prospect_of(attempt, now).rest;
    return queued ? attempt->length : fabs(attempt->started + attempt->length - now);
}

/* Such a copy gives way to any work. */
static bool is_outrun(const Attempt *attempt, double now)
{
    for (const Attempt *twin = attempt->twin; twin != attempt; twin = twin->twin)
        if (twin->whereabouts == AT_NODE && rest_of(twin, false, now) < rest_of(attempt, false, now))
            return true;
    return false;
}

/* Sets `foreseen` for the node's attempts. Those past its slots are spread over the lanes in turn. */
static void foresee(const Node *node, double *free, uint32_t lanes, double now)
{
    uint32_t seen = 0;
    memset(free, 0, lanes * sizeof *free);
    for (GList *each = node->attempts.head; each; each = each->next) {
        Attempt *attempt = each->data;
        attempt->foreseen = 0;
        if (attempt->whereabouts != AT_NODE)
            continue;
        if (is_outrun(attempt, now)) {
            attempt->foreseen = INFINITY;
            continue;
        }
        double *lane = &free[seen % lanes];
        attempt->foreseen = *lane += rest_of(attempt, seen++ >= node->slots, now);
    }
}

static Host describe(const NsPlanner *planner, const Step *step, const Node *node, double now)
{
    NsEstimate estimate = { .per_cost = planner->blind & NS_BLIND_SPEED ? 1 : 1 / node->speed };
    if (step) {
        Step without_data = *step; /* a model has the transfers apart */
        without_data.bytes_per_cost = 0;
        estimate = estimate_of(&without_data, node);
    }
    return (Host){ node->id,
                   estimate.startup,
                   estimate.per_cost,
                   hosts_slowness(planner, node),
                   node->round_trip / 2,
                   .sending = node->sending - now,
                   .receiving = node->receiving - now };
}

uint32_t *hosts_add(Model *model, NsPlanner *planner, const Step *step, double horizon, double now)
{
    uint32_t nodes = g_hash_table_size(planner->nodes);
    uint32_t *hosts = g_new(uint32_t, nodes + 1);
    double free[MOST_PLANNED];
    for (NsNodeId id = 1; id <= nodes; id++) {
        const Node *node = planner_node(planner, id);
        hosts[id] = NONE;
        if (step ? !pairing_may_run(step, node) : !node->serving)
            continue;
        uint32_t lanes = MIN(node->slots, MOST_PLANNED);
        Host host = describe(planner, step, node, now);
        host.hazard = horizon > 0 ? hosts_hazard(planner, node, now, horizon) : 0;
        foresee(node, free, lanes, now);
        hosts[id] = model_add_host(model, host, free, lanes);
    }
    Host head = { .slowness = hosts_slowness(planner, NULL), .sending = planner->head_sending - now };
    hosts[NS_HEAD] = model_add_host(model, head, NULL, 0);
    model->commit = planner->commit_time;
    return hosts;
}
