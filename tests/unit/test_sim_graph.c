/* Graphs and networks in the simulator. */
#include "common/policy.h"
#include "sim/sim.h"
#include "tests/unit/test.h"

#define START 1.8e9
#define MB UINT64_C(1000000)
#define STEPS 14
#define NODES 5

static const uint32_t numbers[STEPS + 1] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14 };

/* Step i makes file i + 1, and file 0 is at the head. */
typedef struct {
    NsSimGraph graph;
    NsGraphFile files[STEPS + 1];
    NsGraphStep steps[STEPS];
    uint32_t inputs[STEPS][STEPS];
} Drawing;

static void add_step(Drawing *drawing, double work, uint64_t size)
{
    uint32_t step = drawing->graph.step_count;
    drawing->steps[step] = (NsGraphStep){ drawing->inputs[step], &numbers[step + 1], 0, 1, .cost = work };
    drawing->files[0].at_head = true;
    drawing->files[step + 1] = (NsGraphFile){ size, .result = true };
    drawing->graph = (NsSimGraph){ drawing->files, drawing->steps, step + 2, step + 1, .order = numbers };
}

static void add_input(Drawing *drawing, uint32_t file)
{
    uint32_t step = drawing->graph.step_count - 1;
    drawing->inputs[step][drawing->steps[step].input_count++] = file;
    drawing->files[file].result = false;
}

static NsSimScenario scenario_of(const NsSimNode *nodes, uint32_t count, const Drawing *drawing,
                                 const char *policy)
{
    return (NsSimScenario){ nodes,
                            count,
                            .free_messages = true,
                            .informed = true,
                            .start = START,
                            .seed = g_rand_int(test_random()),
                            .job = { { .policy = policy, .signature = 1, .sandbox = true },
                                     .graph = &drawing->graph } };
}

TEST(a_file_is_lost_with_its_node_and_made_again)
{
    Drawing chain = { 0 };
    add_step(&chain, 100, MB);
    add_step(&chain, 100, 0);
    add_input(&chain, 1);
    g_autoptr(NsHistory) log = ns_history_new();
    NsTimeline *timeline = ns_history_timeline(log, "a");
    NsEvent events[] = { { START - 1e4 }, { START + 60, NS_CAUSE_CRASH }, { START + 70 } };
    g_array_append_vals(timeline->events, events, G_N_ELEMENTS(events));
    NsSimNode node = { "a", 1, 2, .timeline = timeline };
    NsSimScenario scenario = scenario_of(&node, 1, &chain, "heft");
    NsSimResult result = ns_sim_run(&scenario, NULL);
    ck_assert(result.done);
    ck_assert_double_eq_tol(result.makespan, 70 + 50 + 50, 1e-3);
    ck_assert_double_eq_tol(result.bound, 70 + 50, 1e-3); /* the file might have been saved */
    ck_assert_double_eq_tol(result.lost, 0.5 + 0.1, 1e-3);
}

TEST(the_bound_counts_a_wide_stage_between_narrow_ones)
{
    Drawing fork = { 0 };
    add_step(&fork, 10, 0);
    for (int i = 0; i < 6; i++) {
        add_step(&fork, 20, 0);
        add_input(&fork, 1);
    }
    add_step(&fork, 30, 0);
    for (uint32_t file = 2; file < 8; file++)
        add_input(&fork, file);
    NsSimNode nodes[] = { { "a", 1, 1 }, { "b", 2, 1 } };
    NsSimScenario scenario = scenario_of(nodes, 2, &fork, "olb");
    ck_assert_double_eq_tol(ns_sim_bound(&scenario), 10 + 40 + 30, 1e-9);
}

TEST(the_bound_knows_that_a_step_cannot_be_cut)
{
    Drawing bag = { 0 };
    for (int i = 0; i < 3; i++)
        add_step(&bag, 60, 0);
    NsSimNode nodes[] = { { "a", 1, 3 }, { "b", 1, 2 }, { "c", 1, 1 } };
    NsSimScenario scenario = scenario_of(nodes, 3, &bag, "olb");
    ck_assert_double_eq_tol(ns_sim_bound(&scenario), 40, 1e-9);
}

static void draw_graph(Drawing *drawing)
{
    *drawing = (Drawing){ .files[0].size = test_below(20) * MB };
    for (uint32_t step = 0; step < STEPS; step++) {
        add_step(drawing, test_below(100), test_below(2) * MB * test_below(40));
        drawing->steps[step].subtasks = test_below(12) ? 1 : 5;
        for (uint32_t file = 0; file <= step; file++)
            if (!test_below(4))
                add_input(drawing, file);
    }
}

