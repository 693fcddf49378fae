/* The simulator, on scenarios whose outcome can be worked out by hand. */
#include "common/policy.h"
#include "sim/life.h"
#include "tests/unit/test.h"

#define START 1.8e9
#define MB UINT64_C(1000000)

static NsSimScenario bag(const NsSimNode *nodes, uint32_t count, uint64_t units, double work)
{
    return (NsSimScenario){ nodes, count, .start = START, .seed = g_rand_int(test_random()),
                            .job = { { NS_STEP_CSV, .units = units, .sandbox = true }, work } };
}

/* Up since long before the start, but for one spell. */
static const NsTimeline *outage(NsHistory *log, const char *name, NsCause cause, double from, double to)
{
    NsTimeline *timeline = ns_history_timeline(log, name);
    NsEvent events[] = { { START - 1e4 }, { START + from, cause }, { START + to } };
    g_array_append_vals(timeline->events, events, isfinite(to) ? 3 : 2);
    return timeline;
}

static NsSimResult expect_end(const NsSimScenario *scenario, double makespan, double bound)
{
    NsSimResult result = ns_sim_run(scenario, NULL);
    ck_assert(result.done);
    ck_assert_double_eq_tol(result.makespan, makespan, 1e-3);
    ck_assert_double_eq_tol(result.bound, bound, 1e-3);
    return result;
}

TEST(an_attempt_takes_the_sum_of_its_parts)
{
    NsSimNode node = { "a", 1, .speed = 2, .bandwidth = MB, .latency = 0.25 };
    NsSimScenario scenario = bag(&node, 1, 1, 100);
    scenario.commit = 0.125;
    scenario.job.startup = 3;
    scenario.job.input = 5 * MB;
    scenario.job.output = 7 * MB;
    expect_end(&scenario, 0.125 + 4 * 0.25 + 5 + 3 + 50 + 7, 50);
}

TEST(the_common_input_crosses_the_link_of_the_head_once_a_node)
{
    NsSimNode nodes[] = { { "a", 1, 1 }, { "b", 1, 1 } };
    NsSimScenario scenario = bag(nodes, 2, 4, 100);
    scenario.head_bandwidth = MB;
    scenario.job.common = 10 * MB;
    ck_assert_double_eq_tol(expect_end(&scenario, 20 + 200, 200).distributed, 20, 1e-3);
}

TEST(a_policy_leaves_a_block_with_the_node_that_is_still_fetching_for_it)
{
    NsSimNode nodes[] = { { "a", 1, 1, 100 * MB }, { "b", 1, 1, MB } };
    NsSimScenario scenario = bag(nodes, 2, 2, 10);
    scenario.job.spec.kind = NS_STEP_RANGE;
    scenario.job.spec.policy = "uniform";
    scenario.job.common = 100 * MB;
    expect_end(&scenario, 110, 10);
}

TEST(a_node_slows_down_within_an_attempt_but_not_in_the_warm_up)
{
    NsSimNode node = { "a", 1, 1, .slowdown = 4, .slows_at = 60 };
    NsSimScenario scenario = bag(&node, 1, 1, 100);
    NsSimJob earlier = scenario.job;
    scenario.warm_up = &earlier;
    ck_assert_uint_eq(expect_end(&scenario, 220, 220).attempts, 1);
}

TEST(a_failure_loses_the_attempt_and_a_lost_link_does_not)
{
    g_autoptr(NsHistory) log = ns_history_new();
    NsSimNode node = { "a", 1, 1, .timeline = outage(log, "a", NS_CAUSE_CRASH, 30, 50) };
    NsSimScenario scenario = bag(&node, 1, 1, 100);
    NsSimResult result = expect_end(&scenario, 150, 150);
    EXPECT_NEAR(result.lost, 0.3, 1e-3);
    ck_assert_uint_eq(result.failures, 1);
    node.timeline = outage(log, "b", NS_CAUSE_LINK, 30, 50);
    expect_end(&scenario, 100, 100);
}

TEST(work_moves_on_once_the_loss_is_noticed_and_in_place_once_the_lease_has_ended)
{
    g_autoptr(NsHistory) log = ns_history_new();
    NsSimNode nodes[] = { { "a", 1, 1, .timeline = outage(log, "a", NS_CAUSE_CRASH, 30, INFINITY) },
                          { "b", 1, 1, .timeline = outage(log, "b", NS_CAUSE_CRASH, -1, 31) } };
    NsSimScenario scenario = bag(nodes, 2, 1, 100);
    scenario.silence = 10;
    scenario.job.spec.policy = "uniform"; /* which makes no copies */
    expect_end(&scenario, 140, 131);
    scenario.job.spec.sandbox = false;
    scenario.job.spec.lease = 200;
    double makespan = ns_sim_run(&scenario, NULL).makespan;
    ck_assert(makespan > 330 && makespan < 340);
}

