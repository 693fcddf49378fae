#include "common/policy.h"
#include "tests/unit/stage.h"
#include "tests/unit/test.h"

static Stage *pool(const char *policy, uint32_t nodes)
{
    Stage *stage = stage_new(policy);
    for (uint32_t i = 0; i < nodes; i++)
        stage_add_node(stage, 1, 1);
    return stage;
}

static void run_until_done(Stage *stage, uint32_t index)
{
    stage_turn(stage);
    while (!stage_part(stage, index)->done)
        EXPECT(stage_advance(stage), "step %u never ends", index);
}

/* One digit for each step. */
static const char *runs(const Stage *stage)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < stage->parts->len; i++)
        g_string_append_printf(text, "%u", stage_part(stage, i)->runs);
    return test_keep(g_string_free(text, FALSE));
}

TEST(a_bad_graph_is_refused_and_nothing_of_it_is_kept)
{
    g_autoptr(NsPlanner) planner = ns_planner_new(1);
    NsGraph *graph = ns_graph_new(planner, &(NsGraphSpec){ 0 });
    const NsGraphFile files[2] = { 0 };
    const uint32_t index[] = { 0, 1, 2 };
    g_autoptr(GError) error = NULL;
    ns_graph_add(graph, files, 2, (NsGraphStep[]){ { index, index + 1, 1, 1 }, { index + 1, index, 1, 1 } },
                 2, &error);
    EXPECT_REFUSAL(error, "cycle");
    ns_graph_add(graph, files, 2, (NsGraphStep[]){ { index, index, 1, 1 } }, 1, &error);
    EXPECT_REFUSAL(error, "cycle");
    ns_graph_add(graph, files, 2, (NsGraphStep[]){ { NULL, index, 0, 1 }, { NULL, index, 0, 1 } }, 2, &error);
    EXPECT_REFUSAL(error, "two makers");
    ns_graph_add(graph, files, 2, (NsGraphStep[]){ { index + 2, NULL, 1, 0 } }, 1, &error);
    EXPECT_REFUSAL(error, "does not have");
    ck_assert_uint_eq(ns_graph_tally(graph).steps[NS_GRAPH_WAITING], 0);
}

TEST(a_lost_file_is_made_again_with_what_that_needs_and_no_more)
{
    g_autoptr(Stage) stage = pool("olb", 1);
    stage_add(stage, 1, "");
    stage_add(stage, 1, "");
    stage_add(stage, 1, "1")->result = true;
    stage_add(stage, 1, "0");
    stage_add(stage, 1, "2 3");
    run_until_done(stage, 3);
    run_until_done(stage, 2);
    stage_set_node(stage, 1, false);
    stage_add_node(stage, 1, 1);
    stage_finish(stage);
    ck_assert_str_eq(runs(stage), "21121");
    ck_assert_uint_eq(ns_graph_tally(stage->graph).remade, 2);
    ck_assert(stage->state == NS_STATE_DONE);
}

TEST(a_remembered_step_runs_only_if_one_that_must_run_needs_its_file)
{
    g_autoptr(Stage) stage = pool("auto", 2);
    stage_add(stage, 1, "")->remembered = true;
    stage_add(stage, 1, "0")->remembered = true;
    stage_add(stage, 1, "")->remembered = true;
    stage_add(stage, 1, "2")->remembered = true;
    stage_add(stage, 1, "3");
    stage_finish(stage);
    ck_assert_str_eq(runs(stage), "00111");
}

TEST(a_failure_blocks_only_what_depends_on_it_until_a_retry)
{
    for (NsPolicyId policy = 0; policy < NS_POLICIES; policy++) {
        g_autoptr(Stage) stage = pool(ns_policies[policy].name, 2);
        stage_add(stage, 1, "")->fails = 2;
        stage_add(stage, 1, "0");
        stage_add(stage, 5, "");
        stage_add(stage, 1, "1 2");
        stage_add(stage, 1, "2");
        stage_finish(stage);
        ck_assert_str_eq(runs(stage), "00101");
        ck_assert(stage->state == NS_STATE_FAILED && ns_graph_phase(stage->graph, 0) == NS_GRAPH_FAILED);
        ck_assert_uint_eq(ns_graph_tally(stage->graph).steps[NS_GRAPH_BLOCKED], 2);
        ns_graph_retry(stage->graph);
        stage_finish(stage);
        ck_assert_str_eq(runs(stage), "11111");
        ck_assert(stage->state == NS_STATE_DONE);
    }
}

