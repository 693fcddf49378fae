/* Handing out work, and what follows a failure, a refusal or a command. */
#include "tests/unit/story.h"

/* Handing out */

TEST(units_go_out_in_order_as_slots_come_free)
{
    begin(B, array(3));
    THEN("#1 A runs 0, #2 B runs 1");
    finish(B, 2, NS_OUTCOME_SUCCEEDED);
    THEN("#2 succeeded, #3 B runs 2");
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    finish(B, 3, NS_OUTCOME_SUCCEEDED);
    THEN("#1 succeeded, #3 succeeded, step done");
}

TEST(a_step_waits_for_a_node_and_fills_all_its_slots)
{
    begin(0, array(5));
    THEN("");
    arrive_holding(A, 3, 0);
    THEN("#1 A runs 0, #2 A runs 1, #3 A runs 2");
}

TEST(a_free_slot_goes_to_the_step_with_the_fewest_attempts)
{
    DriverStep *first = begin(B, array(100));
    turn();
    DriverStep *second = driver_add_step(head, array(100));
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    turn();
    ck_assert_uint_eq(tally(first).attempts, 1);
    ck_assert_uint_eq(tally(second).attempts, 1);
}

TEST(a_slot_is_free_while_its_result_is_on_the_way_but_results_do_not_pile_up)
{
    begin(A, array(5));
    turn();
    ns_planner_attempt_returning(head->planner, A, 1);
    THEN("#2 A runs 1");
    ns_planner_attempt_returning(head->planner, A, 2);
    THEN("");
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("#1 succeeded, #3 A runs 2");
}

TEST(a_result_counts_once_and_only_from_its_own_node)
{
    begin(B, array(2));
    turn();
    ck_assert_ptr_null(ns_planner_awaited(head->planner, B, 1));
    finish(B, 1, NS_OUTCOME_SUCCEEDED);
    finish(B, 99, NS_OUTCOME_SUCCEEDED);
    THEN("");
    ck_assert_ptr_nonnull(ns_planner_awaited(head->planner, A, 1));
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("#1 succeeded");
}

TEST(blocks_are_cut_where_the_user_said_and_are_never_split)
{
    DriverStep *step = begin(C, (NsStepSpec){ NS_STEP_RANGE, .units = 25, .block = 10 });
    THEN("#1 A runs 0-9, #2 B runs 10-19, #3 C runs 20-24");
    run_out(step, 100, 13, 14);
    ck_assert_uint_eq(tally(step).failed, 10);
    ck_assert_uint_eq(tally(step).done, 15);
}

TEST(a_trillion_units_take_few_subtasks)
{
    DriverStep *step = begin(C, range(UINT64_C(1000000000000)));
    ck_assert_uint_lt(run_out(step, 1e-9, 0, 0), 1000);
    ck_assert_int_eq(step->state, NS_STATE_DONE);
}

TEST(each_nodes_share_and_pace_are_reported)
{
    DriverStep *step = begin(A, range(100000));
    unsigned subtasks = run_out(step, 0.001, 0, 0);
    const NsShare *share = &g_array_index(step->shares, NsShare, 0);
    ck_assert_uint_eq(share->units, 100000);
    ck_assert_uint_eq(share->subtasks, subtasks);
    EXPECT_NEAR(share->startup, 0.01, 0.01);
    EXPECT_NEAR(share->per_unit, 0.001, 0.01);
}

TEST(the_time_left_is_unknown_until_a_subtask_has_ended)
{
    DriverStep *step = begin(B, array(12));
    turn();
    ck_assert_double_nan(ns_planner_outlook(head->planner, head->now, step->id).remaining);
    head->now = 100;
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    finish(B, 2, NS_OUTCOME_SUCCEEDED);
    turn();
    EXPECT_NEAR(ns_planner_outlook(head->planner, head->now, step->id).remaining, 500, 0.01);
}

/* Failures */

TEST(a_failed_unit_is_tried_again_on_another_node)
{
    begin(B, array(1));
    turn();
    finish(A, 1, NS_OUTCOME_FAILED);
    THEN("#1 failed, #2 B runs 0");
    finish(B, 2, NS_OUTCOME_FAILED);
    THEN("#2 failed, step failed");
}

