/* The roster and its atlas, driven over a made-up network. */
#include "planner/nearness/roster.h"
#include "tests/unit/test.h"

#define MOST_NODES 1000
#define LAN 110e6

typedef struct {
    unsigned site; /* 0 is the head's own LAN */
    NsWhereabouts where;
    bool walled, down;
    double hazard;
} Machine;

static struct {
    NsRoster *roster;
    double now, noise;
    double links[32]; /* towards each site; the way back has no limit */
    Machine machines[MOST_NODES + 1];
    NsNodeId count;
    unsigned probes, crossings, calls, searches;
} world;

static double hazard_of(void *unused, NsNodeId node)
{
    return world.machines[node].hazard;
}

static void begin(const NsNetwork *topology)
{
    memset(&world, 0, sizeof world);
    world.roster = ns_roster_new(topology, hazard_of, NULL);
    world.links[0] = LAN;
    for (size_t i = 1; i < G_N_ELEMENTS(world.links); i++)
        world.links[i] = 5e6;
}

static NsIp address(unsigned subnet, unsigned host)
{
    return (NsIp){ { [10] = 0xff, 0xff, 10, (uint8_t)subnet, 0, (uint8_t)host } };
}

static Machine machine_at(unsigned site)
{
    NsIp own = address(site, 2 + world.count % 250);
    return (Machine){ site, { own, own, address(0, 1), .may_listen = true } };
}

static NsNodeId join(Machine machine)
{
    world.machines[++world.count] = machine;
    ns_roster_node_up(world.roster, world.count, test_keep(g_strdup_printf("n%u", world.count)),
                      machine.where);
    return world.count;
}

static void lose(NsNodeId node)
{
    world.machines[node].down = true;
    ns_roster_node_down(world.roster, node);
}

static NsFinding carry_out(NsSounding sounding)
{
    const Machine *dialler = &world.machines[sounding.dialler],
                  *listener = &world.machines[sounding.listener];
    const Machine *receiver = sounding.way == NS_WAY_PUSH ? listener : dialler;
    EXPECT(!sounding.listener || listener->where.may_listen, "a forbidden node was told to listen");
    EXPECT(!dialler->down && !listener->down, "a node that is down was probed");
    bool crosses = dialler->site != listener->site;
    world.probes++;
    world.crossings += crosses;
    world.calls += sounding.listener != 0;
    double slowing = 1 - world.noise * g_rand_double(test_random());
    return (NsFinding){ 1, !listener->walled, 1e-4, slowing * (crosses ? world.links[receiver->site] : LAN) };
}

static void probe_all(void)
{
    for (NsSounding sounding; ns_roster_next_probe(world.roster, &sounding);) {
        NsFinding finding = carry_out(sounding);
        ns_roster_found(world.roster, world.now, &finding);
    }
}

static NsRegion *search(void)
{
    NsRegion *region = ns_roster_next_search(world.roster, world.now);
    EXPECT(region, "it is not at rest, and has nothing to do");
    world.searches++;
    ns_region_search(region);
    return region;
}

static void settle(void)
{
    for (probe_all(); !ns_roster_is_at_rest(world.roster); probe_all())
        ns_roster_adopt(world.roster, world.now, search());
}

static NsNodeId source_of(NsNodeId node)
{
    return ns_roster_source(world.roster, world.now, node);
}

/* The one node of the site that fetches from the head; all others must get their data through it. */
static NsNodeId gateway_of(unsigned site)
{
    NsNodeId gateway = 0;
    for (NsNodeId id = 1; id <= world.count; id++) {
        if (world.machines[id].site != site || world.machines[id].down)
            continue;
        const Machine *source = &world.machines[source_of(id)];
        EXPECT(ns_roster_is_decided(world.roster, id), "n%u would wait", id);
        EXPECT(source_of(id) || !gateway, "n%u and n%u both cross link %u", gateway, id, site);
        EXPECT(!source_of(id) ||
                   (source->site == site && source->where.may_listen && !source->walled && !source->down),
               "n%u has the wrong server, n%u", id, source_of(id));
        gateway = source_of(id) ? gateway : id;
    }
    return gateway;
}

static void join_sites(unsigned sites, unsigned each)
{
    for (unsigned i = 0; i < sites * each; i++)
        join(machine_at(1 + i % sites));
    settle();
}

static void end(void)
{
    ns_roster_free(world.roster);
}

