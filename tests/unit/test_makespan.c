/* Range jobs on simulated nodes of unequal speed, against the time that perfect knowledge would need.
 * CK_VERBOSITY=verbose prints the ratios. */
#include "sim/sim.h"
#include "tests/unit/test.h"

#include <stdio.h>

#define NODES 8      /* of one slot each; node n has speed n */
#define ALL_SPEED 36 /* their sum */
#define IDEAL 3600.0 /* seconds that the work alone takes on all of them */
#define UNITS 1000000
#define MTTR 300.0
#define RUNS 6

typedef struct {
    double startup;
    double mtbf; /* 0 for no failures */
} Setting;

/* In place, so the units of a node that dies wait for their lease or for its return. */
static double run_job(Setting setting)
{
    NsSimNode nodes[NODES];
    for (int i = 0; i < NODES; i++)
        nodes[i] = (NsSimNode){
            "node", 1, i + 1, .latency = 0.0005, .up = { 1, setting.mtbf }, .down = { 1, MTTR }
        };
    NsSimJob job = { { NS_STEP_RANGE, .units = UNITS },
                     IDEAL * ALL_SPEED / UNITS,
                     .startup = setting.startup,
                     .noise = 0.03 };
    NsSimResult result =
        ns_sim_run(&(NsSimScenario){ nodes, NODES, .job = job, .seed = g_rand_int(test_random()) }, NULL);
    ck_assert(result.done);
    return result.makespan / (result.bound + setting.startup);
}

static double mean_ratio(Setting setting)
{
    double sum = 0;
    double worst = 0;
    for (unsigned run = 0; run < RUNS; run++) {
        double ratio = run_job(setting);
        sum += ratio;
        worst = fmax(worst, ratio);
    }
    if (g_strcmp0(g_getenv("CK_VERBOSITY"), "verbose") == 0)
        printf("start-up %g s, MTBF %g s: mean %.3f, worst %.3f\n", setting.startup, setting.mtbf, sum / RUNS,
               worst);
    return sum / RUNS;
}

TEST(with_a_small_startup_steady_nodes_end_at_the_bound)
{
    ck_assert_double_lt(mean_ratio((Setting){ 0.05, 0 }), 1.01);
}

TEST(a_large_startup_is_paid_few_times)
{
    ck_assert_double_lt(mean_ratio((Setting){ 30, 0 }), 1.15);
}

TEST(with_a_small_startup_failures_lose_little_work)
{
    ck_assert_double_lt(mean_ratio((Setting){ 0.05, 3600 }), 1.02);
    ck_assert_double_lt(mean_ratio((Setting){ 0.05, 600 }), 1.04);
}

TEST(a_large_startup_is_weighed_against_failures)
{
    ck_assert_double_lt(mean_ratio((Setting){ 30, 3600 }), 1.3);
    ck_assert_double_lt(mean_ratio((Setting){ 30, 600 }), 1.65);
}
