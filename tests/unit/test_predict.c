/* What a planner foresees of a job, against the same job's run on the pool as it truly is. */
#include "sim/life.h"
#include "sim/predict.h"
#include "tests/unit/test.h"

#define START 1.7e9
#define WARM_UP 1e9 /* before the recorded past */
#define HOUR 3600.0
#define STARTUP 2.0
#define NOISE 0.1
#define BANDWIDTH 1e6
#define TRIALS 600
#define RUNS 9

typedef struct {
    NsSimScenario truth;
    NsSimNode *nodes;
    NsPlanner *planner;
    GArray *lessons, *repairs;
} World;

static void clear_world(World *world)
{
    ns_planner_free(world->planner);
    g_array_unref(world->lessons);
    g_array_unref(world->repairs);
    g_free(world->nodes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, clear_world)

/* In rounds, with every node up. */
static void warm_up(World *world, NsChance *chance)
{
    NsStepSpec spec = world->truth.job.spec;
    spec.units = MIN(spec.units, spec.kind == NS_STEP_RANGE ? 10000 : 6 * world->truth.node_count);
    ns_planner_add_step(world->planner, 1, &spec);
    while (ns_planner_tally(world->planner, 1).state == NS_STATE_ACTIVE) {
        ns_planner_plan(world->planner, WARM_UP);
        for (NsAction action; ns_planner_next_action(world->planner, &action);) {
            if (action.type == NS_ACTION_LESSON)
                g_array_append_val(world->lessons, action.lesson);
            if (action.type != NS_ACTION_ASSIGN)
                continue;
            NsAttempt attempt = action.attempt;
            double work = (double)(attempt.span.end - attempt.span.first) * world->truth.job.work;
            double seconds = STARTUP + work / world->nodes[attempt.node - 1].speed;
            uint64_t bytes = (attempt.span.end - attempt.span.first) * world->truth.job.output;
            NsTraffic traffic = { .return_time = (double)bytes / world->nodes[attempt.node - 1].bandwidth,
                                  .returned = bytes };
            ns_planner_attempt_moved(world->planner, attempt.node, attempt.id, &traffic);
            ns_planner_attempt_ended(world->planner, attempt.node, attempt.id, NS_OUTCOME_SUCCEEDED,
                                     seconds * ns_chance_lognormal(chance, NOISE));
        }
    }
    ns_planner_remove_step(world->planner, 1);
    world->truth.lessons = (const NsLesson *)(void *)world->lessons->data;
    world->truth.lesson_count = world->lessons->len;
}

static void tell_past(World *world)
{
    g_autoptr(NsHistory) history = ns_history_new();
    history->until = START;
    for (uint32_t i = 0; i < world->truth.node_count; i++) {
        g_autofree char *name = g_strdup_printf("%u", i);
        NsTimeline *timeline = ns_history_timeline(history, name);
        SimLife life = sim_life_at_start(&world->truth, i, timeline->events);
        if (!sim_life_is_up(&life))
            ns_planner_node_down(world->planner, WARM_UP, i + 1, true);
        NsSpell spell;
        for (NsSpells spells = ns_spells_of(timeline, START); ns_spells_next(&spells, &spell);)
            if (spell.kind == NS_SPELL_FAILED && spell.after == NS_SPELL_UP)
                g_array_append_vals(world->repairs, &(double){ spell.end - spell.start }, 1);
    }
    ns_planner_relearn(world->planner, ns_experience_of(history));
}

/* Unequal nodes, whose hazards fall with age. With an `mtbf` of 0 they never fail. */
static World draw_world(uint32_t node_count, double mtbf, NsSimJob job)
{
    World world = { .nodes = g_new(NsSimNode, node_count),
                    .planner = ns_planner_new(1),
                    .lessons = g_array_new(FALSE, FALSE, sizeof(NsLesson)),
                    .repairs = g_array_new(FALSE, FALSE, sizeof(double)) };
    job.spec.signature = 7;
    job.startup = STARTUP;
    job.noise = NOISE;
    world.truth = (NsSimScenario){ world.nodes,
                                   node_count,
                                   .silence = 10,
                                   .start = START,
                                   .past = mtbf > 0 ? 8 * mtbf : 1e8,
                                   .job = job,
                                   .seed = g_rand_int(test_random()) };
    NsChance chance = ns_chance_new(world.truth.seed, NS_CHANCE_NODES, 0);
    for (uint32_t i = 0; i < node_count; i++) {
        double speed = ns_chance_lognormal(&chance, 0.5);
        world.nodes[i] = (NsSimNode){ "",
                                      1,
                                      speed,
                                      BANDWIDTH * ns_chance_lognormal(&chance, 0.5),
                                      .up = { 0.7, mtbf * ns_chance_lognormal(&chance, 0.7) },
                                      .down = { 0.7, mtbf / 6 } };
        ns_planner_add_node(world.planner, i + 1, &NS_NO_UPTIME);
        ns_planner_node_up(world.planner, 0, i + 1, &(NsArrival){ 1, 1, .first = true });
        ns_planner_node_bandwidth(world.planner, i + 1, world.nodes[i].bandwidth);
    }
    warm_up(&world, &chance);
    tell_past(&world);
    return world;
}

/* What a user who knows the job would give as --unit-time; 0 if no node is up. */
static double true_unit_time(const World *world)
{
    double speed = 0;
    double count = 0;
    for (uint32_t i = 0; i < world->truth.node_count; i++) {
        SimLife life = sim_life_at_start(&world->truth, i, NULL);
        speed += sim_life_is_up(&life) ? world->nodes[i].speed : 0;
        count += sim_life_is_up(&life);
    }
    double startup = world->truth.job.spec.kind == NS_STEP_RANGE ? 0 : STARTUP;
    return count > 0 ? startup + world->truth.job.work * count / speed : 0;
}

static NsPrediction predict(const World *world, bool stated)
{
    const NsStepSpec *spec = &world->truth.job.spec;
    g_autoptr(NsPlan) plan =
        ns_planner_foresee(world->planner, START, spec, stated ? true_unit_time(world) : 0);
    return ns_predict(&(NsPredictionTask){ plan, spec, world->repairs, RUNS, g_rand_int(test_random()) });
}

static NsSimJob range(uint64_t units, double work)
{
    return (NsSimJob){ { NS_STEP_RANGE, .units = units }, work };
}

static NsSimJob bag(uint64_t units, double work)
{
    return (NsSimJob){ { NS_STEP_ARRAY, .units = units }, work };
}

typedef struct {
    bool stated;
    double change;   /* the deviation of the logarithm of the work from the warm-up's */
    uint32_t growth; /* of the units' number and of their work, against a job of minutes */
    double exchange; /* the time that a unit's output takes, as a part of its work */
} Trials;

static void expect_calibration(Trials trials)
{
    double below_median = 0;
    double below_p90 = 0;
    for (int trial = 0; trial < TRIALS;) {
        uint32_t nodes = 3 + test_below(4);
        NsSimJob job = trial % 2 ? range(nodes * UINT64_C(20000), 0.02) : bag(nodes * UINT64_C(6), 120);
        job.spec.units *= trials.growth;
        job.work *= trials.growth;
        job.output = (uint64_t)(trials.exchange * job.work * BANDWIDTH);
        job.spec.sandbox = job.output || trial % 4 < 2;
        g_auto(World) world = draw_world(nodes, HOUR / 2 * (1 + test_below(4)), job);
        if (true_unit_time(&world) == 0)
            continue;
        NsPrediction prediction = predict(&world, trials.stated);
        NsChance chance = ns_chance_new(world.truth.seed, NS_CHANCE_WEIGHTS, 0);
        world.truth.job.work *=
            ns_chance_lognormal(&chance, trials.change) * exp(trials.change * trials.change / 2);
        double makespan = ns_sim_run(&world.truth, NULL).makespan;
        below_median += makespan <= prediction.median;
        below_p90 += makespan <= prediction.p90;
        trial++;
    }
    ck_assert_double_eq_tol(below_p90 / TRIALS, 0.9, 0.0501);
    ck_assert_double_eq_tol(below_median / TRIALS, 0.5, 0.15);
}

TEST(the_90th_percentile_holds_for_a_stated_time)
{
    expect_calibration((Trials){ .stated = true, .growth = 1 });
}

TEST(the_90th_percentile_holds_for_a_job_that_meets_many_outages)
{
    expect_calibration((Trials){ .stated = true, .growth = 3 });
}

TEST(the_90th_percentile_holds_for_a_job_that_returns_much_data)
{
    expect_calibration((Trials){ .change = 0.5, .growth = 1, .exchange = 1 });
}

TEST(the_90th_percentile_holds_for_a_learned_command_with_new_inputs)
{
    expect_calibration((Trials){ .change = 0.5, .growth = 1 });
}

TEST(a_miniature_of_many_subtasks_counts_the_outages_of_the_whole)
{
    double predicted = 0;
    double taken = 0;
    for (int trial = 0; trial < 8; trial++) {
        g_auto(World) world = draw_world(12, HOUR / 4, bag(6000, 20));
        predicted += predict(&world, true).median;
        taken += ns_sim_run(&world.truth, NULL).makespan;
    }
    EXPECT_NEAR(predicted, taken, 0.1);
}

TEST(a_miniature_of_many_nodes_ends_when_the_whole_does)
{
    g_auto(World) world = draw_world(300, 0, bag(6000, 100));
    EXPECT_NEAR(predict(&world, true).median, ns_sim_run(&world.truth, NULL).makespan, 0.1);
}

static NsNodePlan first_node(const World *world)
{
    g_autoptr(NsPlan) plan = ns_planner_foresee(world->planner, START, &world->truth.job.spec, 0);
    return g_array_index(plan->nodes, NsNodePlan, 0);
}

TEST(balance_limits_a_short_job_and_risk_a_long_one)
{
    g_auto(World) world = draw_world(2, 0, range(100000, 0.02));
    NsNodePlan node = first_node(&world);
    ck_assert_int_eq(node.limit, NS_LIMIT_BALANCE);
    EXPECT_NEAR(node.share, world.nodes[0].speed / (world.nodes[0].speed + world.nodes[1].speed), 0.25);
    ck_assert_double_gt((double)node.size, node.share * 100000 / 4);
    ck_assert_double_lt((double)node.size, node.share * 100000);
    world.truth.job.spec.units = UINT64_C(1000000000000);
    ck_assert_int_eq(first_node(&world).limit, NS_LIMIT_RISK);
}

TEST(another_job_delays_this_one_by_its_work_at_most)
{
    g_auto(World) world = draw_world(4, 0, bag(100, 100));
    const NsStepSpec *spec = &world.truth.job.spec;
    g_autoptr(NsPlan) plan = ns_planner_foresee(world.planner, START, spec, 0);
    NsPredictionTask task = { plan, spec, world.repairs, RUNS };
    double alone = ns_predict(&task).median;
    g_array_append_vals(plan->others, &(NsRival){ 50, 1 }, 1);
    EXPECT_NEAR(ns_predict(&task).median, alone + 50, 1e-9);
    g_array_index(plan->others, NsRival, 0).length = NAN;
    EXPECT_NEAR(ns_predict(&task).median, 2 * alone, 1e-9);
}

TEST(a_node_that_is_too_slow_to_help_is_shown_to_wait)
{
    g_auto(World) world = draw_world(2, 0, bag(4, 100));
    ns_planner_teach(world.planner, &(NsLesson){ .node = 2, .level = 5 });
    ns_planner_add_step(world.planner, 2, &world.truth.job.spec);
    ns_planner_plan(world.planner, START);
    g_autoptr(NsPlan) plan = ns_planner_explain(world.planner, START, 2);
    const NsNodePlan *nodes = &g_array_index(plan->nodes, NsNodePlan, 0);
    ck_assert(nodes[0].running == 1 && !nodes[0].waits);
    ck_assert(nodes[1].running == 0 && nodes[1].waits);
}