TEST(random_pools_cross_each_link_once_whatever_the_addresses_and_the_order)
{
    for (int round = 0; round < 60; round++) {
        begin(NULL);
        world.noise = 0.25;
        bool flat = test_below(2), labelled = test_below(3) == 0;
        unsigned sites = 1 + test_below(flat ? 4 : 8);
        for (unsigned site = 1; site <= sites; site++)
            world.links[site] = 1e6 * (1 + test_below(12));
        for (unsigned i = 0; i < 8 * sites; i++) {
            Machine machine = machine_at(i < sites ? 1 + i : test_below(sites + 1));
            if (flat)
                machine.where.own = machine.where.seen = address(0, 2 + i * 37 % 250);
            if (labelled)
                machine.where.label = g_intern_string((char[]){ (char)('a' + machine.site), 0 });
            machine.walled = !flat && i >= sites && test_below(6) == 0;
            machine.where.may_listen = flat || i < sites || test_below(6) > 0;
            join(machine);
            if (test_below(2))
                settle();
        }
        settle();
        for (unsigned site = 1; site <= sites; site++)
            ck_assert_uint_ne(gateway_of(site), 0);
        for (NsNodeId id = 1; id <= world.count; id++)
            EXPECT(world.machines[id].site || !source_of(id), "n%u is at home, and has a server", id);
        end();
    }
}
END_TEST

TEST(probes_grow_with_the_nodes_and_crossings_with_the_sites)
{
    begin(NULL);
    join_sites(20, 10);
    ck_assert_uint_le(world.probes, 200 + 20 * (NS_MOST_SITES_TRIED + 3));
    ck_assert_uint_le(world.crossings, 20 * (NS_MOST_SITES_TRIED + 2));
    ck_assert_uint_eq(world.searches, 20);
    end();
}
END_TEST

TEST(in_one_subnet_too_crossings_grow_with_the_sites_if_their_addresses_are_runs)
{
    for (int round = 0; round < 20; round++) {
        begin(NULL);
        unsigned joined[3] = { 0 };
        for (unsigned i = 0; i < 48; i++) {
            unsigned site = test_below(3);
            Machine machine = machine_at(1 + site);
            machine.where.own = machine.where.seen = address(0, 64 * (1 + site) + joined[site]++);
            join(machine);
        }
        settle();
        for (unsigned site = 1; site <= 3; site++)
            ck_assert_uint_ne(gateway_of(site), 0);
        ck_assert_uint_le(world.crossings, 3 * 6);
        end();
    }
}
END_TEST

TEST(a_node_that_has_changed_sites_waits_for_the_plan_of_the_new_one)
{
    begin(NULL);
    for (int i = 0; i < 40; i++)
        join(machine_at(1));
    settle();
    for (NsNodeId id = 1; id < 40; id++)
        lose(id);
    settle();
    for (int i = 0; i < 2; i++) { /* they cannot reach it, and make a site of their own */
        world.machines[40].site = 2;
        join(machine_at(1));
        settle();
    }
    world.machines[40].site = 1;
    join(machine_at(1));
    probe_all();
    ck_assert(!ns_roster_is_decided(world.roster, 40));
    lose(40);
    settle();
    ck_assert_uint_eq(ns_roster_group_size(world.roster, gateway_of(1)), 2);
    end();
}
END_TEST

TEST(a_large_site_gets_a_tree_of_servers_and_not_a_chain)
{
    begin(NULL);
    world.links[1] = LAN / 4;
    join_sites(1, 200);
    unsigned deepest = 0, crossing = 0;
    for (NsNodeId id = 1; id <= world.count; id++) {
        unsigned depth = 0;
        for (NsNodeId above = source_of(id); above; above = source_of(above))
            depth++;
        deepest = MAX(deepest, depth);
        crossing += depth == 0;
    }
    ck_assert_uint_le(deepest, 8);
    ck_assert_uint_eq(crossing, 1);
    end();
}
END_TEST

TEST(on_one_machine_nothing_is_probed_and_on_a_fast_lan_nobody_listens)
{
    begin(NULL);
    NsIp loopback = { { [15] = 1 } };
    for (int i = 0; i < 5; i++)
        ck_assert(ns_roster_is_decided(
            world.roster, join((Machine){ 0, { loopback, loopback, loopback, .may_listen = true } })));
    settle();
    ck_assert_uint_eq(world.probes, 0);
    for (int i = 0; i < 50; i++)
        join(machine_at(0));
    settle();
    ck_assert_uint_eq(world.probes, 50);
    ck_assert_uint_eq(world.calls + world.searches, 0);
    ck_assert(ns_roster_is_decided(world.roster, join(machine_at(0))));
    end();
}
END_TEST

TEST(a_node_that_was_probed_in_a_bad_moment_does_not_make_a_fast_lan_a_site)
{
    begin(NULL);
    join(machine_at(0));
    NsSounding sounding;
    ck_assert(ns_roster_next_probe(world.roster, &sounding));
    ns_roster_found(world.roster, 0, &(NsFinding){ 1, true, 1e-4, 3e6 });
    for (int i = 0; i < 10; i++)
        join(machine_at(0));
    settle();
    ck_assert_uint_eq(world.searches, 0);
    ck_assert_uint_eq(world.calls, 1);
    end();
}
END_TEST