static void draw_nodes(NsSimNode *nodes, bool failing)
{
    for (uint32_t i = 0; i < NODES; i++)
        nodes[i] = (NsSimNode){ "n",
                                1 + test_below(2),
                                1 + test_below(4),
                                (1 + test_below(9)) * 1e6,
                                0.01,
                                .vertex = i + 1,
                                .up = { 0.8, failing * 300 },
                                .down = { 1, 40 } };
}

static void expect_inputs_first(const NsSimGraph *graph, const GArray *bars)
{
    const NsSimBar *first = &g_array_index(bars, NsSimBar, 0);
    double made[STEPS + 1] = { 0 };
    for (uint32_t step = 0; step < STEPS; step++)
        made[step + 1] = INFINITY;
    for (const NsSimBar *bar = first; bar < first + bars->len; bar++)
        if (bar->fate == NS_SIM_USED)
            made[bar->step + 1] = fmin(made[bar->step + 1], bar->stopped);
    for (uint32_t step = 0; step < STEPS; step++)
        EXPECT(isfinite(made[step + 1]), "a step never ran");
    for (const NsSimBar *bar = first; bar < first + bars->len; bar++)
        for (uint32_t i = 0; bar->fate != NS_SIM_DOWN && i < graph->steps[bar->step].input_count; i++)
            EXPECT(made[graph->steps[bar->step].inputs[i]] <= bar->started,
                   "a step ran before its input was made");
}

static NsSimResult expect_sound(const NsSimScenario *scenario, GArray *bars)
{
    NsSimResult result = ns_sim_run(scenario, bars);
    EXPECT(result.done, "%s does not finish", scenario->job.spec.policy);
    EXPECT(result.makespan >= result.bound - 1e-4, "%s beats the bound", scenario->job.spec.policy);
    EXPECT(result.makespan == ns_sim_run(scenario, NULL).makespan, "two runs differ");
    return result;
}

TEST(under_every_policy_a_graph_ends_in_order_and_not_before_its_bound)
{
    static const char *const policies[] = { "auto",    "random",  "round-robin", "olb",
                                            "min-min", "max-min", "sufferage",   "mct",
                                            "heft",    "hcpt",    "lookahead",   "peft" };
    for (size_t round = 0; round < 8 * G_N_ELEMENTS(policies); round++) {
        Drawing drawing;
        NsSimNode nodes[NODES];
        draw_graph(&drawing);
        draw_nodes(nodes, test_below(4));
        NsSimScenario scenario =
            scenario_of(nodes, NODES, &drawing, policies[round % G_N_ELEMENTS(policies)]);
        scenario.past = 3000 * test_below(2);
        scenario.silence = 10 * test_below(2);
        scenario.head_bandwidth = 5e6 * test_below(2);
        scenario.half_duplex = test_below(2);
        scenario.free_messages = test_below(2);
        scenario.informed = test_below(4);
        g_autoptr(GArray) bars = g_array_new(FALSE, FALSE, sizeof(NsSimBar));
        expect_sound(&scenario, bars);
        expect_inputs_first(&drawing.graph, bars);
    }
}

TEST(a_common_input_reaches_the_nodes_of_a_network_while_servers_fail)
{
    for (int round = 0; round < 40; round++) {
        NsSimNode nodes[NODES];
        g_autoptr(NsNetwork) network = ns_network_new();
        network->head = ns_network_add_switch(network, "head");
        draw_nodes(nodes, true);
        for (uint32_t i = 0; i < NODES; i++) {
            ns_network_add_link(network,
                                (NsNetworkLink){ test_below(i + 1), ns_network_add_node(network, "n"), 0.01,
                                                 nodes[i].bandwidth, 1 });
        }
        g_autoptr(NsPlacement) placement =
            ns_place(network, &(NsPlaceQuery){ { 300 * MB }, 1 + test_below(3) });
        NsSimScenario scenario = {
            nodes,
            NODES,
            .network = network,
            .placement = placement,
            .silence = 10 * test_below(2),
            .start = START,
            .past = 1000,
            .seed = g_rand_int(test_random()),
            .job = { { NS_STEP_RANGE, .units = 200, .sandbox = true }, 20, .output = MB, .common = 300 * MB }
        };
        double distributed = expect_sound(&scenario, NULL).distributed;
        EXPECT(distributed >= 300.0 / 9, "the input came in %g s", distributed);
    }
}
