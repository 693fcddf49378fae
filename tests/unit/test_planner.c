/* Stories about one decision each. Nodes are A, B and C, attempts are #1, #2 and so on, and units count
 * from 0. */
#include "common/bundle.h"
#include "tests/unit/driver.h"
#include "tests/unit/test.h"

#include <inttypes.h>

enum {
    A = 1,
    B,
    C
};

static Driver *head;
static GString *trace;

static void note_action(void *unused, const NsAction *action)
{
    static const char *const states[] = { "active", "done", "failed", "cancelled", "hopeless", "refused" };
    static const char *const outcomes[NS_OUTCOMES] = { "succeeded", "failed",  "lost",    "killed",
                                                       "returned",  "refused", "refused", "refused" };
    const NsAttempt *attempt = &action->attempt;
    const char *comma = trace->len ? ", " : "";
    if (action->type == NS_ACTION_ASSIGN) {
        g_string_append_printf(trace, "%s#%" PRIu64 " %c %s %" PRIu64, comma, attempt->id,
                               (char)('A' + attempt->node - A), action->patience > 0 ? "queues" : "runs",
                               attempt->span.first);
        if (attempt->span.end - attempt->span.first > 1)
            g_string_append_printf(trace, "-%" PRIu64, attempt->span.end - 1);
    } else if (action->type == NS_ACTION_KILL) {
        g_string_append_printf(trace, "%skill #%" PRIu64, comma, attempt->id);
    } else if (action->type == NS_ACTION_RECALL) {
        g_string_append_printf(trace, "%srecall #%" PRIu64, comma, attempt->id);
    } else if (action->type == NS_ACTION_REOPEN) {
        g_string_append_printf(trace, "%s#%" PRIu64 " reopened", comma, attempt->id);
    } else if (action->type == NS_ACTION_CLOSE) {
        g_string_append_printf(trace, "%s#%" PRIu64 " %s%s", comma, attempt->id, outcomes[action->outcome],
                               action->again ? " after all" : "");
    } else if (action->type == NS_ACTION_STEP) {
        g_string_append_printf(trace, "%sstep %s", comma, states[driver_step(head, action->step)->state]);
    }
}

/* Plans, and returns all that the planner has decided since the last turn. */
static const char *turn(void)
{
    driver_plan(head);
    const char *decided = test_keep(g_strdup(trace->str));
    g_string_truncate(trace, 0);
    return decided;
}

#define THEN(decided) ck_assert_str_eq(turn(), decided)

/* The agent of incarnation 1 connects, holding one attempt, or none for 0. */
static void arrive_holding(NsNodeId node, uint32_t slots, NsAttemptId attempt)
{
    g_autoptr(GByteArray) held = g_byte_array_new();
    if (attempt)
        ns_numbers_add(held, attempt);
    ns_planner_node_up(head->planner, head->now, node, &(NsArrival){ slots, 1, 0, ns_bytes_of_array(held) });
}

static void arrive(NsNodeId node)
{
    arrive_holding(node, 1, 0);
}

static void vanish(NsNodeId node)
{
    ns_planner_node_down(head->planner, head->now, node, true);
}

/* The first `up` nodes are up, with a slot each. */
static DriverStep *begin(NsNodeId up, NsStepSpec spec)
{
    if (head) {
        driver_free(head);
        g_string_free(trace, TRUE);
    }
    head = driver_new();
    head->listener = note_action;
    trace = g_string_new(NULL);
    for (NsNodeId node = A; node <= C; node++)
        driver_add_node(head);
    for (NsNodeId node = A; node <= up; node++)
        arrive(node);
    return driver_add_step(head, spec);
}

static NsStepSpec array(uint64_t units)
{
    return (NsStepSpec){ NS_STEP_ARRAY, .units = units, .retries = 1 };
}

static NsStepSpec range(uint64_t units)
{
    return (NsStepSpec){ NS_STEP_RANGE, .units = units, .retries = 1 };
}

static NsStepSpec once(NsStepSpec spec)
{
    spec.once = true;
    return spec;
}

/* Long enough that nothing is queued ahead. */
static void end(NsNodeId node, NsAttemptId attempt, NsOutcome outcome)
{
    ns_planner_attempt_ended(head->planner, node, attempt, outcome, 100);
}

static void pass_lease(void)
{
    head->now = ns_planner_deadline(head->planner);
    ck_assert_double_finite(head->now);
}

static NsTally tally(const DriverStep *step)
{
    return ns_planner_tally(head->planner, step->id);
}

static NsUptime uptime(NsNodeId node)
{
    return ns_planner_node_outlook(head->planner, head->now, node).uptime;
}