TEST(a_retry_waits_for_the_other_node_and_comes_before_new_units)
{
    begin(B, array(9));
    turn();
    finish(A, 1, NS_OUTCOME_FAILED);
    THEN("#1 failed, #3 A runs 2");
    finish(B, 2, NS_OUTCOME_SUCCEEDED);
    THEN("#2 succeeded, #4 B runs 0");
}

TEST(a_retry_runs_on_the_same_node_once_that_is_the_only_one)
{
    begin(B, array(2));
    turn();
    finish(A, 1, NS_OUTCOME_FAILED);
    THEN("#1 failed");
    vanish(B);
    THEN("#3 A runs 0");
}

TEST(a_unit_gets_one_try_more_than_its_retries)
{
    for (uint32_t retries = 0; retries < 4; retries++) {
        DriverStep *step = begin(B, (NsStepSpec){ NS_STEP_SINGLE, .units = 1, .retries = retries });
        ck_assert_uint_eq(run_out(step, 1, 0, 1), retries + 1);
        ck_assert_int_eq(step->state, NS_STATE_FAILED);
    }
}

TEST(a_range_is_split_down_to_its_bad_unit)
{
    DriverStep *step = begin(B, range(1000000));
    ck_assert_uint_lt(run_out(step, 1e-5, 654321, 654322), 150);
    ck_assert_int_eq(step->state, NS_STATE_FAILED);
    ck_assert_uint_eq(tally(step).failed, 1);
    ck_assert(driver_has_failed(step, 654321));
}

TEST(a_step_stops_when_twenty_subtasks_have_failed_and_none_has_succeeded)
{
    const NsStepSpec specs[] = { array(100000), range(100000), once(array(100000)) };
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        DriverStep *step = begin(B, specs[i]);
        run_out(step, 1, 0, UINT64_MAX);
        ck_assert_int_eq(step->state, NS_STATE_HOPELESS);
        ck_assert_uint_eq(tally(step).failed, 20);
    }
}

TEST(one_success_keeps_a_step_going_through_any_number_of_failures)
{
    DriverStep *step = begin(A, array(60));
    run_out(step, 100, 1, UINT64_MAX);
    ck_assert_int_eq(step->state, NS_STATE_FAILED);
    ck_assert_uint_eq(tally(step).failed, 59);
}

TEST(a_step_that_ends_with_its_twentieth_failure_has_simply_failed)
{
    DriverStep *step = begin(B, array(20));
    run_out(step, 1, 0, UINT64_MAX);
    ck_assert_int_eq(step->state, NS_STATE_FAILED);
}

/* Refusals */

TEST(a_refusal_uses_no_try_and_keeps_the_step_off_that_node)
{
    begin(B, (NsStepSpec){ NS_STEP_ARRAY, .units = 2 });
    turn();
    finish(A, 1, NS_OUTCOME_NO_FOLDER);
    THEN("#1 refused");
    finish(B, 2, NS_OUTCOME_SUCCEEDED);
    THEN("#2 succeeded, #3 B runs 0");
}

TEST(a_node_that_refused_one_step_still_runs_others)
{
    begin(B, array(9));
    turn();
    finish(A, 1, NS_OUTCOME_NO_USER);
    THEN("#1 refused");
    DriverStep *other = driver_add_step(head, array(9));
    THEN("#3 A runs 0");
    ck_assert_uint_eq(tally(other).attempts, 1);
}

TEST(a_step_that_every_node_refuses_stops_until_it_is_retried)
{
    DriverStep *step = begin(B, array(1));
    turn();
    finish(A, 1, NS_OUTCOME_NO_PROGRAM);
    THEN("#1 refused, #2 B runs 0");
    finish(B, 2, NS_OUTCOME_NO_FOLDER);
    THEN("#2 refused, step refused");
    driver_retry(head, step, true);
    THEN("step active, #3 A runs 0");
}

TEST(a_refused_step_waits_for_a_node_that_has_run_it)
{
    begin(B, array(3));
    turn();
    finish(B, 2, NS_OUTCOME_NO_FOLDER);
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    vanish(A);
    THEN("#2 refused, #1 succeeded");
    arrive(A);
    THEN("#3 A runs 1");
}

