/* What the planner does differently for sandboxed steps. */
#include "common/bundle.h"
#include "tests/unit/story.h"

#define GIGABYTE 1000000000

static NsBytes keep_bytes(GByteArray *array)
{
    size_t size = array->len;
    return (NsBytes){ (const uint8_t *)test_keep((char *)g_byte_array_free(array, FALSE)), size };
}

/* All units need one heavy blob, whose key is 1. */
static NsStepSpec with_common_input(NsStepSpec spec)
{
    GByteArray *heavy = g_byte_array_new();
    ns_numbers_add(heavy, 1);
    ns_numbers_add(heavy, GIGABYTE);
    spec.heavy = keep_bytes(heavy);
    return sandboxed(spec);
}

/* Each unit needs a heavy blob of its own, whose key is 100 plus the unit. */
static NsStepSpec with_own_inputs(NsStepSpec spec)
{
    GByteArray *bundles = g_byte_array_new();
    for (uint64_t unit = 0; unit < spec.units; unit++)
        ns_bundles_add(bundles, &(NsBundle){ .size = GIGABYTE, .heavy = 100 + unit });
    spec.unit_width = 1;
    spec.unit_inputs = keep_bytes(bundles);
    return sandboxed(spec);
}

static void hold(NsNodeId node, uint64_t key)
{
    ns_planner_node_caches(head->planner, node, key, true);
}

TEST(a_lost_nodes_sandboxed_work_moves_at_once)
{
    begin(B, sandboxed(array(1)));
    THEN("#1 A runs 0");
    vanish(A);
    THEN("#1 lost, #2 B runs 0");
}

TEST(sandboxed_work_never_moves_under_once)
{
    begin(B, once(sandboxed(array(1))));
    turn();
    vanish(A);
    THEN("");
    pass_lease();
    THEN("#1 lost, step failed");
}

TEST(after_the_heads_own_absence_sandboxed_work_waits_a_little_for_its_node)
{
    begin(A, sandboxed(array(1)));
    turn();
    driver_restart(head);
    arrive(B);
    THEN("");
    pass_lease();
    ck_assert_double_lt(head->now, ns_lease_length(0, 0));
    THEN("#1 lost, #2 B runs 0");
}

TEST(a_lost_sandboxed_attempt_is_reopened_if_its_node_returns_before_it_has_moved)
{
    begin(A, sandboxed(array(1)));
    turn();
    vanish(A);
    THEN("#1 lost");
    arrive_holding(A, 1, 1);
    THEN("#1 reopened");
    ck_assert_uint_eq(uptime(A).failures, 0);
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("#1 succeeded, step done");
}

TEST(under_once_a_lost_attempt_is_not_reopened_after_a_later_one_has_failed)
{
    DriverStep *step = begin(B, once(sandboxed(array(3))));
    THEN("#1 A runs 0, #2 B runs 1");
    vanish(A);
    pass_lease();
    THEN("#1 lost");
    driver_retry(head, step, true);
    finish(B, 2, NS_OUTCOME_SUCCEEDED);
    THEN("step active, #2 succeeded, #3 B runs 0");
    finish(B, 3, NS_OUTCOME_FAILED);
    THEN("#3 failed, #4 B runs 2");
    arrive_holding(A, 1, 1);
    THEN("kill #1");
}

TEST(a_result_for_sandboxed_work_that_was_done_again_is_not_taken)
{
    begin(B, sandboxed(array(1)));
    turn();
    vanish(A);
    turn();
    finish(B, 2, NS_OUTCOME_SUCCEEDED);
    THEN("#2 succeeded, step done");
    arrive_holding(A, 1, 1);
    THEN("kill #1");
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("");
}

TEST(a_free_node_that_holds_the_input_is_preferred_until_it_drops_it)
{
    begin(C, with_common_input(array(1)));
    hold(C, 1);
    THEN("#1 C runs 0");

    begin(C, with_common_input(array(1)));
    hold(C, 1);
    ns_planner_node_caches(head->planner, C, 1, false);
    THEN("#1 A runs 0");
}

TEST(a_free_node_does_not_wait_for_a_holder_that_is_busy_or_down)
{
    begin(C, with_common_input(array(2)));
    hold(B, 1);
    hold(C, 1);
    vanish(C);
    THEN("#1 B runs 0, #2 A runs 1");
}

