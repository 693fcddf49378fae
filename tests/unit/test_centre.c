#include "planner/centre/placement.h"
#include "tests/unit/test.h"

#define MOST 11 /* vertices of a network that is searched exhaustively */

static double one_of(const double *values, size_t count)
{
    return values[test_below(count)];
}

/* With ties, parallel links, switches and nodes that may not serve. */
static NsNetwork *random_network(uint32_t count, bool connected)
{
    static const double availabilities[] = { 1, 1, 0.997, 0.93, 0.61 };
    static const double bandwidths[] = { 1e6, 7e6, 1e8, INFINITY };
    NsNetwork *network = ns_network_new();
    for (uint32_t v = 0; v < count; v++) {
        NsVertex *vertex = ns_network_vertex(network, ns_network_add_node(network, "n"));
        vertex->speed = 1 + test_below(4);
        vertex->availability = one_of(availabilities, G_N_ELEMENTS(availabilities));
        vertex->works = v == 0 || test_below(6);
        vertex->may_serve = v == 0 || (vertex->works && test_below(6));
    }
    for (uint32_t i = connected ? 1 : count, end = count + test_below(count + 1); i < end; i++)
        ns_network_add_link(network, (NsNetworkLink){
                                         .from = i < count ? i : test_below(count),
                                         .to = test_below(MIN(i, count)),
                                         .latency = test_below(8) / 64.0,
                                         .bandwidth = one_of(bandwidths, G_N_ELEMENTS(bandwidths)),
                                         .availability = one_of(availabilities, G_N_ELEMENTS(availabilities)),
                                     });
    return network;
}

static bool is_better_route(NsRoute left, NsRoute right)
{
    if (left.latency != right.latency)
        return left.latency < right.latency;
    if (fabs(left.availability - right.availability) > 1e-12)
        return left.availability > right.availability;
    return left.bandwidth > right.bandwidth;
}

static void try_all_paths(const NsNetwork *network, uint32_t here, unsigned seen, NsRoute path, NsRoute *best)
{
    if (is_better_route(path, best[here]))
        best[here] = path;
    if (seen)
        path.availability *= ns_network_vertex(network, here)->availability;
    seen |= 1U << here;
    for (guint i = 0; i < network->links->len; i++) {
        const NsNetworkLink *link = ns_network_link(network, i);
        uint32_t there = link->from == here ? link->to : link->to == here ? link->from : here;
        NsRoute longer = { path.latency + link->latency, fmin(path.bandwidth, link->bandwidth),
                           path.availability * link->availability };
        if (!(seen >> there & 1))
            try_all_paths(network, there, seen, longer, best);
    }
}

static void find_all_costs(const NsNetwork *network, NsDemand demand, double costs[MOST][MOST])
{
    uint32_t count = network->vertices->len, nodes = 0;
    double speed = 0;
    for (uint32_t v = 0; v < count; v++) {
        nodes += ns_network_vertex(network, v)->works;
        speed += ns_network_vertex(network, v)->works * ns_network_vertex(network, v)->speed;
    }
    for (uint32_t s = 0; s < count; s++) {
        NsRoute best[MOST];
        for (uint32_t v = 0; v < count; v++)
            best[v] = (NsRoute){ INFINITY, 1, 1 };
        try_all_paths(network, s, 0, (NsRoute){ 0, INFINITY, 1 }, best);
        for (uint32_t v = 0; v < count; v++) {
            double bytes =
                demand.common + demand.own * ns_network_vertex(network, v)->speed / (speed / nodes);
            costs[s][v] = (best[v].latency + bytes / best[v].bandwidth) / best[v].availability /
                          ns_network_vertex(network, s)->availability;
        }
    }
}

static double worst_of(const NsNetwork *network, double costs[MOST][MOST], unsigned servers)
{
    double worst = 0;
    for (uint32_t v = 0; v < network->vertices->len; v++) {
        double least = INFINITY;
        for (uint32_t s = 0; s < network->vertices->len; s++)
            least = servers >> s & 1 ? fmin(least, costs[s][v]) : least;
        worst = ns_network_vertex(network, v)->works ? fmax(worst, least) : worst;
    }
    return worst;
}

static bool are_close(double left, double right)
{
    return left == right || fabs(left - right) < 1e-9 * fmin(left, right);
}