TEST(a_refused_step_waits_while_nodes_are_expected_back)
{
    begin(A, array(1));
    ns_planner_expect_nodes(head->planner, 10);
    turn();
    finish(A, 1, NS_OUTCOME_NO_FOLDER);
    THEN("#1 refused");
    ck_assert_double_eq(ns_planner_deadline(head->planner), 10);
    head->now = 10;
    THEN("step refused");
}

TEST(a_refusal_by_a_node_that_is_leaving_is_forgotten_when_it_returns)
{
    DriverStep *step = begin(A, array(1));
    turn();
    ns_planner_node_leaving(head->planner, A);
    finish(A, 1, NS_OUTCOME_NO_FOLDER);
    vanish(A);
    arrive(A);
    THEN("#1 refused, #2 A runs 0");
    ck_assert_uint_eq(ns_planner_outlook(head->planner, head->now, step->id).refusing, 0);
}

/* Cancel and retry */

TEST(cancel_kills_what_runs_and_retry_does_only_what_is_left)
{
    DriverStep *step = begin(B, array(3));
    turn();
    ns_planner_cancel_step(head->planner, step->id);
    THEN("step cancelled, kill #2, kill #1");
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    finish(B, 2, NS_OUTCOME_KILLED);
    THEN("#1 succeeded, #2 killed");
    driver_shelve(head, step);
    driver_retry(head, step, true);
    THEN("step active, #3 A runs 1, #4 B runs 2");
}

TEST(cancel_leaves_a_finished_step_as_it_is)
{
    DriverStep *step = begin(A, array(1));
    run_out(step, 1, 0, 0);
    ns_planner_cancel_step(head->planner, step->id);
    THEN("");
    ck_assert_int_eq(tally(step).state, NS_STATE_DONE);
}

TEST(a_node_that_was_away_hears_of_a_cancel_when_it_returns)
{
    DriverStep *step = begin(A, array(1));
    turn();
    vanish(A);
    ns_planner_cancel_step(head->planner, step->id);
    THEN("step cancelled");
    driver_restart(head);
    arrive_holding(A, 1, 1);
    THEN("kill #1");
}

TEST(a_retry_straight_after_a_cancel_waits_until_the_killed_attempt_has_ended)
{
    DriverStep *step = begin(B, array(1));
    turn();
    ns_planner_cancel_step(head->planner, step->id);
    turn();
    driver_retry(head, step, true);
    THEN("step active");
    finish(A, 1, NS_OUTCOME_KILLED);
    THEN("#1 killed, #2 A runs 0");
}

TEST(retry_gives_failed_units_all_their_tries_again)
{
    DriverStep *step = begin(A, array(3));
    run_out(step, 100, 1, 2);
    driver_retry(head, step, true);
    ck_assert_uint_eq(run_out(step, 100, 1, 2), 2);
    driver_retry(head, step, true);
    ck_assert_uint_eq(run_out(step, 100, 0, 0), 1);
    ck_assert_int_eq(step->state, NS_STATE_DONE);
}

/* Queueing ahead */

/* How many attempts A holds once it has shown that a subtask takes `seconds`. */
static uint32_t held_after_one(NsStepSpec spec, double seconds)
{
    DriverStep *step = begin(A, spec);
    turn();
    ns_planner_attempt_ended(head->planner, A, 1, NS_OUTCOME_SUCCEEDED, seconds);
    turn();
    return tally(step).attempts;
}

TEST(only_short_subtasks_are_queued_ahead_and_never_under_once)
{
    ck_assert_uint_gt(held_after_one(array(100000), 0.001), 10);
    ck_assert_uint_lt(held_after_one(array(100000), 1e-9), 1000);
    ck_assert_uint_eq(held_after_one(array(100000), 60), 1);
    ck_assert_uint_eq(held_after_one(once(array(100000)), 0.001), 1);
}

TEST(queued_work_that_is_handed_back_goes_to_another_node)
{
    begin(A, array(4));
    turn();
    ns_planner_attempt_ended(head->planner, A, 1, NS_OUTCOME_SUCCEEDED, 0.5);
    THEN("#1 succeeded, #2 A runs 1, #3 A queues 2");
    finish(A, 3, NS_OUTCOME_RETURNED);
    THEN("#3 returned");
    arrive(B);
    THEN("#4 B runs 2");
}
