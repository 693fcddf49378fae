/* The search for a plan: add the server that relieves the network most, again and again; go back to the
 * fewest that are nearly as good as the best; then move nodes and servers while that helps. */
#include "planner/centre/search.h"

#include <math.h>

/* Effort, in steps of a few nanoseconds. */
#define GROWTH_STEPS 700e6
#define POLISH_STEPS 150e6
#define STEPS_A_SERVER 6e6
#define STEPS_A_NODE 2e6 /* small networks need less */

#define SHAKES 60

static void allow_steps(NsSearch *search, double most)
{
    double share = fmin(1, STEPS_A_NODE * search->flows->nodes->len / GROWTH_STEPS);
    search->limit = search->flows->steps + (int64_t)(most * share);
}

static bool strains_less(NsScore left, NsScore right)
{
    if (fabs(left.strain - right.strain) > 1e-6 * right.strain)
        return left.strain < right.strain;
    return left.typical < right.typical * (1 - 1e-6);
}

static bool is_slower(NsScore left, NsScore right)
{
    return left.time > right.time * (1 + 1e-9);
}

static bool is_quicker_for_most(NsScore left, NsScore right)
{
    return is_slower(right, left) || (!is_slower(left, right) && left.typical < right.typical);
}

static void note_gain(NsSearch *search, NsScore score)
{
    ns_gains_note(search->gains, (NsGain){ search->flows->servers->len, score.time, score.typical });
}

static bool is_better(NsScore left, NsScore right)
{
    return is_slower(right, left) || (!is_slower(left, right) && strains_less(left, right));
}

static NsScore rescale(NsFlows *flows)
{
    NsScore score = ns_flows_score(flows);
    if (score.time > 0 && isfinite(score.time))
        flows->scale = score.time;
    return score;
}

static void shuffle(NsSearch *search, GArray *indices)
{
    uint32_t *items = (uint32_t *)indices->data;
    for (guint i = indices->len; i > 1; i--) {
        uint32_t other = ns_draw_below(search->random, i), last = items[i - 1];
        items[i - 1] = items[other];
        items[other] = last;
    }
}

/* Lets nodes choose their sources anew, for as long as that helps and `limit` allows. */
static NsScore settle_all(NsSearch *search, int64_t limit)
{
    NsFlows *flows = search->flows;
    NsScore score = ns_flows_score(flows);
    while (flows->steps < limit) {
        guint before = flows->moves->len, count = flows->nodes->len,
              first = ns_draw_below(search->random, count);
        for (guint i = 0; i < count && flows->steps < limit; i++)
            ns_flows_settle(flows, ns_index_at(flows->nodes, (first + i) % count), NS_NO_VERTEX);
        if (flows->moves->len == before)
            break;
        NsScore next = ns_flows_score(flows);
        if (!is_better(next, score)) {
            ns_flows_undo(flows, before);
            return ns_flows_score(flows);
        }
        score = next;
    }
    return score;
}

/* No plan is quicker than one flow into the node whose widest link is the narrowest. */
static double time_floor(const NsFlows *flows)
{
    g_autofree double *quickest = g_new(double, flows->count);
    for (uint32_t v = 0; v < flows->count; v++)
        quickest[v] = INFINITY;
    for (uint32_t arc = 0; arc < 2 * flows->network->links->len; arc++)
        quickest[flows->arcs[arc].start] = fmin(quickest[flows->arcs[arc].start], flows->arcs[arc].flow);
    double floor = flows->nodes->len > 0 ? quickest[flows->network->head] : 0;
    for (guint i = 0; i < flows->nodes->len; i++)
        floor = fmax(floor, quickest[ns_index_at(flows->nodes, i)]);
    return floor;
}

