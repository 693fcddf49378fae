/* The six named policies. A unit takes A a second, B half of one and C a quarter; a start takes one. */
#include "common/policy.h"
#include "tests/unit/story.h"

#include <math.h>

#define STARTUP 1.0
#define UNITS 70000 /* 10,000 seconds of all three */
#define SHAKY_SPELL 1000.0
#define SIGNATURE 7

static const double per_unit[] = { [A] = 1, [B] = 0.5, [C] = 0.25 };

/* What each node has done since the last job began. */
static struct {
    unsigned blocks;
    uint64_t units, largest;
    double ended;
} done[C + 1];

static NsStepSpec planned(NsPolicyId policy, uint64_t units)
{
    NsStepSpec spec = range(units);
    spec.policy = ns_policies[policy].name;
    spec.signature = SIGNATURE;
    return spec;
}

static uint64_t size_of(const NsAttempt *attempt)
{
    return attempt->span.end - attempt->span.first;
}

static double end_of(const NsAttempt *attempt)
{
    return attempt->assigned + STARTUP + (double)size_of(attempt) * per_unit[attempt->node];
}

static NsAttempt attempt_on(const DriverStep *step, NsNodeId node)
{
    for (guint i = 0; i < step->attempts->len; i++)
        if (g_array_index(step->attempts, NsAttempt, i).node == node)
            return g_array_index(step->attempts, NsAttempt, i);
    return (NsAttempt){ 0 };
}

static void succeed(NsAttempt attempt)
{
    head->now = fmax(head->now, end_of(&attempt));
    ns_planner_attempt_ended(head->planner, attempt.node, attempt.id, NS_OUTCOME_SUCCEEDED,
                             end_of(&attempt) - attempt.assigned);
    done[attempt.node].blocks++;
    done[attempt.node].units += size_of(&attempt);
    done[attempt.node].largest = MAX(done[attempt.node].largest, size_of(&attempt));
    done[attempt.node].ended = head->now;
    turn();
}

/* Returns the seconds that it takes. */
static double run_to_end(const DriverStep *step)
{
    double start = head->now;
    memset(done, 0, sizeof done);
    for (turn(); step->state == NS_STATE_ACTIVE;) {
        EXPECT(step->attempts->len, "%s leaves every node waiting", step->spec.policy);
        const NsAttempt *next = &g_array_index(step->attempts, NsAttempt, 0);
        for (guint i = 1; i < step->attempts->len; i++)
            if (end_of(&g_array_index(step->attempts, NsAttempt, i)) < end_of(next))
                next = &g_array_index(step->attempts, NsAttempt, i);
        succeed(*next);
    }
    return head->now - start;
}

/* B and C stay up for a long time, and so does A unless it is shaky: then its spells are exponential. */
static void live_through_past(bool shaky)
{
    for (int spell = 1; spell <= 2000; spell++) {
        head->now += 1 - SHAKY_SPELL * log(fmod(spell * G_SQRT2, 1));
        if (shaky) {
            ns_planner_node_recalls(head->planner, A, (NsEvent){ head->now - 1, NS_CAUSE_LOST });
            ns_planner_node_recalls(head->planner, A, (NsEvent){ head->now, NS_CAUSE_NONE });
        }
    }
    for (NsNodeId node = A; node <= C; node++)
        ns_planner_node_renewed(head->planner, head->now, node, 0);
}

/* The same command has run before. */
static DriverStep *begin_taught(bool shaky, NsStepSpec spec)
{
    run_to_end(begin(C, planned(NS_POLICY_AUTO, UNITS)));
    live_through_past(shaky);
    spec.sandbox = true; /* so that lost units wait for no lease */
    DriverStep *step = driver_add_step(head, spec);
    turn();
    return step;
}

TEST(uniform_gives_each_slot_one_equal_block)
{
    begin(B, planned(NS_POLICY_UNIFORM, 100));
    arrive_holding(C, 2, 0);
    THEN("#1 A runs 0-24, #2 B runs 25-49, #3 C runs 50-74, #4 C runs 75-99");
}

TEST(uniform_hands_a_lost_block_on_whole)
{
    NsStepSpec spec = planned(NS_POLICY_UNIFORM, 100);
    spec.sandbox = true;
    begin(B, spec);
    turn();
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    finish(B, 2, NS_OUTCOME_LOST);
    THEN("#1 succeeded, #2 lost, #3 A runs 50-99");
}

TEST(uniform_reliable_sizes_all_blocks_for_the_shakiest_node)
{
    const double chances[] = { 0, 0.5, 0.95 };
    for (size_t i = 0; i < G_N_ELEMENTS(chances); i++) {
        NsStepSpec spec = planned(NS_POLICY_UNIFORM_RELIABLE, UNITS);
        spec.survival = chances[i];
        run_to_end(begin_taught(true, spec));
        ck_assert(done[A].largest == done[B].largest && done[B].largest == done[C].largest);
        double expected = -log(ns_policy_survival(&spec)) * SHAKY_SPELL / per_unit[A];
        EXPECT(fabs(log((double)done[A].largest / expected)) < log(2), "blocks of %g, not about %g",
               (double)done[A].largest, expected);
    }
}