TEST(a_job_that_no_spell_can_hold_is_left_unfinished)
{
    g_autoptr(NsHistory) log = ns_history_new();
    NsSimNode node = { "a", 1, 1, .timeline = outage(log, "a", NS_CAUSE_CRASH, 30, INFINITY) };
    NsSimScenario scenario = bag(&node, 1, 1, 100);
    NsSimResult result = ns_sim_run(&scenario, NULL);
    ck_assert(!result.done && isinf(result.bound));
    node = (NsSimNode){ "a", 1, 1, .up = { 1, 1 }, .down = { 1, 1 } };
    scenario.give_up = 2;
    ck_assert(!ns_sim_run(&scenario, NULL).done);
}

TEST(drawn_spells_have_the_means_of_their_laws)
{
    NsSimNode node = { "a", 1, 1, .up = { 0.5, 100 }, .down = { 1, 10 } };
    NsSimScenario scenario = bag(&node, 1, 1, 1);
    SimLife life = sim_life_at_start(&scenario, 0, NULL);
    double sums[2] = { 0 };
    for (int spell = 0; spell < 40000; spell++, sim_life_advance(&life))
        sums[sim_life_is_up(&life)] += life.next.time - life.latest.time;
    EXPECT_NEAR(sums[true] / 20000, 100 * tgamma(3), 0.08);
    EXPECT_NEAR(sums[false] / 20000, 10, 0.04);
}

static void expect_sound(const NsSimScenario *scenario)
{
    g_autoptr(GArray) bars = g_array_new(FALSE, FALSE, sizeof(NsSimBar));
    g_autofree uint8_t *results = g_malloc0(scenario->job.spec.units);
    NsSimResult result = ns_sim_run(scenario, bars);
    EXPECT(result.done, "%s does not finish", scenario->job.spec.policy);
    EXPECT(result.makespan >= result.bound, "%s beats the bound", scenario->job.spec.policy);
    EXPECT(result.makespan == ns_sim_run(scenario, NULL).makespan, "two runs differ");
    const NsSimBar *first = &g_array_index(bars, NsSimBar, 0);
    for (const NsSimBar *bar = first; bar < first + bars->len; bar++) {
        for (uint64_t unit = bar->first; bar->fate == NS_SIM_USED && unit < bar->end; unit++)
            results[unit]++;
        uint32_t slots = scenario->nodes[bar->node].slots;
        uint32_t taken = 0;
        for (const NsSimBar *other = first; other < first + bars->len; other++)
            if (other->node == bar->node && other->started <= bar->started && bar->started < other->stopped)
                taken += other->fate == NS_SIM_DOWN ? slots : 1;
        EXPECT(taken <= slots, "a node runs more than it can");
    }
    for (uint64_t unit = 0; unit < scenario->job.spec.units; unit++)
        EXPECT(results[unit] == 1, "a unit has %d results", results[unit]);
}

TEST(under_every_policy_each_unit_gets_one_result_from_a_free_slot)
{
    static const double weights[] = { 1, 5, 0.2, 2 };
    for (unsigned round = 0; round < 12 * NS_POLICIES; round++) {
        NsSimNode nodes[5];
        for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++)
            nodes[i] = (NsSimNode){ "n",  1 + test_below(3),  1 + test_below(8), (1 + test_below(9)) * 1e6,
                                    0.01, .up = { 0.7, 300 }, .down = { 1, 40 } };
        NsSimScenario scenario = bag(nodes, G_N_ELEMENTS(nodes), 200, 20);
        NsSimJob *job = &scenario.job;
        scenario.past = 3000 * test_below(2);
        scenario.silence = 10 * test_below(2);
        scenario.head_bandwidth = 5e6 * test_below(2);
        job->spec.kind = test_below(2) ? NS_STEP_RANGE : NS_STEP_CSV;
        job->spec.policy = ns_policies[job->spec.kind == NS_STEP_RANGE ? round % NS_POLICIES : 0].name;
        job->spec.sandbox = test_below(4);
        job->weights = weights;
        job->weight_count = G_N_ELEMENTS(weights);
        job->startup = 0.5;
        job->input = 2 * MB * test_below(2) * job->spec.sandbox;
        job->output = 2 * MB * test_below(2) * job->spec.sandbox;
        job->common = 20 * MB * test_below(2) * job->spec.sandbox;
        expect_sound(&scenario);
    }
}
