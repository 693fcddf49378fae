/* Nodes that break subtasks, and subtasks that break nodes. */
#include "common/policy.h"
#include "sim/sim.h"
#include "tests/unit/story.h"

#define NODES 6
#define QUICK 0.01 /* seconds: a failure */

/* A pool in which each attempt ends as `fate` says, after a second a unit unless it fails. */
typedef struct Scene Scene;
struct Scene {
    NsOutcome (*fate)(const Scene *scene, const NsAttempt *attempt);
    uint32_t nodes, slots;
    uint32_t broken;       /* a bit for each node */
    double breaks_at;      /* seconds from the start */
    uint64_t bad, bad_end; /* units */
    uint64_t incarnations[NODES + 1];
    unsigned failures[NODES + 1], losses;
    double start;
};

static bool is_bad(const Scene *scene, const NsAttempt *attempt)
{
    return attempt->span.first < scene->bad_end && attempt->span.end > scene->bad;
}

static NsOutcome failing(const Scene *scene, const NsAttempt *attempt)
{
    bool broken = scene->broken >> attempt->node & 1 && attempt->assigned >= scene->start + scene->breaks_at;
    return broken || is_bad(scene, attempt) ? NS_OUTCOME_FAILED : NS_OUTCOME_SUCCEEDED;
}

static NsOutcome lethal(const Scene *scene, const NsAttempt *attempt)
{
    return is_bad(scene, attempt) ? NS_OUTCOME_LOST : NS_OUTCOME_SUCCEEDED;
}

static void boot(Scene *scene, NsNodeId node)
{
    uint64_t ended = scene->incarnations[node]++;
    ns_planner_node_up(head->planner, head->now, node, &(NsArrival){ scene->slots, ended + 1, ended });
}

static void set_scene(Scene *scene)
{
    begin_idle(0);
    while (head->nodes->len < scene->nodes)
        driver_add_node(head);
    scene->slots = MAX(scene->slots, 1);
    for (NsNodeId node = 1; node <= scene->nodes; node++)
        boot(scene, node);
    scene->start = head->now;
}

static double end_of(const Scene *scene, const NsAttempt *attempt)
{
    bool succeeds = scene->fate(scene, attempt) == NS_OUTCOME_SUCCEEDED;
    return attempt->assigned + (succeeds ? (double)(attempt->span.end - attempt->span.first) : QUICK);
}

static void play_next(Scene *scene, const DriverStep *step)
{
    NsAttempt next = { .assigned = INFINITY };
    for (guint i = 0; i < step->attempts->len; i++)
        if (!next.id || end_of(scene, &g_array_index(step->attempts, NsAttempt, i)) < end_of(scene, &next))
            next = g_array_index(step->attempts, NsAttempt, i);
    double end = next.id ? end_of(scene, &next) : INFINITY;
    double deadline = ns_planner_deadline(head->planner);
    EXPECT(isfinite(fmin(end, deadline)), "the step hangs");
    head->now = fmax(head->now, fmin(end, deadline));
    if (deadline < end)
        return;
    NsOutcome outcome = scene->fate(scene, &next);
    scene->failures[next.node] += outcome == NS_OUTCOME_FAILED;

    scene->losses += outcome == NS_OUTCOME_LOST;
    ns_planner_node_renewed(head->planner, head->now, next.node, 0);
    if (outcome != NS_OUTCOME_LOST) {
        ns_planner_attempt_ended(head->planner, next.node, next.id, outcome, end - next.assigned);
        return;
    }
    ns_planner_node_down(head->planner, head->now, next.node, true);
    boot(scene, next.node);
}

static DriverStep *play(Scene *scene, NsStepSpec spec)
{
    DriverStep *step = driver_add_step(head, spec);
    for (driver_plan(head); step->state == NS_STATE_ACTIVE; driver_plan(head))
        play_next(scene, step);
    return step;
}

static NsStepSpec command(uint64_t signature, NsStepSpec spec)
{
    spec.signature = signature;
    return spec;
}

static NsNodeOutlook outlook(NsNodeId node)
{
    return ns_planner_node_outlook(head->planner, head->now, node);
}

