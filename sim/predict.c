#include "sim/predict.h"

#include "sim/life.h"
#include "sim/miniature.h"

#include <math.h>

#define EVENTS 300000   /* attempts and failures over all runs */
#define EVENTS_A_NODE 8 /* what setting one up is worth */
#define LEAST_RUNS 9    /* fewer have no 90th percentile */
#define SPELLS_WALKED 128
#define SPELL_VARIANCE 3.0 /* in squared means: real spells vary more than exponential ones, which have 1 */

/* Its median is 1. */
static double draw_factor(NsChance *chance, double variance)
{
    return ns_chance_lognormal(chance, sqrt(variance)) * exp(variance / 2);
}

/* Returns the factor by which the whole job is slower than estimated. A stated time fixes the nodes' mean. */
static double draw_speeds(const NsMiniature *miniature, const NsPlan *plan, uint64_t seed, NsSimNode *nodes)
{
    NsChance chance = ns_chance_new(seed, NS_CHANCE_NODES, 0);
    double estimated = 0;
    double drawn = 0;
    for (uint32_t i = 0; i < miniature->scenario.node_count; i++) {
        nodes[i] = miniature->nodes[i];
        estimated += nodes[i].speed * nodes[i].slots;
        nodes[i].speed /= draw_factor(&chance, miniature->doubts[i]);
        drawn += nodes[i].speed * nodes[i].slots;
    }
    double slowness = plan->stated ? drawn / estimated : draw_factor(&chance, plan->change);
    for (uint32_t i = 0; i < miniature->scenario.node_count; i++)
        nodes[i].speed /= slowness;
    return plan->stated ? 1 : slowness;
}

/* A mean that rests on n outages is off in proportion to 1 / sqrt(n): the pool's, and each node's. */
static void draw_laws(guint outages, uint64_t seed, NsSimNode *nodes, uint32_t count)
{
    NsChance chance = ns_chance_new(seed, NS_CHANCE_NODES, 1);
    double variance = SPELL_VARIANCE / (outages + 1);
    double up = draw_factor(&chance, variance);
    double down = draw_factor(&chance, variance / (nodes->down.shape * nodes->down.shape));
    for (uint32_t i = 0; i < count; i++) {
        nodes[i].up.scale *= up * draw_factor(&chance, count / (outages + 2.0 * count));
        nodes[i].down.scale *= down;
    }
}

static double time_up(const NsSimScenario *scenario, uint32_t node, double seconds)
{
    SimLife life = sim_life_at_start(scenario, node, NULL);
    double walked = 0;
    double up = 0;
    for (int spell = 0; spell < SPELLS_WALKED && walked < seconds; spell++) {
        double end = fmin(life.next.time - scenario->start, seconds);
        up += sim_life_is_up(&life) ? end - walked : 0;
        walked = end;
        sim_life_advance(&life);
    }
    return up / walked;
}

/* The part of the pool's speed that is up over the next `seconds`. */
static double availability(const NsSimScenario *scenario, double seconds)
{
    double up = 0;
    double whole = 0;
    for (uint32_t i = 0; i < scenario->node_count; i++) {
        double rate = scenario->nodes[i].speed * scenario->nodes[i].slots;
        up += rate * time_up(scenario, i, seconds);
        whole += rate;
    }
    return up / whole;
}

/* A job that has been shortened would end before most outages, so it meets only the failures, and the time
 * that nodes stay away is added afterwards. */
static double run_alone(const NsMiniature *miniature, const NsPredictionTask *task, uint64_t seed,
                        uint64_t *events)
{
    NsSimScenario scenario = miniature->scenario;
    g_autofree NsSimNode *nodes = g_new(NsSimNode, scenario.node_count);
    double slowness = draw_speeds(miniature, task->plan, seed, nodes);
    draw_laws(task->repairs->len, seed, nodes, scenario.node_count);
    NsSimLaw repair = nodes->down;
    bool shortened = miniature->stretch > 1;
    scenario.nodes = nodes;
    scenario.seed = seed;
    for (uint32_t i = 0; shortened && i < scenario.node_count; i++)
        nodes[i].down = NS_BACK_AT_ONCE;
    NsSimResult result = ns_sim_run(&scenario, NULL);
    *events += result.attempts + result.failures + (uint64_t)EVENTS_A_NODE * scenario.node_count;
    if (!result.done)
        return INFINITY;
    double seconds = result.makespan * miniature->stretch;
    for (uint32_t i = 0; i < scenario.node_count; i++)
        nodes[i].down = repair;
    return fmax(shortened ? seconds / availability(&scenario, seconds) : seconds,
                miniature->least * slowness);
}

/* Steps get equally many slots, as far as they have subtasks for them. */
static double add_others(const NsPlan *plan, double alone)
{
    double seconds = alone;
    for (guint i = 0; i < plan->others->len; i++) {
        const NsRival *other = &g_array_index(plan->others, NsRival, i);
        seconds += fmin(alone * fmin(other->width / (1 - other->width), 1), other->length);
    }
    return seconds;
}

/* A further run falls below the k-th of n with the chance k / (n + 1). */
static double quantile(const GArray *sorted, double chance)
{
    double rank = round(chance * (sorted->len + 1));
    return g_array_index(sorted, double, (guint)CLAMP(rank, 1, sorted->len) - 1);
}

static int compare_times(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

NsPrediction ns_predict(const NsPredictionTask *task)
{
    g_autoptr(NsMiniature) miniature = ns_miniature_new(task);
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    uint64_t events = 0;
    while (times->len < LEAST_RUNS || (times->len < task->runs && events < EVENTS)) {
        double alone = run_alone(miniature, task, (uint64_t)task->seed << 32 | times->len, &events);
        double seconds = isfinite(alone) ? add_others(task->plan, alone) : alone;
        g_array_append_val(times, seconds);
    }
    g_array_sort(times, compare_times);
    return (NsPrediction){ quantile(times, 0.5), quantile(times, 0.9), times->len };
}