TEST(no_two_bad_probes_in_a_row_split_a_site)
{
    for (unsigned first = 1; first < 6; first++) {
        begin(NULL);
        for (int i = 0; i < 8; i++)
            join(machine_at(1));
        for (NsSounding sounding; ns_roster_next_probe(world.roster, &sounding);) {
            NsFinding finding = carry_out(sounding);
            if (sounding.listener && (world.calls == first || world.calls == first + 1))
                finding.bandwidth = 2e6;
            ns_roster_found(world.roster, 0, &finding);
        }
        settle();
        ck_assert_uint_ne(gateway_of(1), 0);
        end();
    }
}
END_TEST

TEST(a_private_address_is_not_called_from_outside_its_nat)
{
    begin(NULL);
    for (unsigned i = 0; i < 9; i++) {
        Machine machine = machine_at(1 + i % 3);
        machine.where.own = address(168, 2 + i / 3);
        machine.where.seen = address(machine.site, 1);
        join(machine);
    }
    settle();
    ck_assert_uint_eq(world.crossings, world.probes - world.calls);
    for (unsigned site = 1; site <= 3; site++)
        ck_assert_uint_ne(gateway_of(site), 0);
    end();
}
END_TEST

TEST(a_fetch_waits_until_a_member_has_reached_the_server)
{
    begin(NULL);
    for (int i = 0; i < 3; i++)
        ck_assert(!ns_roster_is_decided(world.roster, join(machine_at(1))));
    probe_all();
    ns_roster_adopt(world.roster, 0, search());
    for (NsNodeId id = 1; id <= 3; id++) {
        ck_assert(!ns_roster_is_decided(world.roster, id));
        ck_assert_uint_eq(source_of(id) + ns_roster_group_size(world.roster, id), 0);
    }
    probe_all();
    ck_assert_uint_eq(ns_roster_group_size(world.roster, gateway_of(1)), 2);
    end();
}
END_TEST

TEST(the_input_may_start_as_soon_as_no_probe_needs_a_slow_link)
{
    begin(NULL);
    for (unsigned i = 0; i < 60; i++)
        join(machine_at(1 + i / 20));
    unsigned crossings = 0;
    NsSounding sounding;
    while (!(source_of(41) || source_of(42)) && ns_roster_next_probe(world.roster, &sounding)) {
        NsFinding finding = carry_out(sounding);
        ns_roster_found(world.roster, 0, &finding);
        for (NsRegion *region; (region = ns_roster_next_search(world.roster, 0));) {
            crossings = crossings ? crossings : world.crossings;
            ns_region_search(region);
            ns_roster_adopt(world.roster, 0, region);
        }
    }
    ck_assert_uint_lt(world.probes, 20);
    ck_assert(ns_roster_is_decided(world.roster, 41) && !ns_roster_is_decided(world.roster, 60));
    settle();
    ck_assert_uint_eq(world.crossings, crossings);
    ck_assert_uint_le(gateway_of(3), 42);
    end();
}
END_TEST

TEST(a_lost_server_is_replaced_without_a_search_and_no_other_moves)
{
    begin(NULL);
    join_sites(2, 6);
    NsNodeId other = gateway_of(2);
    for (int i = 0; i < 4; i++) {
        lose(gateway_of(1));
        probe_all();
        NsNodeId successor = gateway_of(1);
        settle();
        ck_assert_uint_eq(gateway_of(1), successor);
    }
    ck_assert_uint_eq(gateway_of(2), other);
    end();
}
END_TEST

TEST(the_heir_of_a_server_is_a_member_that_has_the_bytes_so_far)
{
    for (NsNodeId busy = 1; busy <= 6; busy++) {
        begin(NULL);
        join_sites(1, 6);
        NsNodeId server = gateway_of(1);
        ns_roster_note_use(world.roster, 0, busy, 7);
        lose(server);
        settle();
        ck_assert(busy == server || gateway_of(1) == busy);
        end();
    }
}
END_TEST

TEST(a_node_that_began_to_fetch_while_it_was_alone_becomes_the_server)
{
    for (int others = 1; others < 8; others++) {
        begin(NULL);
        world.machines[join(machine_at(1))].hazard = 2e-5;
        settle();
        ns_roster_note_use(world.roster, 0, 1, 7);
        for (int i = 0; i < others; i++) {
            NsNodeId id = join(machine_at(1));
            world.machines[id].hazard = 1e-5;
            probe_all();
            ns_roster_note_use(world.roster, 0, id, 7);
        }
        settle();
        ck_assert_uint_eq(gateway_of(1), 1);
        end();
    }
}
END_TEST