TEST(a_broken_node_is_left_out_under_every_policy)
{
    for (NsPolicyId policy = 0; policy < NS_POLICIES; policy++) {
        Scene scene = { failing, 2, .broken = 1 << A };
        set_scene(&scene);
        NsStepSpec spec = array(300);
        spec.policy = ns_policies[policy].name;
        EXPECT(play(&scene, spec)->state == NS_STATE_DONE, "%s", spec.policy);
        EXPECT(scene.failures[A] < 20, "%s: %u failures", spec.policy, scene.failures[A]);
        EXPECT(head->now - scene.start < 305, "%s: %g s", spec.policy, head->now - scene.start);
        ck_assert_uint_gt(outlook(A).broken, 2);
        ck_assert_int_eq(outlook(A).held, NS_CAUSE_NONE);
    }
}

TEST(no_unit_fails_while_one_node_is_sound)
{
    for (int round = 0; round < 300; round++) {
        Scene scene = { failing, 2 + test_below(NODES - 1), 1 + test_below(3),
                        .breaks_at = test_below(2) * 2.5 };
        scene.broken = test_below(2U << scene.nodes) & ~(2U << test_below(scene.nodes));
        set_scene(&scene);
        NsStepSpec spec = test_below(2) ? array(100 + test_below(100)) : range(500);
        spec.sandbox = test_below(2);
        EXPECT(play(&scene, spec)->state == NS_STATE_DONE, "round %d", round);
    }
}

TEST(bad_inputs_blame_no_node_and_hold_nothing_up)
{
    for (int round = 0; round < 100; round++) {
        Scene scene = { failing, 1 + test_below(NODES), 1 + test_below(3), .bad = 20 + test_below(20) };
        scene.bad_end = scene.bad + 1 + test_below(60);
        set_scene(&scene);
        for (uint64_t signature = 1; signature <= 3; signature++)
            ck_assert_uint_eq(tally(play(&scene, command(signature, array(200)))).failed,
                              scene.bad_end - scene.bad);
        for (NsNodeId node = 1; node <= scene.nodes; node++)
            EXPECT(!outlook(node).broken && !outlook(node).held, "round %d", round);
        double ideal = 3 * ceil((double)(200 - scene.bad_end + scene.bad) / scene.nodes / scene.slots);
        EXPECT(head->now - scene.start < 1.15 * ideal + 6, "round %d: %g s", round, head->now - scene.start);
    }
}

TEST(one_bad_input_gets_exactly_its_tries)
{
    for (uint32_t nodes = 1; nodes <= NODES; nodes++) {
        Scene scene = { failing, nodes, .bad = 1, .bad_end = 2 };
        set_scene(&scene);
        play(&scene, array(4));
        unsigned failures = 0;
        for (NsNodeId node = 1; node <= nodes; node++)
            failures += scene.failures[node];
        ck_assert_uint_eq(failures, 2);
    }
}

TEST(a_node_that_breaks_two_commands_is_quarantined_probed_and_let_back)
{
    Scene scene = { failing, 2, .broken = 1 << A };
    set_scene(&scene);
    play(&scene, command(1, array(10)));
    play(&scene, command(1, array(10)));
    ck_assert_int_eq(outlook(A).held, NS_CAUSE_NONE);
    play(&scene, command(2, array(10)));
    ck_assert_int_eq(outlook(A).held, NS_CAUSE_QUARANTINED);
    ck_assert_int_eq(uptime(A).latest.cause, NS_CAUSE_QUARANTINED);

    unsigned before = scene.failures[A];
    play(&scene, command(3, array(200)));
    ck_assert(scene.failures[A] > before && scene.failures[A] < before + 6);
    head->now += 1000;
    ck_assert_int_eq(play(&scene, once(command(4, array(5))))->state, NS_STATE_DONE);

    scene.broken = 0;
    play(&scene, command(3, array(4)));
    ck_assert_int_eq(outlook(A).held, NS_CAUSE_NONE);
    ck_assert_int_eq(uptime(A).latest.cause, NS_CAUSE_NONE);
    ck_assert_uint_eq(uptime(A).failures, 0);
}

TEST(a_job_with_no_second_try_does_not_wait_for_ever_where_all_nodes_are_in_quarantine)
{
    for (NsPolicyId policy = 0; policy < NS_POLICIES; policy++) {
        Scene scene = { failing, 3, .broken = 1 << A | 1 << B };
        set_scene(&scene);
        for (uint64_t signature = 1; signature <= 3; signature++)
            play(&scene, command(signature, array(20)));
        ck_assert(outlook(A).held == NS_CAUSE_QUARANTINED && outlook(B).held == NS_CAUSE_QUARANTINED);
        scene.broken = 0;
        head->now += 1000;
        NsStepSpec spec = once(command(4, array(5)));
        spec.policy = ns_policies[policy].name;
        DriverStep *step = driver_add_step(head, spec);
        driver_plan(head);
        ns_planner_node_drained(head->planner, head->now, 3, true);
        for (driver_plan(head); step->state == NS_STATE_ACTIVE; driver_plan(head))
            play_next(&scene, step);
        EXPECT(step->state == NS_STATE_DONE, "%s", spec.policy);
    }
}

