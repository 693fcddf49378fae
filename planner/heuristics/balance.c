#include "planner/heuristics/balance.h"

#include "planner/heuristics/replay.h"

#define TRIES_A_ROUND 4 /* for each task, between two changes of the prices */
#define WORK_A_TRY 4
#define FIRST_SLACK 1 /* of the makespan: a lane that ends so much late pays twice its price */
#define LAST_SLACK 0.01
#define PRICE_STEP 0.2 /* of a lane's lateness, as a part of the makespan */
#define HEAT 0.005     /* of the penalty at the level: a change may make things so much worse */

struct Balance {
    Planning *planning;
    uint32_t *best, *lanes; /* by task */
    double *times;          /* by task, on its lane */
    double *loads, *prices; /* by lane */
    double least;           /* the makespan of `best` */
    double level, slack;    /* where the lanes should end, and how sharply that is pressed */
    uint32_t round, rounds;
};

static double time_on(const Balance *balance, uint32_t task, uint32_t lane)
{
    const Model *model = balance->planning->model;
    return replay_time(model, task, model->lanes[lane].host);
}

/* A lane without a task holds nothing up, however late it is free. */
static double end_of(const Balance *balance, uint32_t lane)
{
    return balance->loads[lane] > balance->planning->model->lanes[lane].free * (1 + 1e-9)
               ? balance->loads[lane]
               : 0;
}

static double makespan_of(const Balance *balance)
{
    double makespan = 0;
    for (uint32_t lane = 0; lane < balance->planning->model->lane_count; lane++)
        makespan = MAX(makespan, end_of(balance, lane));
    return makespan;
}

Balance *balance_new(Planning *planning, uint32_t *lanes, double work)
{
    const Model *model = planning->model;
    Balance *balance = SCRATCH(planning, Balance, 1);
    *balance = (Balance){ planning,
                          lanes,
                          SCRATCH(planning, uint32_t, model->task_count),
                          SCRATCH(planning, double, model->task_count),
                          SCRATCH(planning, double, model->lane_count),
                          SCRATCH(planning, double, model->lane_count),
                          .rounds = (uint32_t)(work / (WORK_A_TRY * TRIES_A_ROUND * model->task_count +
                                                       8 * model->lane_count)) };
    for (uint32_t lane = 0; lane < model->lane_count; lane++) {
        balance->loads[lane] = model->lanes[lane].free;
        balance->prices[lane] = 1 / model->hosts[model->lanes[lane].host].pace;
    }
    for (uint32_t task = 0; task < model->task_count; task++) {
        balance->lanes[task] = lanes[task];
        balance->times[task] = time_on(balance, task, lanes[task]);
        balance->loads[lanes[task]] += balance->times[task];
    }
    balance->least = makespan_of(balance);
    return balance;
}

static double penalty(const Balance *balance, double load)
{
    double excess = MAX(load - balance->level + balance->slack, 0);
    return excess * excess;
}

static double cost_of_change(const Balance *balance, uint32_t lane, double change)
{
    double load = balance->loads[lane];
    return balance->prices[lane] * (penalty(balance, load + change) - penalty(balance, load));
}

static void move(Balance *balance, uint32_t task, uint32_t lane, double time)
{
    balance->loads[balance->lanes[task]] -= balance->times[task];
    balance->loads[lane] += time;
    balance->lanes[task] = lane;
    balance->times[task] = time;
}

static void keep_if_best(Balance *balance)
{
    double makespan = makespan_of(balance);
    if (makespan < balance->least * (1 - 1e-9)) {
        balance->least = makespan;
        memcpy(balance->best, balance->lanes, balance->planning->model->task_count * sizeof *balance->best);
    }
}

/* Moves the task to the lane. `other`, unless it is NONE, goes from there to where the task was. */
static void try_change(Balance *balance, uint32_t task, uint32_t lane, uint32_t other, double allowance)
{
    uint32_t home = balance->lanes[task];
    if (home == lane)
        return;
    double there = time_on(balance, task, lane);
    double back = other == NONE ? 0 : time_on(balance, other, home);
    double freed = other == NONE ? 0 : balance->times[other];
    if (cost_of_change(balance, home, back - balance->times[task]) +
            cost_of_change(balance, lane, there - freed) >=
        allowance * MIN(balance->prices[home], balance->prices[lane]))
        return;
    move(balance, task, lane, there);
    if (other != NONE)
        move(balance, other, home, back);
}

static void set_prices(Balance *balance)
{
    uint32_t count = balance->planning->model->lane_count;
    double sum = 0;
    double weight = 0;
    for (uint32_t lane = 0; lane < count; lane++) {
        sum += balance->prices[lane] * MIN(balance->loads[lane], balance->least);
        weight += balance->prices[lane];
    }
    balance->level = sum / weight;
    balance->slack = balance->least * FIRST_SLACK *
                     pow(LAST_SLACK / FIRST_SLACK, (double)balance->round / balance->rounds);
    for (uint32_t lane = 0; lane < count; lane++) {
        double lateness = (balance->loads[lane] - balance->level) / balance->least;
        balance->prices[lane] *= (1 + PRICE_STEP * CLAMP(lateness, -1, 1)) * count / weight;
        balance->prices[lane] = MAX(balance->prices[lane], 1e-6);
    }
}

bool balance_advance(Balance *balance)
{
    const Model *model = balance->planning->model;
    if (balance->round++ >= balance->rounds)
        return false;
    set_prices(balance);
    double allowance = HEAT * balance->slack * balance->slack;
    /* One draw serves a pass over all tasks. */
    for (int pass = 0; pass < TRIES_A_ROUND; pass++) {
        uint32_t count = pass ? model->task_count : model->lane_count;
        uint32_t drawn = (uint32_t)g_rand_int_range(balance->planning->random, 0, (gint32)count);
        for (uint32_t task = 0; task < model->task_count; task++, drawn = drawn + 1 < count ? drawn + 1 : 0)
            try_change(balance, task, pass ? balance->lanes[drawn] : drawn, pass ? drawn : NONE, allowance);
        keep_if_best(balance);
    }
    balance->planning->work += WORK_A_TRY * TRIES_A_ROUND * model->task_count + 8 * model->lane_count;
    return true;
}