TEST(a_server_that_is_lost_during_a_search_is_not_appointed_by_it)
{
    begin(NULL);
    join_sites(1, 5);
    NsNodeId server = gateway_of(1);
    join(machine_at(1));
    probe_all();
    NsRegion *region = search();
    lose(server);
    ns_roster_adopt(world.roster, 0, region);
    probe_all();
    ck_assert_uint_ne(gateway_of(1), server);
    end();
}
END_TEST

static NsNodeId gateway_a_while_later(void)
{
    world.now += 2 * NS_PLAN_LIFE;
    ns_roster_note_use(world.roster, world.now, 1, 1);
    settle();
    return gateway_of(1);
}

TEST(only_a_large_change_in_the_estimates_moves_a_server)
{
    begin(NULL);
    join_sites(1, 6);
    NsNodeId server = gateway_of(1);
    for (unsigned i = 0; i < 20; i++) {
        for (NsNodeId id = 1; id <= world.count; id++)
            world.machines[id].hazard = test_between(1e-4, 3e-4);
        ck_assert_uint_eq(gateway_a_while_later(), server);
        ck_assert_uint_eq(world.searches, i + 2);
    }
    world.machines[server].hazard = 1e-2;
    settle();
    gateway_a_while_later();
    ck_assert_uint_eq(ns_roster_group_size(world.roster, server), 0);
    end();
}
END_TEST

TEST(a_newcomer_does_not_unseat_a_server_that_was_just_chosen)
{
    begin(NULL);
    for (int i = 0; i < 2; i++)
        world.machines[join(machine_at(1))].hazard = 1;
    settle();
    NsNodeId server = gateway_of(1);
    for (int i = 0; i < 5; i++) {
        world.now += NS_PLAN_LIFE / 6.0;
        world.machines[join(machine_at(1))].hazard = 1e-3;
        settle();
        ck_assert_uint_eq(gateway_of(1), server);
    }
    ck_assert_uint_gt(gateway_a_while_later(), 2);
    end();
}
END_TEST

TEST(a_site_whose_nodes_all_fail_often_has_a_server_too)
{
    begin(NULL);
    for (int i = 1; i <= 2; i++) {
        Machine machine = machine_at(1);
        machine.hazard = 1.0 / (i * i * i);
        join(machine);
    }
    settle();
    ck_assert_uint_eq(gateway_of(1), 2);
    end();
}
END_TEST

TEST(a_group_can_depose_any_number_of_servers_and_one_node_only_two)
{
    begin(NULL);
    join_sites(1, 12);
    for (int i = 0; i < 5; i++) {
        NsNodeId server = gateway_of(1);
        for (NsNodeId id = world.count; id >= 1; id--)
            if (id != server)
                ns_roster_complain(world.roster, world.now, id, server);
        settle();
        ck_assert_uint_eq(ns_roster_group_size(world.roster, server), 0);
    }
    Machine machine = machine_at(1);
    machine.where.may_listen = false;
    NsNodeId grumbler = join(machine);
    settle();
    unsigned deposed = 0;
    for (NsNodeId server; (server = source_of(grumbler));
         deposed += !ns_roster_group_size(world.roster, server)) {
        ns_roster_complain(world.roster, world.now, grumbler, server);
        settle();
    }
    ck_assert_uint_eq(deposed, 2);
    end();
}
END_TEST

TEST(a_topology_places_nodes_by_name_or_label_and_nothing_is_measured)
{
    g_autoptr(NsNetwork) topology = ns_network_new();
    topology->head = ns_network_add_node(topology, "head");
    uint32_t lab = ns_network_add_node(topology, "lab"), annex = ns_network_add_node(topology, "annex");
    ns_network_add_link(topology, (NsNetworkLink){ topology->head, lab, 0.01, 1e6, 1 });
    ns_network_add_link(topology, (NsNetworkLink){ topology->head, annex, 0.01, 9e6, 1 });
    for (const char *const *name = (const char *const[]){ "n1", "n2", "n3", "absent", NULL }; *name; name++)
        ns_network_add_link(topology,
                            (NsNetworkLink){ lab, ns_network_add_node(topology, *name), 1e-4, LAN, 1 });
    begin(topology);
    for (unsigned i = 0; i < 6; i++) {
        Machine machine = machine_at(1 + i / 3);
        machine.where.label = i < 3 ? NULL : g_intern_string("annex");
        join(machine);
    }
    settle();
    ck_assert_uint_eq(ns_roster_group_size(world.roster, gateway_of(1)), 2);
    ck_assert_uint_eq(ns_roster_group_size(world.roster, gateway_of(2)), 2);
    ck_assert_uint_eq(world.probes, 2);
    NsPicture picture = ns_roster_picture(world.roster);
    ck_assert_uint_eq(picture.plan->servers->len, 2);
    EXPECT_NEAR(picture.plan->time, NS_NOMINAL_INPUT / 1e6, 0.03);
    ns_picture_clear(&picture);
    end();
}
END_TEST