/* Adds up to `most` servers, and goes back to the fewest whose time is within `margin` of the best. */
static void grow(NsSearch *search, uint32_t most, double margin)
{
    NsFlows *flows = search->flows;
    g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(guint));
    NsScore score = rescale(flows);
    double best = score.time, floor = time_floor(flows), least_strain = score.strain;
    allow_steps(search, fmin(GROWTH_STEPS, STEPS_A_SERVER * MAX(most, 40)));
    for (uint32_t servers = 0;; servers++) {
        note_gain(search, score);
        g_array_append_val(marks, flows->moves->len);
        if (servers == most || !ns_search_has_steps(search) || search->idle > 3 + servers / 8 ||
            best < floor * 1.001)
            break;
        /* The first servers matter most, and get the largest shares of the effort. */
        uint32_t expected = MIN(most - servers, 40 + 3 * servers + flows->nodes->len / 8);
        int64_t share = (search->limit - flows->steps) / expected / 2;
        if (!ns_search_add(search, flows->steps + share, strains_less))
            break;
        settle_all(search, flows->steps + share);
        score = rescale(flows);
        best = fmin(best, score.time);
        search->idle = score.strain < least_strain * (1 - 1e-6) ? 0 : search->idle + 1;
        least_strain = fmin(least_strain, score.strain);
    }
    search->idle = 0;
    guint chosen = 0;
    while (g_array_index(search->gains, NsGain, chosen).seconds * (1 - margin) > best)
        chosen++;
    ns_flows_undo(flows, g_array_index(marks, guint, chosen));
}

/* Keeps the changes since `before` if they improve on *score. */
static bool keep_if_better(NsFlows *flows, guint before, NsScore *score)
{
    NsScore next = ns_flows_score(flows);
    if (is_better(next, *score)) {
        *score = next;
        return true;
    }
    ns_flows_undo(flows, before);
    ns_flows_score(flows);
    return false;
}

/* Brings the servers to this number. Those that would not help, or for which the steps run out, get no group.
 */
static void fill_up(NsSearch *search, uint32_t servers)
{
    NsFlows *flows = search->flows;
    allow_steps(search, POLISH_STEPS);
    NsScore score = rescale(flows);
    for (uint32_t left = servers - flows->servers->len; left > 0 && ns_search_has_steps(search); left--) {
        guint before = flows->moves->len;
        ns_search_add(search, flows->steps + (search->limit - flows->steps) / left, is_better);
        search->idle = keep_if_better(flows, before, &score) ? 0 : search->idle + 1;
        note_gain(search, score);
    }
    search->idle = 0;
    for (guint i = 0; i < flows->nodes->len && flows->servers->len < servers; i++)
        if (ns_flows_is_candidate(flows, ns_index_at(flows->nodes, i)))
            ns_flows_switch_role(flows, ns_index_at(flows->nodes, i));
}

static bool try_other_sources(NsSearch *search, uint32_t node, NsScore *score)
{
    NsFlows *flows = search->flows;
    uint32_t count = flows->servers->len + 1, first = ns_draw_below(search->random, count);
    for (uint32_t i = 0; i < count && ns_search_has_steps(search); i++) {
        uint32_t place = (first + i) % count;
        uint32_t source = place == 0 ? flows->network->head : ns_index_at(flows->servers, place - 1);
        if (source == flows->source[node] || ns_flows_passes(flows, source, node))
            continue;
        guint before = flows->moves->len;
        ns_flows_move(flows, node, source);
        if (keep_if_better(flows, before, score))
            return true;
    }
    return false;
}

/* Looks for another source for the last node or a server above it: first for the one that crosses their
 * busiest arc. */
static bool hasten_last(NsSearch *search, NsScore *score)
{
    NsFlows *flows = search->flows;
    uint32_t head = flows->network->head, crossing = score->last;
    while (flows->source[crossing] != head &&
           flows->feeds[flows->source[crossing]].busiest == flows->feeds[crossing].busiest)
        crossing = flows->source[crossing];
    if (try_other_sources(search, crossing, score))
        return true;
    for (uint32_t node = score->last; node != head; node = flows->source[node])
        if (node != crossing && try_other_sources(search, node, score))
            return true;
    return false;
}

static GArray *shuffled_servers(NsSearch *search)
{
    GArray *servers = g_array_copy(search->flows->servers);
    shuffle(search, servers);
    return servers;
}

