/* Attempts that are out of the head's reach. */
#include "tests/unit/story.h"

/* Leases */

TEST(a_lost_nodes_unit_is_reassigned_when_its_lease_ends_and_uses_no_try)
{
    DriverStep *step = begin(B, (NsStepSpec){ NS_STEP_SINGLE, .units = 1 });
    turn();
    ck_assert_double_infinite(ns_planner_deadline(head->planner));
    vanish(A);
    head->now = 60;
    THEN("");
    ck_assert_uint_eq(ns_planner_outlook(head->planner, head->now, step->id).stranded, 1);
    pass_lease();
    THEN("#1 lost, #2 B runs 0");
}

TEST(a_lease_is_a_quarter_of_the_age_between_one_and_fifteen_minutes_unless_set)
{
    const struct {
        double fixed, age, lease;
    } cases[] = { { 0, 5, 60 }, { 0, 1200, 300 }, { 0, 86400, 900 }, { 5, 86400, 5 }, { 7200, 5, 7200 } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        begin(A, (NsStepSpec){ NS_STEP_SINGLE, .units = 1, .lease = cases[i].fixed });
        turn();
        ns_planner_node_renewed(head->planner, cases[i].age, A, 0);
        head->now = cases[i].age + 3;
        vanish(A);
        double wait = ns_planner_deadline(head->planner) - cases[i].age;
        ck_assert_double_gt(wait, cases[i].lease);
        ck_assert_double_lt(wait, cases[i].lease * 1.02 + 2);
    }
}

TEST(work_that_is_known_to_be_dead_is_reassigned_at_once)
{
    begin(B, array(1));
    turn();
    vanish(A);
    ns_planner_incarnation_ended(head->planner, A, 7);
    THEN("");
    ns_planner_incarnation_ended(head->planner, A, 1);
    THEN("#1 lost, #2 B runs 0");
    vanish(B);
    ns_planner_node_up(head->planner, head->now, B, &(NsArrival){ 1, .incarnation = 2, .ended = 1 });
    THEN("#2 lost, #3 B runs 0");
}

TEST(a_new_agent_that_cannot_vouch_for_the_old_one_leaves_its_leases_running)
{
    begin(A, array(1));
    turn();
    vanish(A);
    ns_planner_node_up(head->planner, head->now, A, &(NsArrival){ 1, .incarnation = 2 });
    THEN("");
    pass_lease();
    THEN("#1 lost, #2 A runs 0");
}

TEST(a_node_that_returns_in_time_keeps_its_attempt_and_has_not_failed)
{
    begin(B, array(1));
    turn();
    vanish(A);
    ck_assert_uint_eq(uptime(A).failures, 1);
    head->now = 30;
    arrive_holding(A, 1, 1);
    head->now = 1000;
    THEN("");
    ck_assert_uint_eq(uptime(A).failures, 0);
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("#1 succeeded, step done");
}

TEST(an_assignment_that_never_arrived_is_made_again_even_under_once)
{
    begin(A, once(array(1)));
    turn();
    vanish(A);
    arrive(A);
    THEN("#1 returned, #2 A runs 0");
}

TEST(a_node_is_told_to_kill_what_is_not_its_own)
{
    begin(A, array(1));
    turn();
    arrive_holding(B, 1, 1);
    arrive_holding(C, 1, 99);
    THEN("kill #1, kill #99");
    finish(B, 1, NS_OUTCOME_KILLED);
    THEN("");
}

TEST(a_node_that_is_leaving_gets_no_work_and_its_going_is_no_failure)
{
    begin(A, array(2));
    turn();
    ns_planner_node_leaving(head->planner, A);
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("#1 succeeded");
    vanish(A);
    ck_assert_int_eq(uptime(A).latest.cause, NS_CAUSE_STOPPED);
    ck_assert_uint_eq(uptime(A).failures, 0);
}

TEST(a_node_that_goes_while_the_head_is_away_has_not_failed)
{
    begin(A, array(1));
    ns_planner_node_down(head->planner, head->now, A, false);
    ck_assert_int_eq(uptime(A).latest.cause, NS_CAUSE_UNOBSERVED);
    ck_assert_uint_eq(uptime(A).failures, 0);
}

