/* The flow centre, as a series of covers: each must reach every node at less than the worst cost of the last.
 *
 * A few outlying nodes decide where the servers go. So a node becomes a client of the cover only once it has
 * been left out, and the costs between all pairs are never needed. */
#include "planner/centre/cover.h"

#include "common/sort.h"

#include <math.h>

/* Effort, in steps of a few nanoseconds. */
#define ALL_STEPS 900e6
#define BOUND_STEPS 60e6 /* to get below one bound */
#define GLANCE 0.03      /* the part of these for a number of servers that is only shown */

#define MOST_GLANCES 8
#define BELOW (1 - 1e-12) /* sums in the two directions differ by less */

typedef struct {
    double rank; /* the least comes first */
    uint32_t node;
} Outlier;

typedef struct {
    const NsNetwork *network;
    uint32_t count; /* of vertices */
    NsRouter *router;
    double *bytes;
    GRand *random;
    int64_t steps;

    GArray *servers;
    GArray *measured; /* the servers that the next three describe */
    double **rows;    /* for each of them, the cost to each vertex */
    uint32_t *nearest;
    double *costs;
    double *column; /* scratch */
} Search;

static const NsVertex *vertex_at(const Search *search, uint32_t index)
{
    return ns_network_vertex(search->network, index);
}

static const NsRoute *routes_from(Search *search, uint32_t vertex)
{
    search->steps += ns_router_effort(search->router);
    return ns_routes_from(search->router, vertex);
}

/* The cost to a node from each vertex. */
static const double *costs_to(Search *search, uint32_t node)
{
    const NsRoute *routes = routes_from(search, node);
    for (uint32_t v = 0; v < search->count; v++)
        search->column[v] = ns_vertex_may_serve(vertex_at(search, v))
                                ? ns_route_cost(&routes[v], search->bytes[node], vertex_at(search, v))
                                : INFINITY;
    return search->column;
}

static void offer(Search *search, uint32_t server, uint32_t node)
{
    if (search->rows[server][node] < search->costs[node] || server == node) {
        search->costs[node] = search->rows[server][node];
        search->nearest[node] = server;
    }
}

static void measure_server(Search *search, uint32_t server)
{
    const NsRoute *routes = routes_from(search, server);
    search->rows[server] = g_new(double, search->count);
    g_array_append_val(search->measured, server);
    for (uint32_t v = 0; v < search->count; v++) {
        search->rows[server][v] = ns_route_cost(&routes[v], search->bytes[v], vertex_at(search, server));
        offer(search, server, v);
    }
}

static void forget_dismissed(Search *search)
{
    g_autofree bool *serves = g_new0(bool, search->count);
    for (guint i = 0; i < search->servers->len; i++)
        serves[ns_index_at(search->servers, i)] = true;
    for (guint i = search->measured->len; i-- > 0;)
        if (!serves[ns_index_at(search->measured, i)]) {
            g_clear_pointer(&search->rows[ns_index_at(search->measured, i)], g_free);
            g_array_remove_index_fast(search->measured, i);
        }
    for (uint32_t v = 0; v < search->count; v++) {
        if (search->nearest[v] == NS_NO_VERTEX || serves[search->nearest[v]])
            continue;
        search->nearest[v] = NS_NO_VERTEX;
        search->costs[v] = INFINITY;
        for (guint i = 0; i < search->measured->len; i++)
            offer(search, ns_index_at(search->measured, i), v);
        search->steps += 2 * search->measured->len;
    }
}

/* Finds each vertex's nearest server, and returns the worst cost. */
static double measure(Search *search)
{
    forget_dismissed(search);
    for (guint i = 0; i < search->servers->len; i++)
        if (!search->rows[ns_index_at(search->servers, i)])
            measure_server(search, ns_index_at(search->servers, i));
    double worst = 0;
    for (uint32_t v = 0; v < search->count; v++)
        if (vertex_at(search, v)->works)
            worst = MAX(worst, search->costs[v]);
    search->steps += 3 * search->count;
    return worst;
}

