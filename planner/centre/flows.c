#include "planner/centre/flows.h"

#include <math.h>

#define INSTANT 1e-12      /* seconds, so that a time of 0 has a logarithm */
#define CLEARLY (1 - 1e-9) /* so that rounding moves nobody */

const uint32_t *ns_flows_tree(NsFlows *flows, uint32_t sender)
{
    if (flows->trees[sender])
        return flows->trees[sender];
    const NsRoute *routes = ns_routes_from(flows->router, sender);
    uint32_t *tree = g_new(uint32_t, flows->count);
    for (uint32_t v = 0; v < flows->count; v++)
        tree[v] = routes[v].arc;
    flows->steps += ns_router_effort(flows->router);
    return flows->trees[sender] = tree;
}

/* Puts the node's flow on the route from its source, or with `sign` -1 takes it off. */
static void lay(NsFlows *flows, uint32_t node, int sign)
{
    uint32_t source = flows->source[node];
    const uint32_t *tree = ns_flows_tree(flows, source);
    for (uint32_t v = node; v != source; flows->steps++) {
        NsArcLoad *arc = &flows->arcs[tree[v]];
        arc->flows += (uint32_t)sign;
        arc->seconds = arc->fixed + arc->flows * arc->flow;
        v = arc->start;
    }
    flows->members[source] += (uint32_t)sign;
}

static void describe_arcs(NsFlows *flows)
{
    const NsNetwork *network = flows->network;
    for (uint32_t arc = 0; arc < 2 * network->links->len; arc++) {
        const NsNetworkLink *link = ns_arc_link(network, arc);
        uint32_t start = ns_arc_start(network, arc);
        flows->arcs[arc] = (NsArcLoad){
            .flow = flows->demand.common / link->bandwidth,
            .latency = link->latency,
            .availability = link->availability * ns_network_vertex(network, start)->availability,
            .start = start,
        };
    }
}

static void start_at_head(NsFlows *flows)
{
    const NsNetwork *network = flows->network;
    const uint32_t *tree = ns_flows_tree(flows, network->head);
    for (uint32_t node = 0; node < flows->count; node++) {
        flows->source[node] = NS_NO_VERTEX;
        if (!ns_network_vertex(network, node)->works || tree[node] == NS_NO_ARC)
            continue;
        for (uint32_t v = node; flows->own[node] > 0 && v != network->head; v = flows->arcs[tree[v]].start)
            flows->arcs[tree[v]].fixed += flows->own[node] / ns_arc_link(network, tree[v])->bandwidth;
        g_array_append_val(flows->nodes, node);
        flows->source[node] = network->head;
        lay(flows, node, 1);
    }
}

NsFlows *ns_flows_new(const NsNetwork *network, NsDemand demand)
{
    g_assert(network->head < network->vertices->len);
    uint32_t count = network->vertices->len;
    NsFlows *flows = g_new(NsFlows, 1);
    *flows = (NsFlows){
        .network = network,
        .demand = demand,
        .router = ns_router_new(network),
        .count = count,
        .trees = g_new0(uint32_t *, count),
        .arcs = g_new0(NsArcLoad, 2 * (size_t)network->links->len + 1),
        .own = ns_own_bytes(network, demand),
        .nodes = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .servers = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .serves = g_new0(bool, count),
        .source = g_new(uint32_t, count),
        .members = g_new0(uint32_t, count),
        .moves = g_array_new(FALSE, FALSE, sizeof(NsMove)),
        .feeds = g_new0(NsFeed, count),
        .fed = g_new0(uint32_t, count),
        .scale = 1,
    };
    describe_arcs(flows);
    start_at_head(flows);
    double time = ns_flows_score(flows).time;
    flows->scale = time > 0 ? time : 1;
    return flows;
}

