#include "planner/pace.h"
#include "tests/unit/test.h"

/* Subtasks of 1, 8, 64 units and so on, as the planner grows them, and then six of `largest`. */
static NsPace learn(double startup, double per_unit, uint64_t largest, double noise)
{
    NsPace pace = { 0 };
    for (uint64_t units = 1, left = 6; left; left -= units == largest, units = MIN(units * 8, largest)) {
        double seconds = startup + per_unit * (double)units;
        ns_pace_observe(&pace, true, units, seconds * (1 + noise * test_between(-1, 1)));
    }
    return pace;
}

TEST(exact_times_give_the_exact_line)
{
    NsPace pace = learn(2, 0.001, 100000, 0);
    ck_assert(pace.settled);
    EXPECT_NEAR(pace.startup, 2, 1e-6);
    EXPECT_NEAR(pace.per_unit, 0.001, 1e-6);
    EXPECT_NEAR(ns_pace_predict(&pace, 5000), 7, 1e-6);
}

TEST(noisy_times_give_the_line_within_the_noise_at_any_scale)
{
    for (unsigned round = 0; round < 500; round++) {
        double startup = pow(10, test_between(-3, 2));
        double per_unit = startup * pow(10, test_between(-7, -1));
        NsPace pace = learn(startup, per_unit, (uint64_t)(50 * startup / per_unit), 0.1);
        EXPECT(pace.settled && fabs(pace.startup / startup - 1) < 0.15 &&
                   fabs(pace.per_unit / per_unit - 1) < 0.15,
               "%g + %g n is read as %g + %g n", startup, per_unit, pace.startup, pace.per_unit);
    }
}

TEST(a_pace_is_not_settled_while_the_startup_hides_the_work)
{
    NsPace pace = learn(10, 1e-9, 4096, 0.1);
    ck_assert(!pace.settled);
    ck_assert_double_gt(pace.per_unit, 0);
    EXPECT_NEAR(ns_pace_predict(&pace, 4096), 10, 0.15);
}

TEST(a_pace_follows_a_node_that_slows_down)
{
    NsPace pace = learn(1, 0.01, 10000, 0);
    for (unsigned i = 0; i < 5; i++)
        ns_pace_observe(&pace, true, 10000, 1 + 0.04 * 10000);
    EXPECT_NEAR(pace.per_unit, 0.04, 0.05);
    EXPECT_NEAR(pace.startup, 1, 0.05);
}

TEST(subtasks_of_a_fixed_size_are_all_work)
{
    NsPace pace = { 0 };
    ns_pace_observe(&pace, false, 10, 5);
    ck_assert(pace.settled);
    ck_assert_double_eq(pace.startup, 0);
    ck_assert_double_eq(pace.per_unit, 0.5);
}

TEST(no_times_make_a_unit_free_or_a_startup_negative)
{
    for (unsigned round = 0; round < 2000; round++) {
        NsPace pace = { 0 };
        for (unsigned i = 0; i < 8; i++) {
            ns_pace_observe(&pace, true, UINT64_C(1) << test_below(40),
                            test_below(4) * pow(10, test_below(9) - 4.0));
            EXPECT(pace.per_unit > 0 && pace.startup >= 0 && isfinite(pace.per_unit + pace.startup),
                   "round %u gives %g + %g n", round, pace.startup, pace.per_unit);
        }
    }
}
