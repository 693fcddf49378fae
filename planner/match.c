/* Matches subtasks that cannot be split to nodes: long ones early, to fast and dependable nodes. A slow or
 * shaky node takes short ones, or waits. */
#include "planner/state.h"

#include <math.h>

#define IDLE_LOOKED_AT 8
#define REACH 0.65          /* of the time that the step has left: the longest subtask for an ordinary node */
#define RISK 0.3            /* the failures to expect during one */
#define AMONG_THE_BEST 1.25 /* times the best node's time */
#define FAR_OFF 16          /* times the longest subtask: until then the order does not matter */
#define GUESSED_FAILURES 0.5 /* a node in the time that the step takes, until its seconds are known */
#define WORTH_WAITING 0.05   /* seconds */
#define TRIAL 0.06           /* of a slot's share of what waits */
#define LONGEST_TRIAL 0.25
#define MARGIN 1.05

static double guess_length(const Step *step, double now)
{
    Sample sample = planner_sample(step);
    double hazards = 0;
    for (size_t i = 0; i < sample.count; i++)
        hazards += ns_planner_node_outlook(step->planner, now, sample.nodes[i]->id).hazard;
    return sample.count ? GUESSED_FAILURES * (double)sample.count / hazards : 1;
}

/* `unit` is how many seconds the estimates' unit of time is taken to be. */
static double with_restarts(const Step *step, const Node *node, double time, double unit, double now)
{
    return prospect_with_restarts(step->planner, node, now, time * unit) / unit;
}

/* Looks at a sample of the nodes. In a large pool, one look serves for several decisions. */
static const Survey *survey_pool(Step *step, double longest, double now)
{
    NsPlanner *planner = step->planner;
    Survey *survey = &step->survey;
    bool timed = step->votes.weight > 0;
    if (survey->uses_left-- > 0 && survey->timed == timed && now - survey->time <= survey->left / FAR_OFF)
        return survey;
    Sample sample = planner_sample(step);
    *survey = (Survey){ .time = now,
                        .timed = timed,
                        .uses_left = (int32_t)(planner->serving / SURVEYED),
                        .left = prospect_time_left(step, &sample, now),
                        .best = INFINITY,
                        .soonest = INFINITY,
                        .unit = 1 };
    if (!sample.count)
        return survey;
    if (!timed)
        survey->unit = guess_length(step, now) / survey->left;
    for (size_t i = 0; i < sample.count; i++) {
        NsEstimate estimate = estimate_of(step, sample.nodes[i]);
        double time = estimate_time(estimate, longest);
        survey->soonest =
            fmin(survey->soonest, prospect_until_free(step, sample.nodes[i], estimate, now) + time);
        if (time < survey->best)
            survey->best = fmin(survey->best, with_restarts(step, sample.nodes[i], time, survey->unit, now));
    }
    return survey;
}

/* The most that the node should take on while the step has this long to go. */
static double reach_of(const Step *step, const Node *node, NsEstimate estimate, double left, double unit,
                       double now)
{
    double time = REACH * left;
    for (int round = 0; round < 2; round++)
        time = fmin(REACH * left, RISK / prospect_hazard(step->planner, node, now, time * unit) / unit);
    return (time - estimate.startup) / estimate.per_cost;
}

/* Where a copy can overtake it later, nothing is lost by starting. */
static bool should_wait(Step *step, NsEstimate estimate, double cost, const Survey *survey, double now)
{
    double here = estimate_time(estimate, cost) * exp(-2 * sqrt(estimate.variance));
    double elsewhere = fmax(survey->left, survey->soonest);
    if (!estimate.timed || copy_is_allowed(step) || here < elsewhere * MARGIN + WORTH_WAITING)
        return false;
    step->planner->ask_again = fmin(step->planner->ask_again, now + elsewhere / 4 + WORTH_WAITING);
    return true;
}

static bool is_untried(const Step *step, const Node *node)
{
    const Pairing *pairing = pairing_find(step, node);
    return !estimate_remembers(step, node) && !(pairing && pairing->share.subtasks) &&
           step->planner->serving > 1;
}

bool match_unit(Step *step, const Node *node, double now, uint64_t *unit)
{
    if (step->planner->serving - step->refusing < 2 && !step->ranking)
        return true;
    uint64_t costliest = step->ranking ? ns_ranking_pick(step->ranking, INFINITY) : *unit;
    double longest = step->ranking ? step->spec->costs[costliest] : (double)MAX(step->spec->block, 1);
    double own_part = step_waiting_cost(step) * pairing_share(step, node);
    if (own_part > FAR_OFF * longest || (!step->ranking && (own_part >= longest || step->votes.weight <= 0)))
        return true;
    NsEstimate estimate = estimate_of(step, node);
    const Survey *survey = survey_pool(step, longest, now);
    if (!step->ranking)
        return !should_wait(step, estimate, longest, survey, now);
    /* A node of unknown speed shows it on a short unit, if the step has the time for that. */
    *unit = ns_ranking_pick(step->ranking, TRIAL * own_part);
    if (is_untried(step, node) && step->spec->costs[*unit] <= LONGEST_TRIAL * own_part &&
        longest < own_part / LONGEST_TRIAL)
        return true;
    *unit = costliest;
    if (with_restarts(step, node, estimate_time(estimate, longest), survey->unit, now) <=
        AMONG_THE_BEST * survey->best)
        return true;
    double reach = reach_of(step, node, estimate, fmax(survey->left, survey->best), survey->unit, now);
    *unit = ns_ranking_pick(step->ranking, reach);
    return !should_wait(step, estimate, step->spec->costs[*unit], survey, now);
}

Node *match_idle_node(const Step *step, NsSpan span, double cost, const Attempt *beside, double now,
                      double *seconds)
{
    NsPlanner *planner = step->planner;
    Node *best = NULL;
    double least = INFINITY;
    double unit = 0;
    GSequenceIter *at = g_sequence_get_begin_iter(planner->open);
    for (int looked = 0; looked < IDLE_LOOKED_AT && !g_sequence_iter_is_end(at);
         looked++, at = g_sequence_iter_next(at)) {
        Node *node = g_sequence_get(at);
        if (node->busy >= node->slots)
            break;
        if (node->returning > node->slots || !pairing_may_run(step, node) ||
            (beside && !copy_suits(beside, node)))
            continue;
        NsEstimate estimate = estimate_of(step, node);
        double time = estimate_time(estimate, cost);
        if (unit == 0)
            unit = estimate.timed || beside ? 1 : guess_length(step, now) / time;
        if (beside)
            time += planner->commit_time + node->round_trip + prospect_wait(step, node, span);
        double expected = with_restarts(step, node, time, unit, now);
        if (expected * MARGIN < least) {
            best = node;
            least = expected;
            *seconds = time;
        }
    }
    return best;
}