TEST(a_step_that_every_node_refuses_fails)
{
    for (NsPolicyId policy = 0; policy < NS_POLICIES; policy++) {
        g_autoptr(Stage) stage = pool(ns_policies[policy].name, 3);
        stage_add(stage, 1, "")->only = 4;
        stage_add(stage, 1, "")->only = 3;
        stage_finish(stage);
        ck_assert_str_eq(runs(stage), "01");
        ck_assert(stage->state == NS_STATE_FAILED);
    }
}

TEST(a_restart_remakes_nothing_that_a_node_brings_back)
{
    g_autoptr(Stage) stage = pool("heft", 2);
    stage_add(stage, 1, "");
    stage_add(stage, 1, "0");
    stage_add(stage, 9, "1");
    run_until_done(stage, 1);
    stage_restart(stage);
    stage_finish(stage);
    ck_assert_str_eq(runs(stage), "111");
}

TEST(after_a_restart_a_lost_file_is_waited_for_only_while_a_node_is_away)
{
    for (int away = 0; away < 2; away++) {
        g_autoptr(Stage) stage = pool("olb", 2);
        stage_add(stage, 1, "");
        stage_add(stage, 1, "0");
        run_until_done(stage, 0);
        memset(stage_part(stage, 0)->places, 0, sizeof stage_part(stage, 0)->places);
        stage->nodes[2].up = !away;
        stage_restart(stage);
        stage_finish(stage);
        ck_assert_double_eq(stage->now, away ? 1008 : 1003);
    }
}

TEST(a_wide_graph_shares_the_pool_with_another_job_evenly)
{
    const NsStepSpec other = { NS_STEP_ARRAY, .units = 40 };
    const char *const policies[] = { "auto", "olb", "heft", "min-min" };
    for (size_t i = 0; i < G_N_ELEMENTS(policies); i++) {
        g_autoptr(Stage) stage = pool(policies[i], 8);
        for (int part = 0; part < 400; part++)
            stage_add(stage, 1, "");
        stage_turn(stage);
        ns_planner_add_step(stage->planner, ++stage->last_step, &other);
        while (stage->others < other.units)
            ck_assert(stage_advance(stage));
        uint32_t done = ns_graph_tally(stage->graph).steps[NS_GRAPH_DONE];
        EXPECT(done >= 25 && done <= 70, "%s did %u steps beside 40", policies[i], done);
    }
}

TEST(a_huge_graph_is_asked_for_a_window_at_a_time)
{
    g_autoptr(Stage) stage = pool("auto", 4);
    for (int part = 0; part < 20000; part++)
        stage_add(stage, 1, "")->hint = 0;
    stage_turn(stage);
    ck_assert_uint_eq(ns_graph_tally(stage->graph).attempts, 4);
    ck_assert_uint_lt(stage->last_step, 50);
}

TEST(every_policy_gets_through_more_steps_than_one_plan_holds)
{
    for (NsPolicyId policy = NS_POLICY_AUTO; policy < NS_POLICIES;
         policy = MAX(policy + 1, NS_POLICY_RANDOM)) {
        g_autoptr(Stage) stage = pool(ns_policies[policy].name, policy == NS_POLICY_LOOKAHEAD ? 1 : 3);
        for (uint32_t part = 0; part < 2200; part++)
            g_array_append_vals(stage_add(stage, 1, "")->inputs, &(uint32_t){ part - 7 }, part >= 7);
        stage_finish(stage);
        stage_add(stage, 1, "")->units = 2100;
        stage_finish(stage);
        ck_assert(policy == NS_POLICY_OLB || ns_graph_tally(stage->graph).plans > 1);
        ck_assert(stage->state == NS_STATE_DONE);
    }
}

TEST(without_estimates_auto_starts_the_longest_chain_first)
{
    g_autoptr(Stage) stage = pool("auto", 2);
    for (int part = 0; part < 5; part++)
        stage_add(stage, 1, "")->hint = 0;
    stage_add(stage, 1, "4")->hint = 0;
    stage_add(stage, 1, "5")->hint = 0;
    stage_add(stage, 1, "6")->hint = 0;
    stage_finish(stage);
    ck_assert_double_eq_tol(stage->now, 1004, 1e-6);
}

