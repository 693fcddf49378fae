#include "analyzer/outages.h"
#include "tests/unit/pools.h"
#include "tests/unit/test.h"

#define POOLS 100

static void expect_few_alarms(unsigned nodes, double until, Habit habit)
{
    unsigned outages = 0;
    unsigned companions = 0;
    for (int trial = 0; trial < POOLS; trial++) {
        g_autoptr(NsHistory) history = pools_history(until);
        pools_fill(history, nodes, habit);
        g_auto(NsShared) shared = ns_shared_find(history, -INFINITY);
        outages += shared.outages->len > 0;
        companions += shared.companions->len > 0;
    }
    g_debug("%u nodes: false outages in %u pools, false companions in %u", nodes, outages, companions);
    ck_assert_uint_le(outages, POOLS / 10);
    ck_assert_uint_le(companions, POOLS / 10);
}

TEST(independent_nodes_seldom_raise_an_alarm)
{
    expect_few_alarms(4, 1000, (Habit){ 100, 10 });
    expect_few_alarms(100, 1000, (Habit){ 100, 10 });
}

TEST(nor_do_they_when_probes_give_their_failures_the_same_times)
{
    expect_few_alarms(20, 1000, (Habit){ 100, 10, .probe = 1 });
    expect_few_alarms(500, 200, (Habit){ 100, 10, .probe = 5 });
}

TEST(a_racks_outage_is_found_at_any_time_scale)
{
    for (int power = -2; power <= 6; power += 4) {
        double unit = pow(10, power);
        g_autoptr(NsHistory) history = pools_history(1000 * unit);
        pools_fill(history, 60, (Habit){ 300 * unit, unit });
        for (guint node = 0; node < 10; node++)
            pools_cut(history, node, (500 + 0.002 * node) * unit, (505 + node) * unit);
        g_auto(NsShared) shared = ns_shared_find(history, -INFINITY);
        ck_assert_uint_eq(shared.outages->len, 1);
        const NsOutage *outage = &g_array_index(shared.outages, NsOutage, 0);
        EXPECT_NEAR(outage->start, 500 * unit, 0.01);
        ck_assert_uint_ge(outage->nodes->len, 9);
        ck_assert(!outage->observer);
        g_auto(NsShared) later = ns_shared_find(history, 600 * unit);
        ck_assert_uint_eq(later.outages->len, 0);
    }
}

TEST(all_going_and_coming_at_once_looks_like_the_observer)
{
    g_autoptr(NsHistory) history = pools_history(1000);
    for (guint node = 0; node < 5; node++) {
        pools_node(history);
        pools_cut(history, node, 200, 210);
        pools_cut(history, node, 700, 710 + 5 * node);
    }
    g_auto(NsShared) shared = ns_shared_find(history, -INFINITY);
    ck_assert_uint_eq(shared.outages->len, 2);
    const NsOutage *outages = (const NsOutage *)shared.outages->data;
    ck_assert(outages[0].observer && !outages[1].observer);
    ck_assert_uint_eq(outages[0].up, 5);
    ck_assert_double_eq(outages[0].core_time, 50);
}

TEST(two_nodes_that_fail_together_again_and_again_are_companions)
{
    g_autoptr(NsHistory) history = pools_history(1000);
    pools_fill(history, 40, (Habit){ 300, 1 });
    for (int time = 50; time < 1000; time += 110) {
        pools_cut(history, 7, time, time + 2);
        pools_cut(history, 23, time + 0.01, time + 1);
    }
    g_auto(NsShared) shared = ns_shared_find(history, -INFINITY);
    ck_assert_uint_eq(shared.companions->len, 1);
    const GArray *nodes = g_array_index(shared.companions, NsCompanions, 0).nodes;
    ck_assert_mem_eq(nodes->data, ((guint[]){ 7, 23 }), 2 * sizeof(guint));
    ck_assert_uint_eq(nodes->len, 2);
}
