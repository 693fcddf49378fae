/* Range jobs on simulated nodes of unequal speed, against the time that perfect knowledge would need.
 * CK_VERBOSITY=verbose prints the ratios. */
#include "tests/unit/driver.h"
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
    double mtbf; /* infinite for none */
} Setting;

typedef struct {
    uint64_t incarnation;
    bool up;
    double changes; /* when it next goes or comes */
    NsAttempt attempt;
    double ends; /* infinite while it is idle */
} Machine;

typedef struct {
    Setting setting;
    Driver *head;
    Machine machines[NODES + 1];
    double offered; /* the part of the job that the nodes could have done so far */
    double bound;   /* when that reached the whole, plus one start-up */
} Pool;

static double spell(double mean)
{
    return -mean * log(g_rand_double_range(test_random(), 1e-12, 1));
}

static void on_action(void *data, const NsAction *action)
{
    Pool *pool = data;
    if (action->type != NS_ACTION_ASSIGN)
        return;
    const NsAttempt *attempt = &action->attempt;
    Machine *machine = &pool->machines[attempt->node];
    EXPECT(isinf(machine->ends), "a range subtask is queued");
    double work = (double)(attempt->span.end - attempt->span.first) / UNITS * IDEAL * ALL_SPEED;
    double noise = g_rand_double_range(test_random(), 0.95, 1.05);
    machine->attempt = *attempt;
    machine->ends = attempt->assigned + (pool->setting.startup + work / attempt->node) * noise;
}

static void pass_time(Pool *pool, double until)
{
    double rate = 0;
    for (NsNodeId node = 1; node <= NODES; node++)
        rate += pool->machines[node].up ? node / (IDEAL * ALL_SPEED) : 0;
    double gain = rate * (until - pool->head->now);
    if (pool->offered < 1)
        pool->bound = fmin(until, pool->head->now + (1 - pool->offered) / rate) + pool->setting.startup;
    pool->offered += gain;
    pool->head->now = until;
}

/* A node dies without a word, so its units wait for their lease or for its return. */
static void change(Pool *pool, NsNodeId node)
{
    Machine *machine = &pool->machines[node];
    Driver *head = pool->head;
    machine->up = !machine->up;
    machine->changes = head->now + spell(machine->up ? pool->setting.mtbf : MTTR);
    machine->ends = INFINITY;
    if (machine->up) {
        uint64_t ended = machine->incarnation++;
        ns_planner_node_up(head->planner, head->now, node, &(NsArrival){ 1, machine->incarnation, ended });
    } else {
        ns_planner_node_renewed(head->planner, head->now, node, 0.001);
        ns_planner_node_down(head->planner, head->now, node, true);
    }
}

static void take_next_event(Pool *pool)
{
    Driver *head = pool->head;
    double next = ns_planner_deadline(head->planner);
    for (NsNodeId node = 1; node <= NODES; node++)
        next = fmin(next, fmin(pool->machines[node].ends, pool->machines[node].changes));
    EXPECT(next < 100 * IDEAL, "the job does not end");
    pass_time(pool, next);
    for (NsNodeId node = 1; node <= NODES; node++) {
        Machine *machine = &pool->machines[node];
        if (machine->ends <= next) {
            machine->ends = INFINITY;
            ns_planner_attempt_ended(head->planner, node, machine->attempt.id, NS_OUTCOME_SUCCEEDED,
                                     next - machine->attempt.assigned);
        } else if (machine->changes <= next) {
            change(pool, node);
        }
    }
}

static double run_job(Setting setting)
{
    g_autoptr(Driver) head = driver_new();
    Pool pool = { setting, head };
    head->listener = on_action;
    head->data = &pool;
    for (NsNodeId node = 1; node <= NODES; node++)
        change(&pool, driver_add_node(head));
    const DriverStep *step = driver_add_step(head, (NsStepSpec){ NS_STEP_RANGE, .units = UNITS });
    /* To audit after each of thousands of events would take most of the time. */
    while (step->state == NS_STATE_ACTIVE) {
        ns_planner_plan(head->planner, head->now);
        driver_apply(head);
        take_next_event(&pool);
        driver_apply(head);
    }
    driver_plan(head);
    ck_assert_int_eq(step->state, NS_STATE_DONE);
    return head->now / pool.bound;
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
    ck_assert_double_lt(mean_ratio((Setting){ 0.05, INFINITY }), 1.01);
}

TEST(a_large_startup_is_paid_few_times)
{
    ck_assert_double_lt(mean_ratio((Setting){ 30, INFINITY }), 1.15);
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