void ns_flows_free(NsFlows *flows)
{
    for (uint32_t v = 0; v < flows->count; v++)
        g_free(flows->trees[v]);
    g_free(flows->trees);
    ns_router_free(flows->router);
    g_free(flows->arcs);
    g_free(flows->own);
    g_array_unref(flows->nodes);
    g_array_unref(flows->servers);
    g_array_unref(flows->moves);
    g_free(flows->serves);
    g_free(flows->source);
    g_free(flows->members);
    g_free(flows->feeds);
    g_free(flows->fed);
    g_free(flows);
}

bool ns_flows_passes(NsFlows *flows, uint32_t vertex, uint32_t node)
{
    if (flows->members[node] == 0)
        return vertex == node;
    for (; vertex != NS_NO_VERTEX; vertex = flows->source[vertex], flows->steps++)
        if (vertex == node)
            return true;
    return false;
}

static void apply(NsFlows *flows, NsMove move)
{
    if (move.source != NS_NO_VERTEX) {
        lay(flows, move.node, -1);
        flows->source[move.node] = move.source;
        lay(flows, move.node, 1);
    } else if ((flows->serves[move.node] = !flows->serves[move.node])) {
        g_array_append_val(flows->servers, move.node);
    } else {
        ns_indices_remove(flows->servers, move.node);
    }
}

void ns_flows_move(NsFlows *flows, uint32_t node, uint32_t source)
{
    NsMove back = { node, flows->source[node] };
    g_array_append_val(flows->moves, back);
    apply(flows, (NsMove){ node, source });
}

void ns_flows_switch_role(NsFlows *flows, uint32_t node)
{
    NsMove change = { node, NS_NO_VERTEX };
    g_array_append_val(flows->moves, change);
    apply(flows, change);
}

void ns_flows_undo(NsFlows *flows, guint length)
{
    for (guint i = flows->moves->len; i-- > length;)
        apply(flows, g_array_index(flows->moves, NsMove, i));
    g_array_set_size(flows->moves, length);
}

static NsFeed leaving(const NsFlows *flows, uint32_t source)
{
    NsFeed feed = flows->feeds[source];
    if (source != flows->network->head)
        feed.latency += flows->demand.relay_delay;
    return feed;
}

/* The strain that one more flow would add to the route; INFINITY once it is past `limit`. Most of it falls on
 * the other flows there. Only the part that the node and its group bear grows with the latency and the
 * failures on their way from the head. */
static double price(NsFlows *flows, uint32_t node, uint32_t source, double limit)
{
    const uint32_t *tree = ns_flows_tree(flows, source);
    NsFeed feed = leaving(flows, source);
    double added = 0, unit = 1 / flows->scale;
    for (uint32_t v = node; v != source; flows->steps += 2) {
        const NsArcLoad *arc = &flows->arcs[tree[v]];
        added += ns_strain((arc->seconds + arc->flow) * unit) - ns_strain(arc->seconds * unit);
        if (added * NS_STRAIN_POWER > limit)
            return INFINITY;
        feed.latency += arc->latency;
        feed.availability *= arc->availability;
        v = arc->start;
    }
    double own = (1 + flows->members[node]) *
                 ns_strain((1 + feed.latency * unit) * flows->availability / feed.availability);
    return added * (NS_STRAIN_POWER + own) + ns_strain(feed.latency * unit / feed.availability);
}

double ns_flows_relief(NsFlows *flows, uint32_t node, uint32_t source)
{
    if (source == flows->source[node])
        return 0;
    lay(flows, node, -1);
    double now = price(flows, node, flows->source[node], INFINITY), then = price(flows, node, source, now);
    lay(flows, node, 1);
    flows->steps += 8;
    return then < now * CLEARLY && !ns_flows_passes(flows, source, node) ? now / then : 0;
}