/* Tries to replace each server by a better one. */
static bool swap_servers(NsSearch *search, NsScore *score)
{
    NsFlows *flows = search->flows;
    g_autoptr(GArray) servers = shuffled_servers(search);
    int64_t share = (search->limit - flows->steps) / (4 * MIN(servers->len, 25) + 1);
    bool improved = false;
    for (guint i = 0; i < servers->len && ns_search_has_steps(search); i++) {
        uint32_t server = ns_index_at(servers, i);
        if (search->served[server])
            continue;
        guint before = flows->moves->len;
        ns_flows_close(flows, server);
        ns_search_add(search, flows->steps + share, is_better);
        settle_all(search, flows->steps + share);
        improved |= keep_if_better(flows, before, score);
    }
    return improved;
}

static NsScore descend(NsSearch *search)
{
    rescale(search->flows);
    NsScore score = settle_all(search, (search->flows->steps * 3 + search->limit) / 4);
    do {
        while (hasten_last(search, &score))
            ;
    } while (ns_search_has_steps(search) && swap_servers(search, &score));
    return score;
}

/* Leaves a local optimum, by putting random nodes in the place of two servers. */
static void shake(NsSearch *search)
{
    NsFlows *flows = search->flows;
    g_autoptr(GArray) servers = shuffled_servers(search);
    for (guint i = 0; i < MIN(servers->len, 2); i++) {
        uint32_t node = ns_index_at(flows->nodes, ns_draw_below(search->random, flows->nodes->len));
        if (!ns_flows_is_candidate(flows, node) || search->served[ns_index_at(servers, i)])
            continue;
        ns_flows_close(flows, ns_index_at(servers, i));
        ns_flows_score(flows);
        ns_search_open(search, node);
    }
}

static void polish(NsSearch *search)
{
    NsFlows *flows = search->flows;
    if (flows->servers->len == 0)
        return;
    allow_steps(search, POLISH_STEPS);
    NsScore score = descend(search);
    for (int i = 0; i < SHAKES && ns_search_has_steps(search); i++) {
        guint before = flows->moves->len;
        shake(search);
        descend(search);
        keep_if_better(flows, before, &score);
    }
    note_gain(search, score);
}

/* Dismisses the servers that the plan can do without, and still be within the margin of the best time seen.
 */
static void prune(NsSearch *search)
{
    NsFlows *flows = search->flows;
    double best = INFINITY;
    for (guint i = 0; i < search->gains->len; i++)
        best = fmin(best, g_array_index(search->gains, NsGain, i).seconds);
    allow_steps(search, POLISH_STEPS / 3);
    g_autoptr(GArray) servers = shuffled_servers(search);
    for (guint i = 0; i < servers->len; i++) {
        uint32_t server = ns_index_at(servers, i);
        guint before = flows->moves->len;
        if (flows->members[server] > 0 && !ns_search_has_steps(search))
            continue;
        ns_flows_close(flows, server);
        NsScore score = ns_flows_score(flows);
        note_gain(search, score);
        if (score.time * (1 - NS_SERVER_MARGIN) > best)
            ns_flows_undo(flows, before);
    }
}

/* One node behind a thin link may fix the plan's time, while the others could still have their data much
 * sooner. So servers are added while each cuts the typical time by the margin. */
static void hasten_most(NsSearch *search, uint32_t most)
{
    NsFlows *flows = search->flows;
    allow_steps(search, POLISH_STEPS);
    NsScore score = ns_flows_score(flows);
    while (flows->servers->len < most && ns_search_has_steps(search)) {
        guint before = flows->moves->len;
        if (!ns_search_add(search, flows->steps + (search->limit - flows->steps) / 10, is_quicker_for_most))
            return;
        NsScore next = ns_flows_score(flows);
        note_gain(search, next);
        if (is_slower(next, score) || next.typical >= score.typical * (1 - NS_SERVER_MARGIN)) {
            ns_flows_undo(flows, before);
            return;
        }
        score = next;
    }
}

static void place_given(NsSearch *search, uint32_t servers)
{
    grow(search, servers, 0);
    fill_up(search, servers);
    polish(search);
}