/* Late results */

/* A has gone with #1, for longer than its lease. */
static DriverStep *begin_with_lapse(NsNodeId up, NsStepSpec spec)
{
    DriverStep *step = begin(up, spec);
    turn();
    vanish(A);
    pass_lease();
    return step;
}

TEST(a_late_result_is_taken_if_nobody_has_taken_its_units_on)
{
    begin_with_lapse(A, array(1));
    THEN("#1 lost");
    arrive_holding(A, 1, 1);
    ck_assert_ptr_nonnull(ns_planner_awaited(head->planner, A, 1));
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("kill #1, #1 succeeded after all, step done");
}

TEST(a_late_result_is_dropped_if_its_unit_runs_elsewhere)
{
    begin_with_lapse(B, array(1));
    THEN("#1 lost, #2 B runs 0");
    arrive_holding(A, 1, 1);
    ck_assert_ptr_null(ns_planner_awaited(head->planner, A, 1));
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("kill #1");
    finish(B, 2, NS_OUTCOME_SUCCEEDED);
    THEN("#2 succeeded, step done");
}

TEST(a_late_failure_uses_no_try)
{
    begin_with_lapse(A, (NsStepSpec){ NS_STEP_SINGLE, .units = 1 });
    turn();
    arrive_holding(A, 1, 1);
    finish(A, 1, NS_OUTCOME_FAILED);
    THEN("kill #1, #2 A runs 0");
}

/* --once */

TEST(once_neither_retries_nor_splits)
{
    DriverStep *step = begin(B, once(range(100000)));
    unsigned attempts = run_out(step, 1e-4, 50000, 50001);
    ck_assert_uint_eq(step->results->len, attempts - 1);
    ck_assert_uint_gt(tally(step).failed, 1);
}

TEST(once_fails_the_unit_of_a_lost_node_after_the_longest_lease)
{
    begin_with_lapse(B, once(array(1)));
    ck_assert_double_gt(head->now, 15 * 60);
    THEN("#1 lost, step failed");
}

TEST(once_takes_a_late_result_for_a_unit_that_was_given_up)
{
    DriverStep *step = begin_with_lapse(B, once(array(2)));
    THEN("#1 lost");
    arrive_holding(A, 1, 1);
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    finish(B, 2, NS_OUTCOME_SUCCEEDED);
    turn();
    ck_assert_int_eq(step->state, NS_STATE_DONE);
}

TEST(once_does_not_resume_a_unit_that_a_cancel_killed)
{
    DriverStep *step = begin(A, once(array(2)));
    turn();
    ns_planner_cancel_step(head->planner, step->id);
    finish(A, 1, NS_OUTCOME_KILLED);
    turn();
    driver_retry(head, step, false);
    THEN("step active, #2 A runs 1");
}

/* Restarts */

TEST(a_restarted_head_adopts_the_attempts_that_kept_running)
{
    begin(B, array(3));
    turn();
    head->now = 5000;
    driver_restart(head);
    THEN("");
    arrive_holding(A, 1, 1);
    arrive_holding(B, 1, 2);
    THEN("");
    finish(B, 2, NS_OUTCOME_SUCCEEDED);
    THEN("#2 succeeded, #3 B runs 2");
    ck_assert_double_infinite(ns_planner_deadline(head->planner));
}

TEST(a_restarted_head_takes_every_lease_as_just_renewed)
{
    begin(A, array(1));
    turn();
    head->now = 2000;
    driver_restart(head);
    arrive(B);
    head->now += 2000.0 / 4;
    THEN("");
    pass_lease();
    THEN("#1 lost, #2 B runs 0");
}

TEST(a_restarted_head_remembers_the_tries_that_were_used_and_where)
{
    begin(B, array(1));
    turn();
    finish(A, 1, NS_OUTCOME_FAILED);
    driver_restart(head);
    arrive(A);
    arrive(B);
    THEN("#1 failed, #2 B runs 0");
    finish(B, 2, NS_OUTCOME_FAILED);
    THEN("#2 failed, step failed");
}
