/* What the planner says of a step, against what it then does. */
#include "common/policy.h"
#include "planner/explain.h"
#include "tests/unit/story.h"

static void begin_unequal(void)
{
    begin_idle(B);
    teach_speed(A, 1);
    teach_speed(B, 3);
}

static NsStepSpec under(const char *policy, NsStepSpec spec)
{
    spec.policy = policy;
    return known_to_take(0.01, spec);
}

static const NsNodePlan *of_node(const NsPlan *plan, NsNodeId node)
{
    return &g_array_index(plan->nodes, NsNodePlan, node - 1);
}

static double share_of_a(NsStepSpec spec)
{
    g_autoptr(NsPlan) plan = ns_planner_foresee(head->planner, head->now, &spec, 0);
    return of_node(plan, A)->share;
}

TEST(a_policy_cuts_the_first_blocks_that_were_foreseen)
{
    for (NsPolicyId policy = NS_POLICY_UNIFORM; policy <= NS_POLICY_CONTINUOUS; policy++) {
        begin_unequal();
        NsStepSpec spec = under(ns_policies[policy].name, range(100000));
        g_autoptr(NsPlan) plan = ns_planner_foresee(head->planner, head->now, &spec, 0);
        THEN("");
        const DriverStep *step = driver_add_step(head, spec);
        turn();
        NsAttempt first = g_array_index(step->attempts, NsAttempt, 0);
        ck_assert_uint_eq(of_node(plan, first.node)->size, first.span.end - first.span.first);
    }
}

TEST(shares_go_by_speed_unless_the_policy_ignores_it)
{
    begin_unequal();
    EXPECT_NEAR(share_of_a(under("auto", range(1000))), 0.25, 0.01);
    EXPECT_NEAR(share_of_a(under("proportional", range(1000))), 0.25, 0.01);
    EXPECT_NEAR(share_of_a(under("uniform", range(1000))), 0.5, 0.01);
    EXPECT_NEAR(share_of_a(under("uniform", array(1000))), 0.25, 0.01);
    EXPECT_NEAR(share_of_a(under("round-robin", array(1000))), 0.5, 0.01);
    EXPECT_NEAR(share_of_a(under("uniform-reliable", range(1000000000))), 0.25, 0.01);
}

TEST(what_a_running_subtask_has_done_is_not_left_to_do)
{
    static const double costs[] = { 1, 99 };
    begin_idle(A);
    teach_speed(A, 1);
    const DriverStep *step =
        driver_add_step(head, known_to_take(1, (NsStepSpec){ NS_STEP_CSV, .units = 2, .costs = costs }));
    THEN("#1 A runs 1");
    g_autoptr(NsPlan) at_first = ns_planner_explain(head->planner, head->now, step->id);
    g_autoptr(NsPlan) later = ns_planner_explain(head->planner, head->now + 60, step->id);
    EXPECT_NEAR(at_first->length, 100, 0.05);
    EXPECT_NEAR(later->length, 40, 0.1);
}

TEST(a_subtask_that_is_overdue_is_not_said_to_be_over)
{
    const DriverStep *step = begin(A, array(2));
    THEN("#1 A runs 0");
    finish_at(head->now + 10, A, 1);
    turn();
    EXPECT_NEAR(ns_planner_outlook(head->planner, head->now + 4, step->id).remaining, 6, 0.01);
    EXPECT_NEAR(ns_planner_outlook(head->planner, head->now + 30, step->id).remaining, 20, 0.01);
}
