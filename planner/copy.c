/* At the end of a sandboxed step, idle nodes run copies of the subtasks that are most likely to hold it up.
 * Attempts on the same units are twins: the first to succeed ends the others. A range's subtask may be cut
 * anew instead. */
#include "planner/graph/hooks.h"

#include <math.h>

#define MOST_TWINS 3
#define MOST_COPIES 6     /* of one subtask, in all */
#define CRITICAL 0.5      /* of the time that the step has left: ending sooner than that gains nothing */
#define LEAST_GAIN 0.002  /* of the step's whole time */
#define LEAST_YIELD 0.05  /* of the copy's own time */
#define RECUT_MARGIN 1.25 /* times as long as redoing it would take */
#define RECUT_STARTUPS 3
#define RECUT_UNITS 16  /* of fewer, one alone may well be what takes long */
#define RECUTS_A_SLOT 8 /* so that a command that hangs is not ended for ever */
#define NOTICEABLE 0.05 /* seconds */
#define REVIEWS 16      /* in the time that the step has left, if nothing happens */
#define ATTEMPTS_A_CHANGE 32
#define STEPS_LOOKED_AT 16

typedef struct {
    double rest, chance; /* seconds until it ends, if its node lasts; and the chance of that */
} Run;

typedef struct {
    Attempt *attempt;
    Run runs[MOST_TWINS]; /* soonest first */
    size_t count;
    double cost;
    double whole; /* seconds that the original takes */
    double urgency;
} Race;

bool copy_is_allowed(const Step *step)
{
    const NsStepSpec *spec = step->spec;
    return spec->sandbox && !spec->once && !step->policy && !step->lacks_inputs &&
           !(spec->checkpoint && *spec->checkpoint);
}

/* Whether work waits that this node might take. */
static bool is_needed(const NsPlanner *planner, const Node *node)
{
    return !g_sequence_is_empty(planner->ready) || graphs_want(planner, node) ||
           (!g_sequence_is_empty(planner->contested) &&
            pairing_may_run(g_sequence_get(g_sequence_get_begin_iter(planner->contested)), node));
}

bool copy_suits(const Attempt *attempt, const Node *node)
{
    for (const Attempt *twin = attempt->twin; twin != attempt; twin = twin->twin)
        if (twin->node == node)
            return false;
    return attempt->node != node && attempt->facts.span.node != node->id &&
           !is_needed(attempt->step->planner, node);
}

bool copy_is_original(const Attempt *attempt)
{
    const Attempt *twin = attempt->twin;
    while (twin->facts.id > attempt->facts.id)
        twin = twin->twin;
    return twin == attempt;
}

static void set_listed(GQueue *queue, GList *link, void *item, bool listed)
{
    if (listed == (link->data != NULL))
        return;
    link->data = listed ? item : NULL;
    (listed ? g_queue_push_tail_link : g_queue_unlink)(queue, link);
}

void copy_reconsider_step(Step *step)
{
    set_listed(&step->planner->ending, &step->in_ending, step,
               copy_is_allowed(step) && step->state == NS_STATE_ACTIVE && !step_waiting(step) &&
                   step->attempts.length);
}

static void list_twin(Attempt *attempt)
{
    set_listed(&attempt->step->planner->twins, &attempt->in_twins, attempt, attempt->twin != attempt);
}

void copy_join(Attempt *attempt, Attempt *twin)
{
    attempt->twin = twin->twin;
    twin->twin = attempt;
    attempt->copies = ++twin->copies;
    list_twin(twin);
    list_twin(attempt);
}

bool copy_leave(Attempt *attempt, NsOutcome outcome)
{
    Attempt *before = attempt;
    for (; before->twin != attempt; before = before->twin)
        if (outcome == NS_OUTCOME_FAILED)
            before->twin->copies = MOST_COPIES;
    before->twin = attempt->twin;
    attempt->twin = attempt;
    list_twin(before);
    list_twin(attempt);
    return before != attempt;
}

