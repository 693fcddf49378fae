#include "analyzer/uptime.h"
#include "tests/unit/test.h"

#define NEW_NODE \
    { \
        .latest.cause = NS_CAUSE_UNOBSERVED \
    }

static void add_spell(NsPoolUptime *pool, NsUptime *node, double from, double until, NsCause cause)
{
    ns_uptime_record(pool, node, (NsEvent){ from, NS_CAUSE_NONE });
    ns_uptime_record(pool, node, (NsEvent){ until, cause });
}

/* Spends the time from 0 to `until` up, but for `failures` moments. */
static void add_failures(NsPoolUptime *pool, NsUptime *node, unsigned failures, double until)
{
    for (unsigned i = 0; i < failures; i++)
        add_spell(pool, node, until * i / failures, until * (i + 1) / failures, NS_CAUSE_LOST);
}

TEST(uptime_is_the_up_spells_with_the_open_one)
{
    NsPoolUptime pool = { 0 };
    NsUptime node = NEW_NODE;
    add_spell(&pool, &node, 100, 130, NS_CAUSE_LOST);
    ck_assert_double_eq(ns_uptime_total(&node, 500), 30);
    ns_uptime_record(&pool, &node, (NsEvent){ 500, NS_CAUSE_NONE });
    ck_assert_double_eq(ns_uptime_total(&node, 512), 42);
    ck_assert_double_eq(pool.base + pool.up * 512.0, 42);
}

TEST(only_an_unannounced_loss_is_a_failure)
{
    for (NsCause cause = NS_CAUSE_UNOBSERVED; cause < NS_CAUSES; cause++) {
        NsPoolUptime pool = { 0 };
        NsUptime node = NEW_NODE;
        add_spell(&pool, &node, 0, 10, cause);
        ck_assert_uint_eq(node.failures, cause == NS_CAUSE_LOST);
        ck_assert_uint_eq(pool.failures, cause == NS_CAUSE_LOST);
    }
}

TEST(a_corrected_cause_takes_the_failure_back)
{
    NsPoolUptime pool = { 0 };
    NsUptime node = NEW_NODE;
    add_spell(&pool, &node, 0, 10, NS_CAUSE_LOST);
    ns_uptime_amend(&pool, &node, NS_CAUSE_LINK);
    ck_assert_int_eq(node.latest.cause, NS_CAUSE_LINK);
    ck_assert(!node.failures && !pool.failures);
}

TEST(a_long_record_gives_a_node_its_own_rate_and_a_newcomer_the_pools)
{
    NsPoolUptime pool = { 0 };
    NsUptime shaky = NEW_NODE;
    NsUptime steady = NEW_NODE;
    NsUptime newcomer = NEW_NODE;
    add_failures(&pool, &shaky, 900, 9000);
    add_failures(&pool, &steady, 100, 9000);
    EXPECT_NEAR(ns_uptime_hazard(&pool, &shaky, 9000), 1 / 10.0, 0.02);
    EXPECT_NEAR(ns_uptime_hazard(&pool, &steady, 9000), 1 / 90.0, 0.02);
    EXPECT_NEAR(ns_uptime_hazard(&pool, &newcomer, 9000), 1 / 18.0, 0.02);
}

TEST(a_node_that_never_fails_has_a_hazard_that_falls_but_stays_above_zero)
{
    NsPoolUptime pool = { 0 };
    NsUptime node = NEW_NODE;
    ns_uptime_record(&pool, &node, (NsEvent){ 1.8e9, NS_CAUSE_NONE });
    ck_assert_double_finite(ns_uptime_hazard(&pool, &node, 1.8e9));
    ck_assert_double_lt(ns_uptime_hazard(&pool, &node, 1.8e9 + 1000), 1e-3);
    ck_assert_double_lt(ns_uptime_hazard(&pool, &node, 1.9e9), 1e-8);
    ck_assert_double_gt(ns_uptime_hazard(&pool, &node, 1.9e9), 0);
}

TEST(hazards_have_no_time_scale_of_their_own)
{
    NsPoolUptime pools[2] = { 0 };
    NsUptime nodes[2] = { NEW_NODE, NEW_NODE };
    add_failures(&pools[0], &nodes[0], 2, 1);
    add_failures(&pools[1], &nodes[1], 2, 1e6);
    EXPECT_NEAR(ns_uptime_hazard(&pools[0], &nodes[0], 1), ns_uptime_hazard(&pools[1], &nodes[1], 1e6) * 1e6,
                1e-9);
}

TEST(a_pool_rebuilt_from_its_nodes_gives_the_same_hazard)
{
    NsPoolUptime pool = { 0 };
    NsPoolUptime rebuilt = { 0 };
    NsUptime node = NEW_NODE;
    add_failures(&pool, &node, 3, 600);
    ns_uptime_join(&rebuilt, &node);
    EXPECT_NEAR(ns_uptime_hazard(&rebuilt, &node, 700), ns_uptime_hazard(&pool, &node, 700), 1e-9);
}