TEST(without_a_plan_auto_keeps_a_step_with_its_heavy_input)
{
    g_autoptr(Stage) stage = pool("auto", 4);
    for (uint32_t part = 0; part < 200; part++) {
        Part *added = stage_add(stage, 1 + part % 7 / 10.0, "");
        g_array_append_vals(added->inputs, &(uint32_t){ part - 100 }, part >= 100);
        added->hint = 0;
        added->size = 1000000000;
    }
    stage_finish(stage);
    int kept = 0;
    for (uint32_t part = 0; part < 100; part++)
        kept += stage_part(stage, part)->node == stage_part(stage, part + 100)->node;
    ck_assert_int_gt(kept, 80);
}

TEST(auto_leaves_a_plan_whose_estimates_prove_wrong)
{
    double ends[2];
    for (int i = 0; i < 2; i++) {
        g_autoptr(Stage) stage = pool(i ? "heft" : "auto", 4);
        for (int part = 0; part < 40; part++)
            stage_add(stage, part ? 10 : 130, "")->hint = 10;
        stage_finish(stage);
        ends[i] = stage->now - 1000;
    }
    EXPECT(ends[0] <= 140 && ends[1] >= 220, "auto took %g and heft %g", ends[0], ends[1]);
}

static void add_random_part(Stage *stage)
{
    uint32_t index = stage->parts->len;
    Part *part = stage_add(stage, 0.5 + test_below(40), "");
    for (uint32_t inputs = index ? test_below(4) : 0; inputs--;)
        g_array_append_vals(part->inputs, &(uint32_t){ test_below(index) }, 1);
    part->hint = test_below(30) ? part->seconds * (1 + test_below(2) * test_below(3)) : 0;
    part->size = (uint64_t)test_below(3) * test_below(500000000);
    part->units = test_below(25) ? 1 : 2 + test_below(6);
    part->range = part->units > 1 && test_below(2);
    part->result = !test_below(6);
    part->remembered = !test_below(10);
    part->fails = test_below(15) ? 0 : 1 + test_below(2);
    part->only = test_below(20) ? 0 : 1;
}

static void disturb(Stage *stage)
{
    NsNodeId id = 1 + test_below(stage->node_count);
    uint32_t kind = test_below(20);
    if (kind < 10) {
        stage_set_node(stage, id, !stage->nodes[id].up);
    } else if (kind < 14) {
        add_random_part(stage);
    } else if (kind < 16) {
        stage_restart(stage);
    } else if (kind < 17) {
        ns_graph_cancel(stage->graph);
    } else {
        ns_graph_retry(stage->graph);
    }
    stage_turn(stage);
}

static void expect_complete(const Stage *stage, bool calm)
{
    EXPECT(stage->state == NS_STATE_DONE, "the job is not done under %s", stage->spec.policy);
    NsGraphTally tally = ns_graph_tally(stage->graph);
    EXPECT(tally.steps[NS_GRAPH_DONE] == stage->parts->len && !tally.attempts, "the tally is wrong");
    for (guint i = 0; i < stage->parts->len; i++) {
        const Part *part = stage_part(stage, i);
        EXPECT(part->done || part->runs || !calm, "step %u was left out", i);
        EXPECT(part->runs <= 1 || !calm, "step %u ran %u times", i, part->runs);
        EXPECT(!part->result || part->places[NS_HEAD], "the head lacks result %u", i);
    }
}

TEST(every_policy_ends_random_graphs_whatever_happens)
{
    for (uint32_t round = 0; round < 30 * NS_POLICIES; round++) {
        g_autoptr(Stage) stage = stage_new(ns_policies[round % 3 ? round / 3 % NS_POLICIES : 0].name);
        stage->sandbox = test_below(3);
        stage->spec.via_head = !test_below(4);
        for (uint32_t nodes = 1 + test_below(STAGE_NODES); nodes--;)
            stage_add_node(stage, 1 + test_below(2) * test_below(3), 1 + test_below(4));
        for (uint32_t parts = 1 + test_below(25); parts--;)
            add_random_part(stage);
        bool calm = !test_below(4);
        stage_turn(stage);
        for (uint32_t events = calm ? 0 : test_below(100); events--;)
            if (!stage_advance(stage) || !test_below(4))
                disturb(stage);
        for (NsNodeId id = 1; id <= stage->node_count; id++)
            if (!stage->nodes[id].up)
                stage_set_node(stage, id, true);
        for (guint tries = 0; tries <= stage->parts->len && (!tries || stage->state != NS_STATE_DONE);
             tries++) {
            ns_graph_retry(stage->graph);
            stage_finish(stage);
        }
        expect_complete(stage, calm);
    }
}