/* A pool that has never lost a node is not insured against that. */
static Run run_on(const NsPlanner *planner, const Node *node, double rest, double now)
{
    bool has_failed = node->uptime.failures || planner->last_fall > 0;
    return (Run){ rest, has_failed ? exp(-prospect_hazard(planner, node, now, rest) * rest) : 1 };
}

static void add_run(Race *race, Run run)
{
    size_t at = race->count++;
    for (; at && race->runs[at - 1].rest > run.rest; at--)
        race->runs[at] = race->runs[at - 1];
    race->runs[at] = run;
}

/* When the subtask is expected to end, where no time counts as less than `floor`. If all its nodes fail, it
 * starts again and takes `again` seconds. */
static double expected_end(const Race *race, double floor, double again)
{
    double end = 0;
    double undone = 1;
    for (size_t i = 0; i < race->count; i++) {
        end += undone * race->runs[i].chance * fmax(race->runs[i].rest, floor);
        undone *= 1 - race->runs[i].chance;
    }
    return end + undone * fmax(race->runs[race->count - 1].rest / 2 + again, floor);
}

/* False where no copy should be made. */
static bool size_up(Attempt *attempt, double now, Race *race)
{
    Prospect prospect = prospect_of(attempt, now);
    *race =
        (Race){ attempt, .cost = prospect.cost, .whole = fmax(now - attempt->started, 0) + prospect.rest };
    const Attempt *twin = attempt;
    do {
        if (twin->whereabouts != AT_NODE || twin->doomed || recall_is_queued(twin) ||
            twin->copies >= MOST_COPIES || race->count == MOST_TWINS - 1)
            return false;
        add_run(race, run_on(attempt->step->planner, twin->node,
                             twin == attempt ? prospect.rest : prospect_of(twin, now).rest, now));
    } while ((twin = twin->twin) != attempt);
    race->urgency = expected_end(race, 0, race->whole);
    return true;
}

static int compare_races(const void *left, const void *right)
{
    const Race *a = left;
    const Race *b = right;
    int order = COMPARE(b->urgency, a->urgency);
    return order ? order : COMPARE(a->attempt->facts.id, b->attempt->facts.id);
}

static void copy_if_worthwhile(Race *race, double left, double now)
{
    Attempt *attempt = race->attempt;
    Step *step = attempt->step;
    double floor = fmax(CRITICAL * left, step->needed_by - now);
    double least = fmax(LEAST_GAIN * (now - step->began + left), NOTICEABLE);
    if (expected_end(race, floor, race->whole) - floor <= least)
        return;
    double seconds = 0;
    Node *node = match_idle_node(step, attempt->facts.span, race->cost, attempt, now, &seconds);
    if (!node)
        return;
    double gain = expected_end(race, floor, seconds);
    add_run(race, run_on(step->planner, node, seconds, now));
    gain -= expected_end(race, floor, seconds);
    if (gain > fmax(least, LEAST_YIELD * seconds))
        dispatch_assign(step, node, attempt->facts.span, attempt, 0, now);
}

/* Ends a subtask of a range that the idle slots could share out and redo well before it is likely to end. */
static bool recut_if_worthwhile(const Race *race, double idle_rate, double now)
{
    Attempt *attempt = race->attempt;
    Step *step = attempt->step;
    if (!ns_step_is_sized(step->spec) || attempt->facts.span.end - attempt->facts.span.first < RECUT_UNITS ||
        !(idle_rate > 0) || step->recuts > RECUTS_A_SLOT * step->planner->slots)
        return false;
    double redo = RECUT_STARTUPS * (step->startup + step->planner->commit_time) + race->cost / idle_rate;
    if (!(race->runs[0].rest > RECUT_MARGIN * redo + NOTICEABLE))
        return false;
    step->recuts++;
    while (attempt->twin != attempt)
        attempt_drop(attempt->twin, now);
    attempt_drop(attempt, now);
    return true;
}

