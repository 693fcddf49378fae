/* How long a step's subtasks take on a node. In logarithms, the time for a unit of cost is the sum of a level
 * of the step, a level of the node, and a little that is particular to the two. Each is a Belief. */
#include "planner/state.h"

#include <math.h>

#define PARTICULAR 0.02  /* variances: of a node's speed from one command to another */
#define NEW_RUN 0.25     /* of a command's level from one job to the next, at first */
#define DRIFT 0.003      /* of a node's speed from one subtask to the next */
#define SURPRISE 9       /* squared deviations, past which the node may have changed */
#define JITTER 0.005     /* seconds of any subtask that say nothing of its work */
#define LINKS_MATTER 0.1 /* of a subtask's time, on some node */
#define LEAST_SPREAD 1e-3
#define MOST_SPREAD 4
#define MISLEADING 0.5      /* the spread of costs that are off by a factor of two, as a rule */
#define UNSEEN_STARTUP 0.25 /* of the time of a bag's usual unit */
#define MOST_DOUBT 4        /* a deviation of the logarithm of one subtask's work */
#define SPREAD_MEMORY 32    /* subtasks */

static const Belief ignorance = { 0, INFINITY };

static Belief combine(Belief a, Belief b)
{
    if (isinf(a.variance) || isinf(b.variance))
        return isinf(b.variance) ? a : b;
    double gain = a.variance / (a.variance + b.variance);
    return (Belief){ a.mean + gain * (b.mean - a.mean), a.variance * (1 - gain) };
}

static void add_vote(Votes *votes, Belief vote, int sign)
{
    votes->weight += sign / vote.variance;
    votes->sum += sign * vote.mean / vote.variance;
}

static Belief vote_of(const Pairing *pairing)
{
    return (Belief){ pairing->seen.mean - pairing->node_level.mean,
                     pairing->seen.variance + pairing->node_level.variance + PARTICULAR };
}

/* The step's level, by all but this pairing. */
static Belief step_level(const Step *step, const Pairing *apart)
{
    Votes votes = step->votes;
    if (apart)
        add_vote(&votes, vote_of(apart), -1);
    return votes.weight > 1e-9 ? (Belief){ votes.sum / votes.weight, 1 / votes.weight } : ignorance;
}

static double cost_scale(const Step *step)
{
    return step->spec->cost > 0 ? log(step->spec->cost) : 0;
}

void estimate_begin(Step *step)
{
    const NsStepSpec *spec = step->spec;
    const NsLesson *lesson = spec->fresh ? NULL : lessons_of_command(step->planner, spec->signature);
    step->startup = lesson ? lesson->startup : NAN;
    step->bytes_per_cost = lesson ? lesson->bytes * exp(cost_scale(step)) : 0;
    step->spread = lesson ? lesson->spread : ns_step_is_sized(step->spec) ? 0.02 : spec->costs ? 0.06 : 0.25;
    step->change = lesson && lesson->change > 0 ? lesson->change : NEW_RUN;
    step->last_run =
        lesson ? (Belief){ lesson->level + cost_scale(step), lesson->variance + step->change } : ignorance;
    add_vote(&step->votes, step->last_run, +1);
}

Belief estimate_node_level(const Step *step, const Node *node)
{
    if (step->spec->fresh || step->planner->blind & NS_BLIND_SPEED)
        return UNKNOWN_NODE;
    return (Belief){ node->level.mean, fmin(node->level.variance + PARTICULAR / 2, UNKNOWN_NODE.variance) };
}

bool estimate_remembers(const Step *step, const Node *node)
{
    return estimate_node_level(step, node).variance < UNKNOWN_NODE.variance / 2;
}

/* Of the time that a unit of cost computes for. */
static Belief compute_level(const Step *step, const Node *node, const Pairing *pairing)
{
    Belief of_node = pairing ? pairing->node_level : estimate_node_level(step, node);
    Belief of_step = step_level(step, pairing);
    Belief expected = { of_step.mean + of_node.mean, of_step.variance + of_node.variance + PARTICULAR };
    return pairing ? combine(expected, pairing->seen) : expected;
}

static double exchange_per_cost(const Step *step, const Node *node)
{
    const NsPlanner *planner = step->planner;
    if (step->bytes_per_cost == 0 || !planner->measured || planner->blind & NS_BLIND_LINKS)
        return 0;
    return step->bytes_per_cost /
           (node->bandwidth > 0 ? node->bandwidth : planner->bandwidth / planner->measured);
}

NsEstimate estimate_of(const Step *step, const Node *node)
{
    const Pairing *pairing = step->planner->blind & NS_BLIND_SPEED ? NULL : pairing_find(step, node);
    Belief level = compute_level(step, node, pairing);
    NsEstimate estimate = { 0, exp(level.mean), isfinite(level.variance), level.variance, step->spread };
    if (!estimate.timed) {
        estimate.variance = estimate_node_level(step, node).variance;
    } else if (pairing && pairing->pace.settled && ns_step_is_sized(step->spec)) {
        estimate.startup = pairing->pace.startup;
        estimate.per_cost = pairing->pace.per_unit;
    } else {
        estimate.startup = isnan(step->startup) ? 0 : step->startup;
        estimate.per_cost = exp(level.mean + step->spread / 2) + exchange_per_cost(step, node);
    }
    return estimate;
}

double estimate_time(NsEstimate estimate, double cost)
{
    return estimate.startup + cost * estimate.per_cost;
}

