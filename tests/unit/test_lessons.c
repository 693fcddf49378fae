/* What one step teaches the next. */
#include "tests/unit/story.h"

#define STARTUP 1.0
#define PER_UNIT 0.01

static const double speeds[] = { [A] = 1, [B] = 2, [C] = 8 };

static const double *true_costs; /* or NULL for 1 each */

static double length_of(const NsAttempt *attempt)
{
    double cost =
        true_costs ? true_costs[attempt->span.first] : (double)(attempt->span.end - attempt->span.first);
    return STARTUP + cost * PER_UNIT / speeds[attempt->node];
}

static void run_to_end(NsStepSpec spec)
{
    const DriverStep *step = driver_add_step(head, spec);
    for (turn(); step->state == NS_STATE_ACTIVE; turn()) {
        const NsAttempt *attempts = (const NsAttempt *)step->attempts->data;
        const NsAttempt *first = attempts;
        for (const NsAttempt *each = attempts; each < attempts + step->attempts->len; each++)
            if (each->assigned + length_of(each) < first->assigned + length_of(first))
                first = each;
        finish_at(first->assigned + length_of(first), first->node, first->id);
    }
}

static NsStepSpec command(uint64_t signature)
{
    return (NsStepSpec){ NS_STEP_RANGE, .units = 1000000, .signature = signature };
}

static NsEstimate expect(NsStepSpec spec, NsNodeId node)
{
    return ns_planner_expect(head->planner, &spec, node);
}

TEST(a_command_is_known_on_each_node_after_one_run_and_a_restart)
{
    begin_idle(C);
    ck_assert(!expect(command(1), A).timed);
    run_to_end(command(1));
    driver_restart(head);
    for (NsNodeId node = A; node <= C; node++) {
        NsEstimate estimate = expect(command(1), node);
        ck_assert(estimate.timed);
        EXPECT_NEAR(estimate.startup, STARTUP, 0.05);
        EXPECT_NEAR(estimate.per_cost, PER_UNIT / speeds[node], 0.1);
    }
}

TEST(a_command_that_always_takes_as_long_is_trusted_to)
{
    begin_idle(C);
    run_to_end(command(1));
    double at_first = expect(command(1), A).variance;
    for (int run = 0; run < 3; run++)
        run_to_end(command(1));
    ck_assert_double_lt(expect(command(1), A).variance, at_first / 3);
}

TEST(another_command_inherits_the_speeds_but_no_seconds)
{
    begin_idle(C);
    run_to_end(command(1));
    ck_assert(!expect(command(2), A).timed);
    EXPECT_NEAR(expect(command(2), A).per_cost / expect(command(2), C).per_cost, 8, 0.15);
}

TEST(a_fresh_step_uses_none_of_it)
{
    begin_idle(C);
    run_to_end(command(1));
    NsStepSpec fresh = command(1);
    fresh.fresh = true;
    ck_assert(!expect(fresh, A).timed);
    ck_assert_double_eq(expect(fresh, A).per_cost, expect(fresh, C).per_cost);
    driver_add_step(head, fresh);
    ck_assert_ptr_nonnull(strstr(turn(), "runs 0, "));
}

/* In truth, all its units take as long. */
TEST(costs_that_mislead_leave_the_nodes_speeds_as_they_were)
{
    double costs[60];
    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++)
        costs[i] = pow(1.3, (double)i);
    begin_idle(C);
    run_to_end(command(1));
    run_to_end((NsStepSpec){ NS_STEP_CSV, .units = G_N_ELEMENTS(costs), .costs = costs, .signature = 2 });
    for (NsNodeId node = A; node <= C; node++)
        EXPECT_NEAR(expect(command(1), node).per_cost, PER_UNIT / speeds[node], 0.1);
}

TEST(the_startup_of_a_bags_shortest_units_is_not_taken_for_slowness)
{
    double costs[60];
    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++)
        costs[i] = 200 * pow(1.07, (double)i);
    NsStepSpec bag = { NS_STEP_CSV, .units = G_N_ELEMENTS(costs), .costs = costs, .signature = 2 };
    begin_idle(C);
    run_to_end(command(1));
    true_costs = costs;
    run_to_end(bag);
    true_costs = NULL;
    for (NsNodeId node = A; node <= C; node++) {
        EXPECT_NEAR(expect(command(1), node).per_cost, PER_UNIT / speeds[node], 0.3);
        EXPECT_NEAR(expect(bag, node).per_cost, PER_UNIT / speeds[node], 0.6);
    }
}

TEST(a_stated_cost_scales_what_the_last_run_took)
{
    begin_idle(C);
    NsStepSpec spec = command(1);
    spec.cost = 2;
    run_to_end(spec);
    spec.cost = 10;
    EXPECT_NEAR(expect(spec, B).per_cost, 5 * PER_UNIT / speeds[B], 0.1);
}

TEST(a_known_range_starts_without_probing)
{
    begin_idle(C);
    run_to_end(command(1));
    const DriverStep *step = driver_add_step(head, command(1));
    turn();
    for (guint i = 0; i < step->attempts->len; i++)
        ck_assert_double_gt(length_of(&g_array_index(step->attempts, NsAttempt, i)), 4 * STARTUP);
}

TEST(a_node_that_skipped_the_probe_still_finds_a_startup_that_is_smaller_than_a_unit)
{
    begin_idle(A);
    ns_planner_teach(head->planner, &(NsLesson){ 1, .level = log(3), 1e-4, .startup = 1, .spread = 1e-3 });
    const DriverStep *step = driver_add_step(head, command(1));
    turn();
    NsAttempt first = g_array_index(step->attempts, NsAttempt, 0);
    ck_assert_uint_gt(first.span.end, 1);
    finish_at(1 + 3 * (double)first.span.end, A, first.id);
    EXPECT_NEAR(ns_planner_estimate(head->planner, step->id, A).startup, 1, 0.05);
}

TEST(the_oldest_commands_are_forgotten)
{
    begin_idle(A);
    for (uint64_t signature = 1; signature <= NS_COMMANDS_REMEMBERED + 1; signature++)
        ns_planner_teach(head->planner, &(NsLesson){ signature, .variance = 1 });
    ck_assert(!expect(command(1), A).timed);
    ck_assert(expect(command(2), A).timed);
}

TEST(a_command_that_moves_data_is_expected_to_be_slow_on_a_slow_link)
{
    begin_idle(B);
    ns_planner_node_bandwidth(head->planner, A, 1e6);
    ns_planner_node_bandwidth(head->planner, B, 1e3);
    NsStepSpec spec = sandboxed((NsStepSpec){ NS_STEP_SINGLE, .units = 1, .signature = 1 });
    driver_add_step(head, spec);
    THEN("#1 A runs 0");
    ns_planner_attempt_moved(head->planner, A, 1, &(NsTraffic){ .return_time = 1, .returned = 1000000 });
    finish_at(1, A, 1);
    turn();
    EXPECT_NEAR(expect(spec, B).per_cost, 1000, 0.01);
}