TEST(a_drained_node_finishes_its_work_takes_no_more_and_has_not_failed)
{
    begin(A, array(3));
    THEN("#1 A runs 0");
    ns_planner_node_drained(head->planner, head->now, A, true);
    finish(A, 1, NS_OUTCOME_SUCCEEDED);
    THEN("#1 succeeded");
    vanish(A);
    arrive(A);
    THEN("");
    ck_assert_int_eq(uptime(A).latest.cause, NS_CAUSE_DRAINED);
    ns_planner_node_drained(head->planner, head->now, A, false);
    THEN("#2 A runs 1");
    ck_assert_uint_eq(uptime(A).failures, 0);
}

TEST(a_unit_that_keeps_killing_nodes_is_held_and_its_neighbours_are_not)
{
    for (int round = 0; round < 100; round++) {
        Scene scene = { lethal, 1 + test_below(NODES), 1 + test_below(4), .bad = test_below(30) };
        scene.bad_end = scene.bad + 1;
        set_scene(&scene);
        head->now += test_below(2) * 1e5;
        bool is_range = test_below(2);
        DriverStep *step = play(&scene, is_range ? range(200) : array(30));
        EXPECT(tally(step).failed == 1 && driver_has_failed(step, scene.bad), "round %d", round);
        EXPECT(scene.losses > 5 && (is_range || scene.losses < 100), "round %d: %u losses", round,
               scene.losses);
    }
}

TEST(no_unit_is_held_for_nodes_that_fail_in_bursts)
{
    NsSimNode nodes[NODES];
    uint64_t failures = 0;
    for (int i = 0; i < NODES; i++)
        nodes[i] = (NsSimNode){ "", 1, 1 + i, .up = { 0.5, 200 }, .down = { 0.5, 100 } };
    for (int round = 0; round < 100; round++) {
        NsSimScenario scenario = { nodes,
                                   NODES,
                                   .start = 1e9,
                                   .past = 1e5,
                                   .job = { sandboxed(array(20)), 2000 },
                                   .seed = g_rand_int(test_random()) };
        NsSimResult result = ns_sim_run(&scenario, NULL);
        EXPECT(result.done, "round %d", round);
        failures += result.failures;
    }
    ck_assert_uint_gt(failures, 1000);
}

TEST(no_unit_is_held_where_nodes_fail_faster_than_the_head_notices)
{
    NsSimNode nodes[NODES];
    for (int i = 0; i < NODES; i++)
        nodes[i] = (NsSimNode){ "", 1, 1, .up = { 1, 1 + i }, .down = { 1, 20 } };
    NsSimScenario scenario = { nodes,
                               NODES,
                               .silence = 10,
                               .start = 1e9,
                               .job = { sandboxed(array(2000)), 3 },
                               .seed = g_rand_int(test_random()) };
    ck_assert(ns_sim_run(&scenario, NULL).done);
}

TEST(a_node_without_room_uses_no_try_and_in_the_end_has_refused)
{
    DriverStep *step = begin(A, once(array(1)));
    unsigned attempts = 0;
    for (turn(); step->state == NS_STATE_ACTIVE; turn()) {
        if (step->attempts->len)
            finish(A, ++attempts, NS_OUTCOME_NO_ROOM);
        else
            head->now = ns_planner_deadline(head->planner);
    }
    ck_assert_int_eq(step->state, NS_STATE_REFUSED);
    ck_assert_uint_eq(attempts, 5);
    ck_assert_uint_eq(tally(step).waiting, 1);
}

TEST(breaks_of_a_link_that_a_subtask_outlives_do_not_count_against_it)
{
    DriverStep *step = begin(A, array(1));
    THEN("#1 A runs 0");
    for (int breaks = 0; breaks < 50; breaks++) {
        head->now += 10;
        vanish(A);
        arrive_holding(A, 1, 1);
    }
    vanish(A);
    pass_lease();
    turn();
    ck_assert_uint_eq(tally(step).waiting, 1);
}
