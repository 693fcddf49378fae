/* Copies of sandboxed subtasks. */
#include "tests/unit/story.h"

/* A has done its unit in 100 s, and B, which is ten times slower, has 900 s to go. */
static DriverStep *begin_with_straggler(NsStepSpec spec)
{
    begin_idle(B);
    teach_speed(A, 1);
    teach_speed(B, 0.1);
    DriverStep *step = driver_add_step(head, spec);
    THEN("#1 A runs 0, #2 B runs 1");
    finish_at(100, A, 1);
    return step;
}

static DriverStep *begin_with_copy(void)
{
    DriverStep *step = begin_with_straggler(sandboxed(array(2)));
    THEN("#1 succeeded, #3 A runs 1");
    ck_assert_uint_eq(tally(step).assigned, 1);
    ck_assert_uint_eq(ns_planner_outlook(head->planner, head->now, step->id).copies, 1);
    return step;
}

TEST(whichever_twin_succeeds_first_ends_the_other)
{
    begin_with_copy();
    finish_at(200, A, 3);
    THEN("kill #2, #2 surplus, #3 succeeded, step done");
    finish(B, 2, NS_OUTCOME_SUCCEEDED);
    THEN("");

    begin_with_copy();
    finish_at(150, B, 2);
    THEN("kill #3, #3 surplus, #2 succeeded, step done");
}

TEST(what_may_have_side_effects_or_a_checkpoint_is_never_copied)
{
    NsStepSpec saving = sandboxed(array(2));
    saving.checkpoint = "state";
    const NsStepSpec specs[] = { array(2), once(sandboxed(array(2))), saving };
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        begin_with_straggler(specs[i]);
        THEN("#1 succeeded");
    }
}

TEST(losing_one_twin_loses_no_units)
{
    DriverStep *step = begin_with_copy();
    vanish(B);
    THEN("#2 lost");
    ck_assert_uint_eq(tally(step).waiting, 0);
    vanish(A);
    THEN("#3 lost");
    ck_assert_uint_eq(tally(step).waiting, 1);
}

TEST(a_copy_that_fails_is_not_made_again)
{
    begin_with_copy();
    finish(A, 3, NS_OUTCOME_FAILED);
    arrive(C);
    THEN("#3 failed");
    finish(B, 2, NS_OUTCOME_SUCCEEDED);
    THEN("#2 succeeded, step done");
}

TEST(the_slower_twin_gives_way_to_new_work)
{
    begin_with_copy();
    driver_add_step(head, array(3));
    THEN("kill #2, #2 surplus, #4 B runs 0");
}

TEST(twins_are_twins_after_a_restart)
{
    DriverStep *step = begin_with_copy();
    driver_restart(head);
    arrive_holding(A, 1, 3);
    arrive_holding(B, 1, 2);
    THEN("");
    ck_assert_uint_eq(tally(step).done, 1);
    finish_at(200, A, 3);
    THEN("kill #2, #2 surplus, #3 succeeded, step done");
}

static void begin_with_overdue_copy(void)
{
    begin_idle(C);
    teach_speed(A, 1);
    teach_speed(B, 1);
    teach_speed(C, 1);
    driver_add_step(head, known_to_take(100, sandboxed(array(3))));
    turn();
    finish_at(100, A, 1);
    finish_at(100, B, 2);
    const char *decided = "";
    for (turn(); !*decided; decided = turn())
        pass_lease();
    ck_assert_str_eq(decided, "#4 A runs 2");
}

TEST(a_subtask_is_copied_once_it_is_overdue_and_not_before)
{
    begin_with_overdue_copy();
    ck_assert_double_gt(head->now, 200);
    ck_assert_double_lt(head->now, 400);
}

TEST(an_overdue_original_outlasts_its_copy)
{
    begin_with_overdue_copy();
    head->now += 1000;
    driver_add_step(head, array(5));
    THEN("#5 B runs 0, kill #4, #4 surplus, #6 A runs 1");
}

TEST(a_result_that_is_on_its_way_never_gives_way)
{
    begin_with_copy();
    ns_planner_attempt_returning(head->planner, B, 2);
    driver_add_step(head, array(3));
    THEN("#4 B runs 0");
}

TEST(a_subtask_on_a_shaky_node_is_insured)
{
    begin_idle(A);
    for (uint64_t incarnation = 2; incarnation < 22; incarnation++) {
        ns_planner_node_up(head->planner, head->now, B, &(NsArrival){ 1, incarnation });
        head->now += 100;
        ns_planner_node_renewed(head->planner, head->now, B, 0);
        vanish(B);
        head->now += 100;
    }
    driver_add_step(head, array(1));
    THEN("#1 A runs 0");
    arrive(B);
    driver_add_step(head, known_to_take(300, sandboxed(array(1))));
    THEN("#2 B runs 0");
    finish_at(head->now + 1, A, 1);
    THEN("#1 succeeded, step done, #3 A runs 0");
}

TEST(an_overdue_subtask_of_a_range_is_shared_out_anew)
{
    begin_idle(C);
    DriverStep *step = driver_add_step(head, sandboxed(range(100000)));
    NsAttempt hung = { 0 };
    for (turn(); step->state == NS_STATE_ACTIVE; turn()) {
        const NsAttempt *attempts = (const NsAttempt *)step->attempts->data;
        const NsAttempt *next = attempts + (attempts->id == hung.id);
        uint64_t units = next < attempts + step->attempts->len ? next->span.end - next->span.first : 0;
        if (!units)
            pass_lease();
        else if (!hung.id && units > 2000)
            hung = *next;
        else
            finish_at(fmax(head->now, next->assigned + 0.1 + 0.01 * (double)units), next->node, next->id);
    }
    unsigned pieces = 0;
    for (guint i = 0; i < step->results->len; i++) {
        NsSpan span = g_array_index(step->results, NsSpan, i);
        pieces += span.first >= hung.span.first && span.end <= hung.span.end;
    }
    ck_assert_uint_ge(pieces, 3);
}