static void place_chosen(NsSearch *search, uint32_t most)
{
    grow(search, most, NS_SERVER_MARGIN);
    prune(search);
    polish(search);
    prune(search);
    hasten_most(search, most);
}

/* Puts the present placement in force as far as it still can be, and finds a source for the other nodes. */
static NsPlacement *carry_over(const NsNetwork *network, const NsPlaceQuery *query)
{
    g_autoptr(NsFlows) flows = ns_flows_new(network, query->demand);
    for (guint i = 0; i < flows->nodes->len; i++) {
        uint32_t node = ns_index_at(flows->nodes, i), source = query->present[node];
        if (source >= flows->count || flows->source[source] == NS_NO_VERTEX ||
            !ns_vertex_may_serve(ns_network_vertex(network, source)) || ns_flows_passes(flows, source, node))
            continue;
        if (!flows->serves[source])
            ns_flows_switch_role(flows, source);
        ns_flows_move(flows, node, source);
    }
    rescale(flows);
    for (guint i = 0; i < flows->nodes->len; i++) {
        uint32_t node = ns_index_at(flows->nodes, i);
        if (flows->source[node] != query->present[node])
            ns_flows_settle(flows, node, NS_NO_VERTEX);
    }
    return ns_flows_placement(flows);
}

static NsPlacement *search_plan(const NsNetwork *network, const NsPlaceQuery *query,
                                const NsPlacement *present)
{
    g_autoptr(NsFlows) flows = ns_flows_new(network, query->demand);
    g_autoptr(NsSearch) search = ns_search_new(flows, query->seed, present);
    shuffle(search, flows->nodes);
    if (query->servers)
        place_given(search, query->servers);
    else
        place_chosen(search, query->most_servers ? query->most_servers : NS_MOST_SERVERS);
    NsPlacement *plan = ns_flows_placement(flows);
    g_array_append_vals(plan->gains, search->gains->data, search->gains->len);
    return plan;
}

static bool may_stay(const NsPlacement *present, const NsPlacement *found, const NsPlaceQuery *query)
{
    uint32_t servers = present->servers->len;
    if (query->servers ? servers != found->servers->len
                       : query->most_servers && servers > query->most_servers)
        return false;
    return present->time * (1 - NS_MOVE_MARGIN) <= found->time &&
           present->typical * (1 - NS_MOVE_MARGIN) <= found->typical;
}

NsPlacement *ns_place(const NsNetwork *network, const NsPlaceQuery *query)
{
    g_autoptr(NsPlacement) present = query->present ? carry_over(network, query) : NULL;
    g_autoptr(NsPlacement) found = search_plan(network, query, present);
    if (!present || !may_stay(present, found, query))
        return g_steal_pointer(&found);
    present->kept = true;
    g_array_append_vals(present->gains, found->gains->data, found->gains->len);
    return g_steal_pointer(&present);
}

NsPlacement *ns_place_at(const NsNetwork *network, NsDemand demand, const uint32_t *servers, uint32_t count)
{
    g_autoptr(NsFlows) flows = ns_flows_new(network, demand);
    for (uint32_t i = 0; i < count; i++)
        if (flows->source[servers[i]] != NS_NO_VERTEX && !flows->serves[servers[i]])
            ns_flows_switch_role(flows, servers[i]);
    g_autofree double *least = g_new(double, flows->count);
    for (guint i = 0; i <= flows->servers->len; i++) {
        uint32_t source = i == 0 ? network->head : ns_index_at(flows->servers, i - 1);
        ns_flows_tree(flows, source); /* now, for a move must not call the router below */
        const NsRoute *routes = ns_routes_from(flows->router, source);
        for (guint j = 0; j < flows->nodes->len; j++) {
            uint32_t node = ns_index_at(flows->nodes, j);
            double cost = ns_route_cost(&routes[node], demand.common + flows->own[node],
                                        ns_network_vertex(network, source));
            if (!flows->serves[node] && (i == 0 || cost < least[node])) {
                least[node] = cost;
                ns_flows_move(flows, node, source);
            }
        }
    }
    return ns_flows_placement(flows);
}