TEST(each_unit_goes_to_the_node_that_holds_its_input)
{
    begin(C, with_own_inputs(array(3)));
    hold(A, 102);
    hold(B, 100);
    hold(C, 101);
    THEN("#1 A runs 2, #2 B runs 0, #3 C runs 1");
}

TEST(a_fetch_is_recalled_for_a_holder_that_has_come_free)
{
    begin(B, with_common_input(array(2)));
    hold(A, 1);
    THEN("#1 A runs 0, #2 B runs 1");
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("#1 succeeded, recall #2");
    THEN("");
    finish(B, 2, NS_OUTCOME_RETURNED);
    THEN("#2 returned, #3 A runs 1");
}

TEST(a_fetch_that_is_complete_is_not_recalled)
{
    begin(B, with_common_input(array(2)));
    hold(A, 1);
    turn();
    hold(B, 1);
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("#1 succeeded");
}

TEST(one_subtask_a_slot_is_sent_ahead_if_it_has_inputs_of_its_own)
{
    begin(A, with_own_inputs(array(9)));
    THEN("#1 A runs 0, #2 A queues 1");
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("#1 succeeded, #3 A queues 2");

    begin(A, with_common_input(array(9)));
    THEN("#1 A runs 0");
    begin(A, once(with_own_inputs(array(9))));
    THEN("#1 A runs 0");
}

TEST(a_subtask_that_was_sent_ahead_is_recalled_for_an_idle_node)
{
    begin(A, with_own_inputs(array(2)));
    THEN("#1 A runs 0, #2 A queues 1");
    arrive(B);
    THEN("recall #2");
    finish(A, 2, NS_OUTCOME_RETURNED);
    THEN("#2 returned, #3 B runs 1");
}

static void arrive_as(NsNodeId node, const char *architecture)
{
    ns_planner_node_up(head->planner, head->now, node, &(NsArrival){ 1, 1, .architecture = architecture });
}

TEST(a_binary_goes_only_to_its_architecture_even_if_another_node_holds_it)
{
    NsStepSpec spec = with_common_input(array(2));
    spec.architecture = "aarch64";
    begin(0, spec);
    arrive_as(A, "x86_64");
    arrive_as(B, "aarch64");
    hold(A, 1);
    THEN("#1 B runs 0");
}

TEST(a_step_waits_for_the_only_node_that_can_run_it_when_that_is_lost_under_its_first_subtask)
{
    NsStepSpec spec = sandboxed(array(2));
    spec.architecture = "aarch64";
    begin(0, spec);
    arrive_as(A, "x86_64");
    arrive_as(B, "aarch64");
    turn();
    vanish(B);
    THEN("#1 lost");
    arrive_as(B, "aarch64");
    THEN("#2 B runs 0");
}

/* The settled size of a long range's subtasks, if a unit runs for a second and takes `sending` seconds to
 * send. */
static uint64_t settled_size(NsProfile stated, double sending)
{
    NsStepSpec spec = sandboxed(range(1000000));
    spec.profile = stated;
    DriverStep *step = begin(0, spec);
    arrive(A);
    head->now = 100000;
    uint64_t units = 0;
    for (int round = 0; round < 12; round++) {
        turn();
        NsAttempt attempt = g_array_index(step->attempts, NsAttempt, 0);
        units = attempt.span.end - attempt.span.first;
        ns_planner_attempt_moved(head->planner, A, attempt.id,
                                 &(NsTraffic){ .send_time = sending * (double)units });
        ns_planner_attempt_ended(head->planner, A, attempt.id, NS_OUTCOME_SUCCEEDED, 1 + (double)units);
    }
    return units;
}

TEST(time_spent_on_moving_data_makes_subtasks_smaller_whether_measured_or_stated)
{
    double plain = (double)settled_size((NsProfile){ 0 }, 0);
    EXPECT_NEAR((double)settled_size((NsProfile){ 0 }, 3), plain / 4, 0.1);
    EXPECT_NEAR((double)settled_size((NsProfile){ 1, 2, 1 }, 0), plain / 2, 0.1); /* start-up grows too */
    EXPECT_NEAR((double)settled_size((NsProfile){ 1, 0, 0 }, 3), plain, 0.01);
}