void estimate_sample_links(Step *step)
{
    const NsPlanner *planner = step->planner;
    if (step->bytes_per_cost == 0 || step->mean_rate_uses-- > 0)
        return;
    double rate = 0;
    double slots = 0;
    bool matter = false;
    Sample sample = planner_sample(step);
    for (size_t i = 0; i < sample.count; i++) {
        const Node *node = sample.nodes[i];
        NsEstimate estimate = estimate_of(step, node);
        rate += node->slots / estimate.per_cost;
        slots += node->slots;
        matter |= estimate.timed && exchange_per_cost(step, node) > LINKS_MATTER * estimate.per_cost;
    }
    step->mean_rate = matter ? rate / slots : 0;
    step->mean_rate_uses = (int32_t)(planner->serving / 8);
}

static void learn_spread(Step *step, Belief expected, Belief seen)
{
    double miss = (seen.mean - expected.mean) * (seen.mean - expected.mean);
    double whole = expected.variance + seen.variance;
    if (isinf(whole))
        return;
    /* What this subtask's own deviation is likely to have been, squared. */
    double part = step->spread / whole;
    double own = part * part * miss + step->spread * (1 - part);
    step->spread_count++;
    step->spread += (own - step->spread) / (double)MIN(step->spread_count + 2, SPREAD_MEMORY);
    step->spread = CLAMP(step->spread, LEAST_SPREAD, MOST_SPREAD);
}

/* Costs decide which node gets which unit, so their errors do not average out on a node: they look like its
 * speed. Once they prove misleading, what they have taught is taken back. */
static void teach_node(Pairing *pairing)
{
    const Step *step = pairing->step;
    bool misled = step->spec->costs && step->spread > MISLEADING;
    Belief of_step = step_level(step, pairing);
    Belief seen = { pairing->seen.mean - of_step.mean,
                    pairing->seen.variance + of_step.variance + PARTICULAR };
    if (isfinite(seen.variance) && !step->spec->fresh)
        lessons_learn_node(step->planner, pairing->node,
                           combine(pairing->node_level, misled ? ignorance : seen));
}

/* What this run shows of how much the command varies. */
static double change_between_runs(const Step *step)
{
    Votes own = step->votes;
    add_vote(&own, step->last_run, -1);
    if (isinf(step->last_run.variance) || own.weight <= 1e-9)
        return step->change;
    double miss = own.sum / own.weight - step->last_run.mean;
    return fmax((step->change + 2 * miss * miss) / 3, LEAST_SPREAD);
}

static void teach_command(const Step *step)
{
    Belief level = step_level(step, NULL);
    if (step->spec->signature && isfinite(level.variance))
        lessons_learn_command(step->planner,
                              &(NsLesson){ step->spec->signature, 0, level.mean - cost_scale(step),
                                           level.variance, step->startup, step->spread,
                                           step->bytes_per_cost / exp(cost_scale(step)),
                                           change_between_runs(step) });
}

/* A bag's start-up is not known. It may be most of the time of a unit that costs far less than others. */
static double doubt_of_short_unit(const Step *step, double cost)
{
    double usual = step->spec->costs && step->done ? step->observed_cost / (double)step->done : 0;
    return fmin(UNSEEN_STARTUP * fmax(usual / cost - 1, 0), MOST_DOUBT);
}

void estimate_observe(Pairing *pairing, double cost, double seconds, uint64_t bytes)
{
    Step *step = pairing->step;
    if (ns_step_is_sized(step->spec) && !pairing->pace.settled)
        return;
    double startup = pairing->pace.startup;
    double work = fmax(seconds - startup, fmax(seconds / 16, 1e-9));
    double doubt = fmin((startup / 4 + JITTER) / work, MOST_DOUBT);
    Belief seen = { log(work / cost), step->spread + doubt * doubt };
    learn_spread(step, compute_level(step, pairing->node, pairing), seen);
    seen.variance += pow(doubt_of_short_unit(step, cost), 2);

    add_vote(&step->votes, vote_of(pairing), -1);
    double miss = (seen.mean - pairing->seen.mean) * (seen.mean - pairing->seen.mean);
    pairing->seen.variance +=
        miss > SURPRISE * (pairing->seen.variance + seen.variance) ? seen.variance : DRIFT;
    pairing->seen = combine(pairing->seen, seen);
    add_vote(&step->votes, vote_of(pairing), +1);

    step->observed_cost += cost;
    step->bytes_per_cost += ((double)bytes - step->bytes_per_cost * cost) / step->observed_cost;
    if (ns_step_is_sized(step->spec))
        step->startup = isnan(step->startup) ? startup : step->startup + (startup - step->startup) / 8;
    /* Ever more rarely, so that a long job teaches those beside it and costs few writes. */
    uint64_t count = pairing->share.subtasks;
    if (count >= 4 && !(count & (count - 1))) {
        teach_node(pairing);
        teach_command(step);
    }
}

static void conclude(void *node, void *pairing, void *unused)
{
    teach_node(pairing);
}

void estimate_conclude(Step *step)
{
    g_hash_table_foreach(step->pairings, conclude, NULL);
    teach_command(step);
}

NsEstimate ns_planner_estimate(const NsPlanner *planner, NsStepId step_id, NsNodeId node_id)
{
    return estimate_of(planner_step(planner, step_id), planner_node(planner, node_id));
}

NsEstimate ns_planner_expect(const NsPlanner *planner, const NsStepSpec *spec, NsNodeId node_id)
{
    Step step = { .spec = spec, .planner = (NsPlanner *)planner };
    estimate_begin(&step);
    return estimate_of(&step, planner_node(planner, node_id));
}