TEST(the_flow_centre_equals_exhaustive_search)
{
    for (int trial = 0; trial < 600; trial++) {
        uint32_t count = 1 + test_below(MOST);
        g_autoptr(NsNetwork) network = random_network(count, trial % 10);
        NsPlaceQuery query = { { 1e6 * test_below(3), 1e6 * test_below(2) }, .servers = 1 + test_below(4) };
        double costs[MOST][MOST], least = INFINITY;
        find_all_costs(network, query.demand, costs);
        unsigned allowed = 0, found = 0;
        for (uint32_t v = 0; v < count; v++)
            allowed |= (unsigned)ns_network_vertex(network, v)->may_serve << v;
        int wanted = MIN((int)query.servers, __builtin_popcount(allowed));
        for (unsigned set = allowed; set; set = (set - 1) & allowed)
            if (__builtin_popcount(set) == wanted)
                least = fmin(least, worst_of(network, costs, set));

        g_autoptr(NsPlacement) centre = ns_flow_centre(network, &query);
        for (guint i = 0; i < centre->servers->len; i++)
            found |= 1U << g_array_index(centre->servers, uint32_t, i);
        EXPECT(__builtin_popcount(found & allowed) == wanted, "trial %d: servers %x", trial, found);
        EXPECT(are_close(centre->worst, least), "trial %d: %g, not %g", trial, centre->worst, least);
        EXPECT(are_close(worst_of(network, costs, found), least), "trial %d: other servers", trial);
        EXPECT(centre->exact, "trial %d: not proven", trial);
    }
}

/* Vertex 0 is the head. Each site is a switch behind a slow link, followed by its nodes. */
static NsNetwork *sites(uint32_t count, uint32_t nodes)
{
    NsNetwork *network = ns_network_new();
    network->head = ns_network_add_switch(network, "head");
    for (uint32_t site = 0; site < count; site++) {
        uint32_t hub = ns_network_add_switch(network, "hub");
        ns_network_add_link(network, (NsNetworkLink){ network->head, hub, 0.01, 1e6, 1 });
        for (uint32_t i = 0; i < nodes; i++)
            ns_network_add_link(network,
                                (NsNetworkLink){ hub, ns_network_add_node(network, "node"), 1e-4, 1e8, 1 });
    }
    return network;
}

static const NsDemand input = { .common = 1e8, .relay_delay = 0.01 };

static uint32_t server_at(const NsPlacement *placement, guint place)
{
    return g_array_index(placement->servers, uint32_t, place);
}

TEST(an_input_crosses_each_slow_link_once_though_no_server_helps_alone)
{
    g_autoptr(NsNetwork) network = sites(30, 6);
    g_autoptr(NsPlacement) plan = ns_place(network, &(NsPlaceQuery){ input });
    ck_assert_uint_eq(plan->servers->len, 30);
    for (guint i = 0; i < 30; i++)
        ck_assert_uint_eq((server_at(plan, i) - 1) / 7, i);
    EXPECT_NEAR(plan->time, 100, 0.001);
    EXPECT_NEAR(g_array_index(plan->gains, NsGain, 0).seconds, 600, 0.001);
    EXPECT_NEAR(g_array_index(plan->gains, NsGain, 29).seconds, 600, 0.001);
}

TEST(a_server_fetches_from_another_when_two_sites_share_a_slower_link)
{
    g_autoptr(NsNetwork) network = sites(2, 6);
    uint32_t gate = network->head;
    network->head = ns_network_add_switch(network, "far head");
    ns_network_add_link(network, (NsNetworkLink){ network->head, gate, 0.01, 1e6, 1 });
    g_autoptr(NsPlacement) plan = ns_place(network, &(NsPlaceQuery){ input });
    ck_assert_uint_eq(plan->servers->len, 2);
    EXPECT_NEAR(plan->time, 100, 0.001);
}

TEST(a_small_input_needs_no_server)
{
    g_autoptr(NsNetwork) network = sites(3, 6);
    g_autoptr(NsPlacement) plan =
        ns_place(network, &(NsPlaceQuery){ { .common = 100, .relay_delay = 0.01 } });
    ck_assert_uint_eq(plan->servers->len, 0);
}

TEST(the_most_available_node_that_may_serve_does)
{
    g_autoptr(NsNetwork) network = sites(1, 6);
    for (uint32_t v = 2; v < 8; v++)
        ns_network_vertex(network, v)->availability = 0.9 + 0.01 * v;
    ns_network_vertex(network, 7)->may_serve = false;
    g_autoptr(NsPlacement) plan = ns_place(network, &(NsPlaceQuery){ input });
    ck_assert_uint_eq(plan->servers->len, 1);
    ck_assert_uint_eq(server_at(plan, 0), 6);
}