bool ns_flows_settle(NsFlows *flows, uint32_t node, uint32_t shunned)
{
    uint32_t present = flows->source[node], best = present == shunned ? flows->source[shunned] : present;
    lay(flows, node, -1);
    double least = price(flows, node, best, INFINITY);
    for (guint i = 0; i <= flows->servers->len; i++, flows->steps += 4) {
        uint32_t source = i == 0 ? flows->network->head : ns_index_at(flows->servers, i - 1);
        double then = source == shunned || source == node ? INFINITY : price(flows, node, source, least);
        if (then < least * CLEARLY && !ns_flows_passes(flows, source, node)) {
            least = then;
            best = source;
        }
    }
    lay(flows, node, 1);
    if (best != present)
        ns_flows_move(flows, node, best);
    return best != present;
}

static double feed_time(const NsFeed *feed)
{
    return (feed->latency + feed->busiest) / feed->availability;
}

static void trace_feed(NsFlows *flows, uint32_t node)
{
    if (flows->fed[node] == flows->round)
        return;
    uint32_t source = flows->source[node];
    trace_feed(flows, source);
    const uint32_t *tree = flows->trees[source];
    NsFeed feed = leaving(flows, source);
    for (uint32_t v = node; v != source; flows->steps++) {
        const NsArcLoad *arc = &flows->arcs[tree[v]];
        feed.latency += arc->latency;
        feed.availability *= arc->availability;
        feed.busiest = MAX(feed.busiest, arc->seconds);
        v = arc->start;
    }
    flows->feeds[node] = feed;
    flows->fed[node] = flows->round;
}

NsScore ns_flows_score(NsFlows *flows)
{
    uint32_t head = flows->network->head, arcs = 2 * flows->network->links->len;
    flows->feeds[head] = (NsFeed){ .availability = 1 };
    flows->fed[head] = ++flows->round;
    NsScore score = { .last = NS_NO_VERTEX };
    double unit = 1 / flows->scale, logs = 0, availability = 0;
    for (guint i = 0; i < flows->nodes->len; i++) {
        uint32_t node = ns_index_at(flows->nodes, i);
        trace_feed(flows, node);
        double time = feed_time(&flows->feeds[node]);
        score.strain += ns_strain(time * unit) / flows->nodes->len;
        logs += log(time + INSTANT);
        availability += flows->feeds[node].availability;
        if (i == 0 || time >= score.time) {
            score.time = time;
            score.last = node;
        }
    }
    for (uint32_t arc = 0; arc < arcs; arc++)
        score.strain += ns_strain(flows->arcs[arc].seconds * unit);
    score.strain = sqrt(sqrt(sqrt(score.strain))) * flows->scale;
    flows->availability = availability / MAX(flows->nodes->len, 1);
    score.typical = flows->nodes->len ? exp(logs / flows->nodes->len) : 0;
    flows->steps += arcs + 8 * flows->nodes->len + 10;
    return score;
}

static double cost_from_source(const NsFlows *flows, uint32_t node)
{
    uint32_t source = flows->source[node];
    double latency = 0, bandwidth = INFINITY, availability = 1;
    for (uint32_t v = node; v != source;) {
        uint32_t arc = flows->trees[source][v];
        latency += flows->arcs[arc].latency;
        availability *= flows->arcs[arc].availability;
        bandwidth = MIN(bandwidth, ns_arc_link(flows->network, arc)->bandwidth);
        v = flows->arcs[arc].start;
    }
    return (latency + (flows->demand.common + flows->own[node]) / bandwidth) / availability;
}

NsPlacement *ns_flows_placement(NsFlows *flows)
{
    NsPlacement *plan = ns_placement_new(flows->network);
    NsScore score = ns_flows_score(flows);
    plan->time = score.time;
    plan->typical = score.typical;
    for (uint32_t v = 0; v < flows->count; v++) {
        if ((plan->source[v] = flows->source[v]) == NS_NO_VERTEX)
            continue;
        plan->seconds[v] = feed_time(&flows->feeds[v]);
        if (flows->serves[v])
            g_array_append_val(plan->servers, v);
        else
            plan->worst = fmax(plan->worst, cost_from_source(flows, v));
    }
    return plan;
}