/* Units a second, on the free slots of the first few nodes that may run the step. */
static double idle_rate_of(const Step *step)
{
    double share = 0;
    GSequenceIter *at = g_sequence_get_begin_iter(step->planner->open);
    for (int looked = 0; looked < SURVEYED && !g_sequence_iter_is_end(at);
         looked++, at = g_sequence_iter_next(at)) {
        const Node *node = g_sequence_get(at);
        if (node->busy >= node->slots)
            break;
        if (pairing_may_run(step, node))
            share += (node->slots - node->busy) * pairing_share(step, node);
    }
    return pairing_total_rate(step) * share;
}

static bool has_idle_node(const NsPlanner *planner)
{
    const Node *first =
        g_sequence_is_empty(planner->open) ? NULL : g_sequence_get(g_sequence_get_begin_iter(planner->open));
    return first && first->busy < first->slots;
}

static void review(Step *step, double now)
{
    g_autoptr(GArray) races = g_array_new(FALSE, FALSE, sizeof(Race));
    double left = 0;
    for (const GList *each = step->attempts.head; each; each = each->next) {
        Race race;
        if (!copy_is_original(each->data) || !size_up(each->data, now, &race))
            continue;
        g_array_append_val(races, race);
        left = fmax(left, race.runs[0].rest);
    }
    g_array_sort(races, compare_races);
    guint recut = 0;
    for (; recut < races->len && !step_waiting(step) &&
           recut_if_worthwhile(&g_array_index(races, Race, recut), idle_rate_of(step), now);
         recut++)
        dispatch_all(step->planner, now);
    for (guint i = 0; !recut && i < races->len && has_idle_node(step->planner); i++)
        copy_if_worthwhile(&g_array_index(races, Race, i), left, now);
    step->reviewed = step->planner->changes;
    step->next_review = races->len ? now + fmax(left / REVIEWS, NOTICEABLE) : INFINITY;
}

void copy_onto_idle_nodes(NsPlanner *planner, double now)
{
    /* After the head's absence, what looks overdue may only be waiting to be reported. */
    if (!g_sequence_is_empty(planner->ready) || planner->expecting_until > 0)
        return;
    for (guint left = MIN(planner->ending.length, STEPS_LOOKED_AT);
         left && planner->ending.length && (has_idle_node(planner) || dispatch_has_parked(planner)); left--) {
        g_queue_push_tail_link(&planner->ending, g_queue_pop_head_link(&planner->ending));
        Step *step = planner->ending.tail->data;
        uint32_t ignored = isinf(step->next_review) ? 0 : step->attempts.length / ATTEMPTS_A_CHANGE;
        if (now >= step->next_review || planner->changes - step->reviewed > ignored) {
            dispatch_wake_parked(planner);
            review(step, now);
        }
        planner->next_review = fmin(planner->next_review, step->next_review);
    }
}

/* The youngest, unless another is on schedule to end later: one that is overdue may be nearly done. NULL if
 * they are not all running. */
static Attempt *least_promising(Attempt *any, double now)
{
    Attempt *least = any;
    Attempt *twin = any;
    do {
        if (twin->whereabouts != AT_NODE || twin->doomed)
            return NULL;
        least = twin->facts.id > least->facts.id ? twin : least;
    } while ((twin = twin->twin) != any);
    do {
        Prospect prospect = prospect_of(twin, now);
        if (prospect.on_schedule && prospect.rest > prospect_of(least, now).rest)
            least = twin;
    } while ((twin = twin->twin) != any);
    return least;
}

bool copy_give_way(NsPlanner *planner, double now)
{
    /* Work that an idle node has declined does not lack a slot. */
    if (g_sequence_is_empty(planner->ready)
            ? g_sequence_is_empty(planner->contested) && g_sequence_is_empty(planner->claims)
            : dispatch_has_parked(planner))
        return false;
    for (guint left = MIN(planner->twins.length, STEPS_LOOKED_AT); left; left--) {
        Attempt *least = least_promising(planner->twins.tail->data, now);
        if (least && is_needed(planner, least->node)) {
            attempt_drop(least, now);
            return true;
        }
        g_queue_push_head_link(&planner->twins, g_queue_pop_tail_link(&planner->twins));
    }
    return false;
}
