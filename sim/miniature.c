#include "sim/miniature.h"

#include "sim/chance.h"

#include <math.h>

#define MOST_NODES 48
#define MOST_SLOTS 96
#define SUBTASKS_A_SLOT 40 /* with this many, how the job begins and ends matters little */
#define LEAST_SUBTASKS 400
#define HOPELESS 20 /* failures in the time of one subtask: more make no difference */
#define GIVE_UP 30
#define START 1e9     /* any time will do that leaves room for a past */
#define PAST_SPELLS 2 /* from which the simulated head learns how each node fails */
#define SIGNATURE 1
#define LEAST_COMPUTED 1e-3
#define EULER 0.5772156649

/* Weibull's law with the same mean and variance of logarithms, but never one under which a long outage is
 * nearer its end than a new one. */
static NsSimLaw fit_repairs(const GArray *repairs, double *longest)
{
    double sum = 0;
    double squares = 0;
    *longest = 0;
    for (guint i = 0; i < repairs->len; i++) {
        double length = g_array_index(repairs, double, i);
        sum += log(length);
        squares += log(length) * log(length);
        *longest = fmax(*longest, length);
    }
    if (!repairs->len)
        return NS_BACK_AT_ONCE;
    double mean = sum / repairs->len;
    double shape = M_PI / sqrt(6 * fmax(squares / repairs->len - mean * mean, 1e-9));
    shape = CLAMP(shape, 0.25, 1);
    return (NsSimLaw){ shape, exp(mean + EULER / shape) };
}

/* As forecast up to the job's end, or up to the node's first failure if that comes sooner. A node that has
 * been up for long is safer than it will be after that failure, so from then on its MTBF holds. */
static double hazard_of(const NsPlan *plan, const NsNodePlan *node)
{
    size_t at = 0;
    while (at + 1 < NS_HORIZONS && plan->horizons[at] < plan->length &&
           node->hazards[at + 1] * plan->horizons[at + 1] < 2)
        at++;
    double expected = node->hazards[at] * plan->length;
    double after_first = node->up ? 1 + expm1(-expected) / expected : 1;
    double hazard = node->hazards[at] + after_first * fmax(1 / node->mtbf - node->hazards[at], 0);
    return fmin(hazard, HOPELESS / (isnan(node->duration) ? plan->length : node->duration));
}

static int compare_nodes(const void *left, const void *right)
{
    const NsNodePlan *a = *(const NsNodePlan *const *)left;
    const NsNodePlan *b = *(const NsNodePlan *const *)right;
    return a->up != b->up ? b->up - a->up : (a->speed < b->speed) - (a->speed > b->speed);
}

/* The NsNodePlans that are up or may return, fastest first. One that has been away for longer than any
 * outage that ended is taken to be gone. */
static GPtrArray *list_nodes(const NsPlan *plan, double longest_repair)
{
    GPtrArray *nodes = g_ptr_array_new();
    for (guint i = 0; i < plan->nodes->len; i++) {
        NsNodePlan *node = &g_array_index(plan->nodes, NsNodePlan, i);
        if (node->up || node->down_for < longest_repair)
            g_ptr_array_add(nodes, node);
    }
    g_ptr_array_sort(nodes, compare_nodes);
    return nodes;
}

/* Evenly spaced, and starting with one that is up. */
static GPtrArray *sample_nodes(const GPtrArray *all)
{
    guint count = MIN(all->len, MOST_NODES);
    GPtrArray *sample = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        const NsNodePlan *middle = g_ptr_array_index(all, (2 * i + 1) * all->len / count / 2);
        g_ptr_array_add(sample, i || middle->up ? (void *)middle : g_ptr_array_index(all, 0));
    }
    return sample;
}

static void invent_past(GArray *events, const NsSimNode *node, const NsNodePlan *plan, NsChance *chance)
{
    double longest = START / (4 * PAST_SPELLS);
    double time = START - fmin(plan->down_for, longest);
    if (!plan->up)
        g_array_prepend_vals(events, &(NsEvent){ time, NS_CAUSE_LOST }, 1);
    for (int spell = 1;; spell++) {
        time -= fmin(-node->up.scale * log(ns_chance_uniform(chance)), longest);
        g_array_prepend_vals(events, &(NsEvent){ time, NS_CAUSE_NONE }, 1);
        if (spell == PAST_SPELLS)
            return;
        time -= fmin(node->down.scale, longest);
        g_array_prepend_vals(events, &(NsEvent){ time, NS_CAUSE_LOST }, 1);
    }
}

/* The seconds for a unit of cost without its data, which the simulated links move. */
static double compute_time(const NsPlan *plan, const NsNodePlan *node)
{
    double exchange = plan->bytes > 0 && node->bandwidth > 0 ? plan->bytes / node->bandwidth : 0;
    return fmax(node->estimate.per_cost - exchange, LEAST_COMPUTED * node->estimate.per_cost);
}