/* The node with the worst cost or, if it may not serve, the best server for it. */
static uint32_t farthest_candidate(Search *search)
{
    uint32_t farthest = NS_NO_VERTEX, best = NS_NO_VERTEX;
    for (uint32_t v = 0; v < search->count; v++)
        if (vertex_at(search, v)->works && !search->rows[v] &&
            (farthest == NS_NO_VERTEX || search->costs[v] > search->costs[farthest]))
            farthest = v;
    if (vertex_at(search, farthest)->may_serve)
        return farthest;
    const double *costs = costs_to(search, farthest);
    for (uint32_t v = 0; v < search->count; v++)
        if (ns_vertex_may_serve(vertex_at(search, v)) && !search->rows[v] &&
            (best == NS_NO_VERTEX || costs[v] < costs[best]))
            best = v;
    return best;
}

static void resize(Search *search, uint32_t servers)
{
    g_array_set_size(search->servers, MIN(search->servers->len, servers));
    measure(search);
    while (search->servers->len < servers) {
        uint32_t server = farthest_candidate(search);
        g_array_append_val(search->servers, server);
        measure_server(search, server);
    }
}

/* Makes clients of the worst nodes at or above the bound: one for each server, as its others lie close by. */
static void add_outliers(Search *search, NsCover *cover, double bound)
{
    g_autoptr(GArray) outliers = g_array_new(FALSE, FALSE, sizeof(Outlier));
    for (uint32_t v = 0; v < search->count; v++)
        if (vertex_at(search, v)->works && search->costs[v] >= bound && !ns_cover_has_client(cover, v)) {
            Outlier outlier = { -search->costs[v], v };
            g_array_append_val(outliers, outlier);
        }
    ns_sort_by_number(outliers);
    g_autofree bool *done = g_new0(bool, search->count + 1);
    for (guint i = 0; i < outliers->len; i++) {
        uint32_t node = g_array_index(outliers, Outlier, i).node,
                 group = MIN(search->nearest[node], search->count);
        if (!done[group])
            ns_cover_add_client(cover, node, costs_to(search, node));
        done[group] = true;
    }
    search->steps += 2 * search->count + 10 * outliers->len;
}

/* The two methods take turns, with twice the effort each time. */
static NsCoverAnswer find_cover(Search *search, NsCover *cover, int64_t effort, int64_t limit)
{
    NsCoverAnswer answer = NS_COVER_UNKNOWN;
    limit = MIN(limit, search->steps + effort);
    for (int64_t turn = 20000; answer == NS_COVER_UNKNOWN && search->steps < limit; turn *= 2)
        if ((answer = ns_cover_search(cover, MIN(limit, search->steps + turn))) == NS_COVER_UNKNOWN)
            answer = ns_cover_enumerate(cover, search->steps + MIN(turn, effort) / 4);
    return answer;
}

static void record(const Search *search, double worst, NsPlacement *best)
{
    best->worst = best->time = worst;
    g_array_set_size(best->servers, 0);
    g_array_append_vals(best->servers, search->servers->data, search->servers->len);
    for (uint32_t v = 0; v < search->count; v++)
        if (vertex_at(search, v)->works) {
            best->source[v] = search->nearest[v];
            best->seconds[v] = search->costs[v];
        }
}

static void start_from(Search *search, const NsPlacement *placement)
{
    g_array_set_size(search->servers, 0);
    g_array_append_vals(search->servers, placement->servers->data, placement->servers->len);
}