/* Ends attempts, oldest first, while the step is active: those that hold a unit from `bad` to `bad_end`
 * fail. Returns how many there were. */
static unsigned run_out(const DriverStep *step, double per_unit, uint64_t bad, uint64_t bad_end)
{
    unsigned count = 0;
    for (turn(); step->state == NS_STATE_ACTIVE; turn()) {
        EXPECT(step->attempts->len && ++count < 5000, "the step does not end");
        NsAttempt oldest = g_array_index(step->attempts, NsAttempt, 0);
        bool fails = oldest.span.first < bad_end && bad < oldest.span.end;
        double seconds = 0.01 + per_unit * (double)(oldest.span.end - oldest.span.first);
        head->now = fmax(head->now, oldest.assigned + seconds);
        ns_planner_attempt_ended(head->planner, oldest.node, oldest.id,
                                 fails ? NS_OUTCOME_FAILED : NS_OUTCOME_SUCCEEDED, seconds);
    }
    return count;
}

/* Handing out */

TEST(units_go_out_in_order_as_slots_come_free)
{
    begin(B, array(3));
    THEN("#1 A runs 0, #2 B runs 1");
    end(B, 2, NS_OUTCOME_SUCCEEDED);
    THEN("#2 succeeded, #3 B runs 2");
    end(A, 1, NS_OUTCOME_SUCCEEDED);
    end(B, 3, NS_OUTCOME_SUCCEEDED);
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
    end(A, 1, NS_OUTCOME_SUCCEEDED);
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
    end(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("#1 succeeded, #3 A runs 2");
}

TEST(a_result_counts_once_and_only_from_its_own_node)
{
    begin(B, array(2));
    turn();
    ck_assert_ptr_null(ns_planner_awaited(head->planner, B, 1));
    end(B, 1, NS_OUTCOME_SUCCEEDED);
    end(B, 99, NS_OUTCOME_SUCCEEDED);
    THEN("");
    ck_assert_ptr_nonnull(ns_planner_awaited(head->planner, A, 1));
    end(A, 1, NS_OUTCOME_SUCCEEDED);
    end(A, 1, NS_OUTCOME_SUCCEEDED);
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
    end(A, 1, NS_OUTCOME_SUCCEEDED);
    end(B, 2, NS_OUTCOME_SUCCEEDED);
    turn();
    EXPECT_NEAR(ns_planner_outlook(head->planner, head->now, step->id).remaining, 500, 0.01);
}

/* Failures */

TEST(a_failed_unit_is_tried_again_on_another_node)
{
    begin(B, array(1));
    turn();
    end(A, 1, NS_OUTCOME_FAILED);
    THEN("#1 failed, #2 B runs 0");
    end(B, 2, NS_OUTCOME_FAILED);
    THEN("#2 failed, step failed");
}

TEST(a_retry_waits_for_the_other_node_and_comes_before_new_units)
{
    begin(B, array(9));
    turn();
    end(A, 1, NS_OUTCOME_FAILED);
    THEN("#1 failed, #3 A runs 2");
    end(B, 2, NS_OUTCOME_SUCCEEDED);
    THEN("#2 succeeded, #4 B runs 0");
}

TEST(a_retry_runs_on_the_same_node_once_that_is_the_only_one)
{
    begin(B, array(2));
    turn();
    end(A, 1, NS_OUTCOME_FAILED);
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
    end(A, 1, NS_OUTCOME_NO_FOLDER);
    THEN("#1 refused");
    end(B, 2, NS_OUTCOME_SUCCEEDED);
    THEN("#2 succeeded, #3 B runs 0");
}

TEST(a_node_that_refused_one_step_still_runs_others)
{
    begin(B, array(9));
    turn();
    end(A, 1, NS_OUTCOME_NO_USER);
    THEN("#1 refused");
    DriverStep *other = driver_add_step(head, array(9));
    THEN("#3 A runs 0");
    ck_assert_uint_eq(tally(other).attempts, 1);
}

TEST(a_step_that_every_node_refuses_stops_until_it_is_retried)
{
    DriverStep *step = begin(B, array(1));
    turn();
    end(A, 1, NS_OUTCOME_NO_PROGRAM);
    THEN("#1 refused, #2 B runs 0");
    end(B, 2, NS_OUTCOME_NO_FOLDER);
    THEN("#2 refused, step refused");
    driver_retry(head, step, true);
    THEN("step active, #3 A runs 0");
}

TEST(a_refused_step_waits_for_a_node_that_has_run_it)
{
    begin(B, array(3));
    turn();
    end(B, 2, NS_OUTCOME_NO_FOLDER);
    end(A, 1, NS_OUTCOME_SUCCEEDED);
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
    end(A, 1, NS_OUTCOME_NO_FOLDER);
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
    end(A, 1, NS_OUTCOME_NO_FOLDER);
    vanish(A);
    arrive(A);
    THEN("#1 refused, #2 A runs 0");
    ck_assert_uint_eq(ns_planner_outlook(head->planner, head->now, step->id).refusing, 0);
}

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
    end(A, 1, NS_OUTCOME_SUCCEEDED);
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
    end(B, 1, NS_OUTCOME_KILLED);
    THEN("");
}