TEST(servers_move_for_a_large_change_and_only_where_it_is)
{
    g_autoptr(NsNetwork) network = sites(3, 6);
    g_autoptr(NsPlacement) first = ns_place(network, &(NsPlaceQuery){ input });
    NsPlaceQuery query = { input, .seed = 5, .present = first->source };
    for (guint i = 0; i < 3; i++)
        ns_network_vertex(network, server_at(first, i))->availability = 0.99;
    g_autoptr(NsPlacement) same = ns_place(network, &query);
    ck_assert(same->kept);
    ck_assert_mem_eq(same->source, first->source, network->vertices->len * sizeof(uint32_t));

    ns_network_vertex(network, server_at(first, 1))->availability = 0.5;
    g_autoptr(NsPlacement) moved = ns_place(network, &query);
    ck_assert(!moved->kept);
    ck_assert_uint_eq(moved->servers->len, 3);
    for (guint i = 0; i < 3; i++)
        ck_assert_int_eq(server_at(moved, i) == server_at(first, i), i != 1);
}

TEST(a_member_of_its_group_takes_over_from_a_lost_server)
{
    g_autoptr(NsNetwork) network = sites(2, 3);
    g_autoptr(NsPlacement) plan = ns_place(network, &(NsPlaceQuery){ input });
    uint32_t lost = server_at(plan, 0), heir = ns_placement_mend(plan, network, input, lost);
    ck_assert_uint_eq(server_at(plan, 0), heir);
    for (uint32_t v = 2; v < 5; v++)
        ck_assert_uint_eq(plan->source[v], v == lost ? NS_NO_VERTEX : v == heir ? network->head : heir);

    uint32_t last = 2 + 3 + 4 - lost - heir;
    ns_network_vertex(network, last)->may_serve = false;
    ck_assert_uint_eq(ns_placement_mend(plan, network, input, heir), NS_NO_VERTEX);
    ck_assert_uint_eq(plan->source[last], network->head);
    ck_assert_uint_eq(plan->servers->len, 1);
}

static void check_plan(const NsNetwork *network, const NsPlacement *plan)
{
    g_autoptr(NsRouter) router = ns_router_new(network);
    const NsRoute *routes = ns_routes_from(router, network->head);
    g_autofree bool *serves = g_new0(bool, network->vertices->len);
    for (guint i = 0; i < plan->servers->len; i++) {
        EXPECT(ns_network_vertex(network, server_at(plan, i))->may_serve, "a server may not serve");
        serves[server_at(plan, i)] = true;
    }
    for (uint32_t v = 0; v < network->vertices->len; v++) {
        bool needs = ns_network_vertex(network, v)->works && routes[v].arc != NS_NO_ARC;
        EXPECT(needs == (plan->source[v] != NS_NO_VERTEX), "vertex %u is wrongly in or out", v);
        for (uint32_t at = plan->source[v], depth = 0; needs && at != network->head; at = plan->source[at])
            EXPECT(serves[at] && depth++ < plan->servers->len, "the data never reaches %u", v);
    }
}

TEST(every_plan_is_a_tree_from_the_head_and_no_slower_than_the_head_alone)
{
    for (int trial = 0; trial < 150; trial++) {
        uint32_t count = 1 + test_below(16);
        g_autoptr(NsNetwork) network = random_network(count, trial % 10);
        network->head = test_below(count);
        g_autofree uint32_t *present = g_new(uint32_t, count);
        for (uint32_t v = 0; v < count; v++)
            present[v] = test_below(4) ? test_below(count) : NS_NO_VERTEX;
        NsPlaceQuery query = { { 1e7 * test_below(3), 1e6 * test_below(2), 0.01 * test_below(2) },
                               .servers = trial % 3 ? 0 : 1 + test_below(4),
                               .present = trial % 4 ? NULL : present };
        g_autoptr(NsPlacement) plan = ns_place(network, &query);
        g_autoptr(NsPlacement) again = ns_place(network, &query);
        g_autoptr(NsPlacement) alone = ns_place_at(network, query.demand, NULL, 0);
        check_plan(network, plan);
        EXPECT(!memcmp(plan->source, again->source, count * sizeof(uint32_t)), "trial %d differs", trial);
        EXPECT(plan->kept || plan->time <= alone->time * (1 + 1e-9), "trial %d: %g s against %g s", trial,
               plan->time, alone->time);
    }
}