/* Starts from the servers that are there, and leaves the best. `effort` is a part of the full one. */
static NsPlacement *solve(Search *search, uint32_t servers, double effort)
{
    int64_t limit = search->steps + (int64_t)(effort * ALL_STEPS);
    resize(search, servers);
    NsPlacement *best = ns_placement_new(search->network);
    g_autoptr(NsCover) cover = ns_cover_new(search->count, search->servers, search->random, &search->steps);
    record(search, measure(search), best);
    ns_cover_lower_bound(cover, best->worst * BELOW * BELOW);
    NsCoverAnswer answer = servers > 0 ? NS_COVER_FOUND : NS_COVER_IMPOSSIBLE;
    while (answer == NS_COVER_FOUND && best->worst > 0) {
        add_outliers(search, cover, best->worst * BELOW);
        answer = find_cover(search, cover, (int64_t)(effort * BOUND_STEPS), limit);
        double worst = answer == NS_COVER_FOUND ? measure(search) : INFINITY;
        if (worst < best->worst * BELOW) {
            record(search, worst, best);
            ns_cover_lower_bound(cover, worst * BELOW * BELOW);
        }
    }
    best->exact = answer != NS_COVER_UNKNOWN;
    start_from(search, best);
    ns_indices_sort(best->servers);
    return best;
}

/* Servers pay if they cut the worst cost by the margin each, one by one or several together. */
static uint32_t choose_count(Search *search, uint32_t most, GArray *gains)
{
    g_autoptr(NsPlacement) chosen = NULL;
    for (uint32_t servers = 1; servers <= most; servers++) {
        g_autoptr(NsPlacement) next = solve(search, servers, GLANCE);
        ns_gains_note(gains, (NsGain){ servers, next->worst });
        if (!chosen || isinf(chosen->worst) ||
            next->worst < chosen->worst * pow(1 - NS_SERVER_MARGIN, servers - chosen->servers->len)) {
            ns_placement_free(chosen);
            chosen = g_steal_pointer(&next);
        }
    }
    if (chosen)
        start_from(search, chosen);
    return search->servers->len;
}

static void glance(Search *search, uint32_t servers, GArray *gains)
{
    g_autoptr(NsPlacement) placement = solve(search, servers, GLANCE);
    ns_gains_note(gains, (NsGain){ servers, placement->worst });
}

static NsPlacement *search_centre(Search *search, const NsPlaceQuery *query)
{
    uint32_t candidates = 0, nodes = 0;
    for (uint32_t v = 0; v < search->count; v++) {
        candidates += ns_vertex_may_serve(vertex_at(search, v));
        nodes += vertex_at(search, v)->works;
        search->nearest[v] = NS_NO_VERTEX;
        search->costs[v] = INFINITY;
    }
    g_autoptr(GArray) gains = g_array_new(FALSE, FALSE, sizeof(NsGain));
    uint32_t servers = MIN(query->servers, candidates);
    if (query->servers == 0) {
        uint32_t most = query->most_servers ? query->most_servers : CLAMP(nodes / 2, 1, NS_MOST_CHOSEN);
        servers = choose_count(search, MIN(most, candidates), gains);
    } else {
        for (uint32_t fewer = 1; fewer < MIN(servers, MOST_GLANCES); fewer++)
            glance(search, fewer, gains);
    }
    NsPlacement *best = solve(search, servers, 1);
    ns_gains_note(gains, (NsGain){ servers, best->worst });
    if (servers < candidates)
        glance(search, servers + 1, gains);
    g_array_append_vals(best->gains, gains->data, gains->len);
    return best;
}

NsPlacement *ns_flow_centre(const NsNetwork *network, const NsPlaceQuery *query)
{
    uint32_t count = network->vertices->len;
    g_autoptr(NsRouter) router = ns_router_new(network);
    g_autoptr(GRand) random = g_rand_new_with_seed(query->seed);
    g_autoptr(GArray) servers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) measured = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree double *bytes = ns_own_bytes(network, query->demand);
    g_autofree double **rows = g_new0(double *, count);
    g_autofree uint32_t *nearest = g_new(uint32_t, count);
    g_autofree double *costs = g_new(double, count);
    g_autofree double *column = g_new(double, count);
    for (uint32_t v = 0; v < count; v++)
        bytes[v] += query->demand.common;

    Search search = { network, count,    router, bytes,   random, 0,
                      servers, measured, rows,   nearest, costs,  column };
    NsPlacement *placement = search_centre(&search, query);
    for (uint32_t v = 0; v < count; v++)
        g_free(rows[v]);
    return placement;
}