TEST(a_node_that_is_leaving_gets_no_work_and_its_going_is_no_failure)
{
    begin(A, array(2));
    turn();
    ns_planner_node_leaving(head->planner, A);
    end(A, 1, NS_OUTCOME_SUCCEEDED);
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
    end(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("kill #1, #1 succeeded after all, step done");
}

TEST(a_late_result_is_dropped_if_its_unit_runs_elsewhere)
{
    begin_with_lapse(B, array(1));
    THEN("#1 lost, #2 B runs 0");
    arrive_holding(A, 1, 1);
    ck_assert_ptr_null(ns_planner_awaited(head->planner, A, 1));
    end(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("kill #1");
    end(B, 2, NS_OUTCOME_SUCCEEDED);
    THEN("#2 succeeded, step done");
}

TEST(a_late_failure_uses_no_try)
{
    begin_with_lapse(A, (NsStepSpec){ NS_STEP_SINGLE, .units = 1 });
    turn();
    arrive_holding(A, 1, 1);
    end(A, 1, NS_OUTCOME_FAILED);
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
    end(A, 1, NS_OUTCOME_SUCCEEDED);
    end(B, 2, NS_OUTCOME_SUCCEEDED);
    turn();
    ck_assert_int_eq(step->state, NS_STATE_DONE);
}

TEST(once_does_not_resume_a_unit_that_a_cancel_killed)
{
    DriverStep *step = begin(A, once(array(2)));
    turn();
    ns_planner_cancel_step(head->planner, step->id);
    end(A, 1, NS_OUTCOME_KILLED);
    turn();
    driver_retry(head, step, false);
    THEN("step active, #2 A runs 1");
}

/* Cancel and retry */

TEST(cancel_kills_what_runs_and_retry_does_only_what_is_left)
{
    DriverStep *step = begin(B, array(3));
    turn();
    ns_planner_cancel_step(head->planner, step->id);
    THEN("step cancelled, kill #2, kill #1");
    end(A, 1, NS_OUTCOME_SUCCEEDED);
    end(B, 2, NS_OUTCOME_KILLED);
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
    end(A, 1, NS_OUTCOME_KILLED);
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
    end(B, 2, NS_OUTCOME_SUCCEEDED);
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
    end(A, 1, NS_OUTCOME_FAILED);
    driver_restart(head);
    arrive(A);
    arrive(B);
    THEN("#1 failed, #2 B runs 0");
    end(B, 2, NS_OUTCOME_FAILED);
    THEN("#2 failed, step failed");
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
    end(A, 3, NS_OUTCOME_RETURNED);
    THEN("#3 returned");
    arrive(B);
    THEN("#4 B runs 2");
}

/* Sandboxes */

#define GIGABYTE 1000000000

static NsStepSpec sandboxed(NsStepSpec spec)
{
    spec.sandbox = true;
    return spec;
}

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
    end(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("#1 succeeded, step done");
}

TEST(a_result_for_sandboxed_work_that_was_done_again_is_not_taken)
{
    begin(B, sandboxed(array(1)));
    turn();
    vanish(A);
    turn();
    end(B, 2, NS_OUTCOME_SUCCEEDED);
    THEN("#2 succeeded, step done");
    arrive_holding(A, 1, 1);
    THEN("kill #1");
    end(A, 1, NS_OUTCOME_SUCCEEDED);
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
    end(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("#1 succeeded, recall #2");
    THEN("");
    end(B, 2, NS_OUTCOME_RETURNED);
    THEN("#2 returned, #3 A runs 1");
}

TEST(a_fetch_that_is_complete_is_not_recalled)
{
    begin(B, with_common_input(array(2)));
    hold(A, 1);
    turn();
    hold(B, 1);
    end(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("#1 succeeded");
}

TEST(one_subtask_a_slot_is_sent_ahead_if_it_has_inputs_of_its_own)
{
    begin(A, with_own_inputs(array(9)));
    THEN("#1 A runs 0, #2 A queues 1");
    end(A, 1, NS_OUTCOME_SUCCEEDED);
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
    end(A, 2, NS_OUTCOME_RETURNED);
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