/* `part` is the sample's part of all nodes. Doubts about many nodes cancel out more than those about few. */
static void build_pool(NsMiniature *miniature, const NsPredictionTask *task, const GPtrArray *sample,
                       NsSimLaw repair, double part)
{
    NsChance chance = ns_chance_new(task->seed, NS_CHANCE_START, 0);
    double slots = 0;
    for (guint i = 0; i < sample->len; i++)
        slots += ((const NsNodePlan *)g_ptr_array_index(sample, i))->slots;
    for (guint i = 0; i < sample->len; i++) {
        const NsNodePlan *node = g_ptr_array_index(sample, i);
        g_autofree char *name = g_strdup_printf("%u", i);
        NsTimeline *timeline = ns_history_timeline(miniature->history, name);
        miniature->nodes[i] = (NsSimNode){
            .name = timeline->name,
            .slots = (uint32_t)ceil(node->slots * fmin(MOST_SLOTS / slots, 1)),
            .speed = 1 / compute_time(task->plan, node),
            .bandwidth = node->bandwidth > 0 ? node->bandwidth : 0,
            .latency = fmax(node->round_trip / 2, 0),
            .startup = node->estimate.startup,
            .timeline = timeline,
            .up = { 1, 1 / hazard_of(task->plan, node) },
            .down = repair,
        };
        invent_past(timeline->events, &miniature->nodes[i], node, &chance);
        double doubt = fmax(node->estimate.variance - task->plan->variance, 0);
        miniature->doubts[i] = doubt * part;
        miniature->lessons[i] = (NsLesson){ 0, i + 1,
                                            log(compute_time(task->plan, node) /
                                                compute_time(task->plan, g_ptr_array_index(sample, 0))),
                                            doubt };
    }
}

static int compare_costs(const void *left, const void *right)
{
    return (*(const double *)left < *(const double *)right) -
           (*(const double *)left > *(const double *)right);
}

/* Evenly spaced quantiles, or all of them as they are. */
static double *sample_costs(const NsStepSpec *spec, uint64_t count)
{
    double *costs = g_memdup2(spec->costs, spec->units * sizeof *costs);
    if (count < spec->units)
        qsort(costs, spec->units, sizeof *costs, compare_costs);
    for (uint64_t i = 0; i < count; i++)
        costs[i] = costs[(2 * i + 1) * spec->units / count / 2];
    return costs;
}

static double longest_unit(const NsStepSpec *spec)
{
    double longest = spec->costs ? 0 : 1;
    for (uint64_t unit = 0; spec->costs && unit < spec->units; unit++)
        longest = fmax(longest, spec->costs[unit]);
    return longest;
}

/* Each slot gets as much to do as in the whole pool, unless that is too many subtasks. */
static void build_job(NsMiniature *miniature, const NsPredictionTask *task, const GPtrArray *sample)
{
    const NsStepSpec *real = task->spec;
    double mean_cost = ns_mean_cost(real);
    double units = 0;
    double subtasks = 0;
    double slots = 0;
    for (guint i = 0; i < sample->len; i++) {
        const NsNodePlan *node = g_ptr_array_index(sample, i);
        double own = (double)real->units * node->share * miniature->nodes[i].slots / node->slots;
        units += own;
        subtasks += node->size ? own / (double)node->size : 0;
        slots += miniature->nodes[i].slots;
    }
    double excess = fmax(subtasks / fmax(SUBTASKS_A_SLOT * slots, LEAST_SUBTASKS), 1);
    double least = (double)MAX(real->block, 1);
    NsSimJob *job = &miniature->scenario.job;
    NsStepSpec *spec = &job->spec;
    *job = (NsSimJob){ *real, .work = 1,
                       .output = task->plan->bytes > 0 ? (uint64_t)(task->plan->bytes * mean_cost) : 0 };
    spec->units = (uint64_t)fmin(fmax(round(units / excess), least), (double)real->units);
    spec->signature = SIGNATURE;
    spec->cost = 0;
    spec->architecture = NULL;
    if (real->costs) {
        spec->costs = job->weights = miniature->costs = sample_costs(real, spec->units);
        job->weight_count = spec->units;
    }
    miniature->stretch =
        excess > 1 ? fmax(units * mean_cost / ((double)spec->units * ns_mean_cost(spec)), 1) : 1;
}

NsMiniature *ns_miniature_new(const NsPredictionTask *task)
{
    double longest_repair;
    NsSimLaw repair = fit_repairs(task->repairs, &longest_repair);
    g_autoptr(GPtrArray) all = list_nodes(task->plan, longest_repair);
    g_autoptr(GPtrArray) sample = sample_nodes(all);
    NsMiniature *miniature = g_new(NsMiniature, 1);
    *miniature = (NsMiniature){ .doubts = g_new(double, sample->len),
                                .nodes = g_new(NsSimNode, sample->len),
                                .lessons = g_new(NsLesson, sample->len + 1),
                                .history = ns_history_new() };
    miniature->scenario = (NsSimScenario){ miniature->nodes,
                                           sample->len,
                                           .commit = task->plan->commit_time,
                                           .silence = NS_SILENT_BEATS * NS_BEAT_PERIOD,
                                           .start = START,
                                           .past = START,
                                           .lessons = miniature->lessons,
                                           .lesson_count = sample->len + !task->plan->stated,
                                           .give_up = GIVE_UP };
    build_pool(miniature, task, sample, repair, (double)sample->len / all->len);
    build_job(miniature, task, sample);

    const NsNodePlan *fastest = g_ptr_array_index(all, 0);
    NsEstimate estimate = fastest->estimate;
    miniature->scenario.job.noise = sqrt(estimate.spread);
    miniature->lessons[sample->len] = (NsLesson){
        SIGNATURE, .level = log(compute_time(task->plan, g_ptr_array_index(sample, 0))) - estimate.spread / 2,
        .bytes = fmax(task->plan->bytes, 0), .startup = estimate.startup, .spread = estimate.spread
    };
    if (miniature->costs && miniature->scenario.job.spec.units < task->spec->units)
        miniature->least = longest_unit(task->spec) * estimate.per_cost;
    return miniature;
}

void ns_miniature_free(NsMiniature *miniature)
{
    ns_history_free(miniature->history);
    g_free(miniature->doubts);
    g_free(miniature->nodes);
    g_free(miniature->lessons);
    g_free(miniature->costs);
    g_free(miniature);
}