TEST(proportional_ends_one_block_a_node_together_from_stored_speeds)
{
    double seconds = run_to_end(begin_taught(true, planned(NS_POLICY_PROPORTIONAL, UNITS)));
    ck_assert(done[A].blocks == 1 && done[B].blocks == 1 && done[C].blocks == 1);
    ck_assert_double_eq_tol(seconds, 10000, 700);
}

TEST(proportional_first_times_the_nodes_if_it_may_use_no_stored_speeds)
{
    NsStepSpec spec = planned(NS_POLICY_PROPORTIONAL, UNITS);
    spec.fresh = true;
    ck_assert_double_eq_tol(run_to_end(begin_taught(false, spec)), 10000, 100);
    for (NsNodeId node = A; node <= C; node++)
        ck_assert(done[node].blocks > 1 && done[node].largest > done[node].units / 10 * 9);
}

TEST(proportional_reliable_caps_only_the_shaky_nodes_blocks)
{
    double seconds = run_to_end(begin_taught(true, planned(NS_POLICY_PROPORTIONAL_RELIABLE, UNITS)));
    ck_assert_double_lt((double)done[A].largest * per_unit[A], SHAKY_SPELL / 2);
    ck_assert(done[B].blocks == 1 && done[C].blocks == 1);
    ck_assert_double_eq_tol(seconds, 10000, 700);
}

TEST(the_quota_of_a_node_that_leaves_goes_to_the_others_by_speed)
{
    DriverStep *step = begin_taught(true, planned(NS_POLICY_PROPORTIONAL_RELIABLE, UNITS));
    ns_planner_node_leaving(head->planner, A);
    ck_assert_double_eq_tol(run_to_end(step), UNITS / 6.0, 700);
    ck_assert_uint_eq(done[A].blocks, 1);
}

TEST(barrier_starts_no_round_until_the_last_has_ended)
{
    DriverStep *step = begin_taught(false, planned(NS_POLICY_BARRIER, UNITS));
    succeed(attempt_on(step, A));
    succeed(attempt_on(step, B));
    ck_assert_uint_eq(step->attempts->len, 1);
    succeed(attempt_on(step, C));
    ck_assert_uint_eq(step->attempts->len, 3);
}

TEST(barrier_waits_for_no_node_that_is_down_and_admits_one_between_rounds)
{
    DriverStep *step = begin_taught(false, planned(NS_POLICY_BARRIER, UNITS));
    NsAttempt lost = attempt_on(step, A);
    vanish(A);
    succeed(attempt_on(step, B));
    succeed(attempt_on(step, C));
    ck_assert(attempt_on(step, B).id && attempt_on(step, C).id);
    arrive(A);
    turn();
    ck_assert_uint_eq(attempt_on(step, A).id, 0);
    succeed(attempt_on(step, B));
    succeed(attempt_on(step, C));
    ck_assert_uint_gt(attempt_on(step, A).id, lost.id);
}

TEST(continuous_sizes_a_block_whenever_a_node_asks)
{
    DriverStep *step = begin_taught(true, planned(NS_POLICY_CONTINUOUS, UNITS));
    NsAttempt first = attempt_on(step, A);
    ck_assert_double_lt(end_of(&first) - first.assigned, SHAKY_SPELL / 2);
    succeed(first);
    ck_assert_uint_eq(step->attempts->len, 3);
    run_to_end(step);
    ck_assert_double_eq_tol(done[A].ended, done[C].ended, 50);
}

TEST(nodes_that_return_one_by_one_to_a_restarted_head_all_get_a_quota)
{
    DriverStep *step = begin_taught(true, planned(NS_POLICY_BARRIER, UNITS));
    for (NsNodeId node = A; node <= C; node++)
        ns_planner_node_leaving(head->planner, node);
    while (step->attempts->len)
        succeed(g_array_index(step->attempts, NsAttempt, 0));
    step->spec.policy = ns_policies[NS_POLICY_PROPORTIONAL_RELIABLE].name;
    driver_restart(head);
    for (NsNodeId node = A; node <= C; node++) {
        arrive(node);
        turn();
    }
    run_to_end(step);
    ck_assert(done[A].units > 0 && done[B].units > done[A].units && done[C].units > done[B].units);
}

TEST(every_policy_finds_the_bad_unit_and_ends_without_a_node_that_refuses)
{
    for (NsPolicyId policy = NS_POLICY_UNIFORM; policy < NS_POLICIES; policy++) {
        DriverStep *step = begin(C, planned(policy, 5000));
        turn();
        finish(A, 1, NS_OUTCOME_NO_FOLDER);
        run_out(step, 0.01, 3210, 3211);
        EXPECT(tally(step).failed == 1 && driver_has_failed(step, 3210), "%s", step->spec.policy);
    }
}

TEST(subtasks_that_cannot_be_cut_go_out_in_the_order_given)
{
    static const double costs[] = { 1, 2, 100 };
    NsStepSpec spec = array(3);
    spec.costs = costs;
    spec.policy = "proportional";
    begin(B, spec);
    THEN("#1 A runs 0, #2 B runs 1");
}
