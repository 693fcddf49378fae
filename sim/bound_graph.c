/* A graph's bound. Each step has a release, before which its inputs cannot exist, and a tail, which must pass
 * after it has ended. Any set of steps takes its earliest release, then the time that the pool needs for its
 * work, and then its shortest tail. Files between nodes are taken to move at once. */
#include "sim/bound.h"
#include "sim/heap.h"
#include "sim/offer.h"
#include "sim/work.h"

#include <math.h>

#define CUTS 24      /* the releases, and the tails, at which sets are tried */
#define ALIKE 0.95   /* steps whose work is within this factor are counted together */
#define SHORTEST 0.1 /* of the longest: shorter steps are not counted */
#define MOST_COUNTED 1000

typedef struct {
    double unit, work; /* that of one unit, and of all */
    double release, tail;
} Window;

typedef struct {
    const NsSimScenario *scenario;
    const NsSimGraph *graph;
    SimLife *lives; /* the fastest node first */
    Window *windows;
} Bounding;

static int descending(double a, double b)
{
    return (a < b) - (a > b);
}

static int compare_speeds(const void *left, const void *right)
{
    return descending(((const SimLife *)left)->node->speed, ((const SimLife *)right)->node->speed);
}

static int compare_work(const void *left, const void *right)
{
    return descending(((const Window *)left)->unit, ((const Window *)right)->unit);
}

static int compare_times(const void *left, const void *right)
{
    return descending(*(const double *)right, *(const double *)left);
}

static double earliest_end(const Bounding *bounding, double from, double work)
{
    const SimLife *life = bounding->lives;
    double best = INFINITY;
    for (; life < bounding->lives + bounding->scenario->node_count && from + work / life->node->speed < best;
         life++)
        best = sim_offer_earliest_end(*life, from, work / life->node->speed, best);
    return best;
}

/* The bytes of the step's inputs that only the head has at first, or of its outputs that must go there. */
static double bytes_at_head(const NsSimGraph *graph, const uint32_t *files, uint32_t count, bool results)
{
    double bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        if (results ? graph->files[files[i]].result : graph->files[files[i]].at_head)
            bytes += (double)graph->files[files[i]].size;
    return bytes;
}

/* A range may return its first outputs long before its end. */
static void find_tails(const Bounding *bounding)
{
    const NsSimGraph *graph = bounding->graph;
    g_autofree double *needed =
        g_new0(double, graph->file_count + 1); /* the time that must pass after each */
    for (uint32_t back = graph->step_count; back--;) {
        const NsGraphStep *step = &graph->steps[graph->order[back]];
        Window *window = &bounding->windows[graph->order[back]];
        *window = (Window){ step->cost, step->cost * (double)MAX(step->subtasks, 1) };
        if (step->subtasks <= 1)
            window->tail = sim_bound_of_head(bounding->scenario, 0,
                                             bytes_at_head(graph, step->outputs, step->output_count, true));
        for (uint32_t i = 0; i < step->output_count; i++)
            window->tail = fmax(window->tail, needed[step->outputs[i]]);
        for (uint32_t i = 0; i < step->input_count; i++)
            needed[step->inputs[i]] =
                fmax(needed[step->inputs[i]], window->tail + step->cost / bounding->lives->node->speed);
    }
}

/* Returns the bound that the chains of steps give. */
static double find_releases(const Bounding *bounding, SimOffer *offer)
{
    const NsSimGraph *graph = bounding->graph;
    g_autofree double *made = g_new0(double, graph->file_count + 1);
    double bound = 0;
    for (uint32_t next = 0; next < graph->step_count && isfinite(bound); next++) {
        const NsGraphStep *step = &graph->steps[graph->order[next]];
        Window *window = &bounding->windows[graph->order[next]];
        window->release = sim_bound_of_head(bounding->scenario,
                                            bytes_at_head(graph, step->inputs, step->input_count, false), 0);
        for (uint32_t i = 0; i < step->input_count; i++)
            window->release = fmax(window->release, made[step->inputs[i]]);
        double end = earliest_end(bounding, window->release, window->unit);
        if (step->subtasks > 1)
            end = fmax(end, sim_offer_when(offer, window->release, window->work));
        for (uint32_t i = 0; i < step->output_count; i++)
            made[step->outputs[i]] = end;
        bound = fmax(bound, end + window->tail);
    }
    return bound;
}

/* Of the steps with at least this release and tail. Their k longest units have at best the k fastest slots.
 */
static double bound_of_set(const Bounding *bounding, SimOffer *offer, double release, double tail)
{
    const SimLife *life = bounding->lives;
    uint32_t taken = 0; /* of that node's slots */
    double work = 0;
    double longest = 0;
    double speed = 0;
    double seconds = 0;
    for (const Window *each = bounding->windows; each < bounding->windows + bounding->graph->step_count;
         each++) {
        if (each->release < release || each->tail < tail)
            continue;
        work += each->work;
        if (life == bounding->lives + bounding->scenario->node_count)
            continue;
        longest += each->unit;
        speed += life->node->speed;
        seconds = fmax(seconds, longest / speed);
        taken = (taken + 1) % life->node->slots;
        life += !taken;
    }
    return work > 0 ? fmax(sim_offer_when(offer, release, work), release + seconds) + tail : 0;
}

typedef struct {
    const SimLife *life;
    SimEntry end; /* of its next step */
} Slot;

static void run_next(SimHeap *ends, Slot *slot, double from, double work)
{
    slot->end.owner = slot;
    sim_heap_put(ends, &slot->end,
                 sim_offer_earliest_end(*slot->life, from, work / slot->life->node->speed, INFINITY));
}

/* When the pool can have run `count` whole steps of this much work each. */
static double time_to_count(const Bounding *bounding, double from, double work, uint32_t count)
{
    g_autoptr(GPtrArray) slots = g_ptr_array_new_with_free_func(g_free);
    const SimLife *unused = bounding->lives;
    const SimLife *last = unused + bounding->scenario->node_count - 1;
    SimHeap ends = { 0 };
    double time = from;
    for (uint32_t left = count; left && isfinite(time); left--) {
        for (; unused <= last &&
               (!ends.count || from + work / unused->node->speed < sim_heap_first(&ends)->key);
             unused++)
            for (uint32_t i = 0; i < MIN(unused->node->slots, left); i++) {
                g_ptr_array_add(slots, g_memdup2(&(Slot){ unused }, sizeof(Slot)));
                run_next(&ends, slots->pdata[slots->len - 1], from, work);
            }
        time = sim_heap_first(&ends)->key;
        run_next(&ends, sim_heap_first(&ends)->owner, time, work);
    }
    sim_heap_clear(&ends);
    return time;
}

/* Steps cannot be cut. The k longest with at least this release take as long as k of the shortest of them. */
static double bound_of_longest(const Bounding *bounding, double release)
{
    const Window *end = bounding->windows + bounding->graph->step_count;
    double bound = 0;
    double tail = INFINITY;
    double longest = 0;
    double alike = 0; /* the first since the last count */
    uint32_t count = 0;
    for (const Window *each = bounding->windows, *next; each < end && count < MOST_COUNTED; each = next) {
        for (next = each + 1; next < end && next->release < release; next++)
            continue;
        if (each->release < release)
            continue;
        longest = fmax(longest, each->unit);
        if (each->unit <= SHORTEST * longest)
            break;
        alike = fmax(alike, each->unit);
        tail = fmin(tail, each->tail);
        count++;
        if (next < end && next->unit >= ALIKE * alike)
            continue;
        bound = fmax(bound, time_to_count(bounding, release, each->unit, count) + tail);
        alike = 0;
    }
    return bound;
}

/* Evenly spaced among the different releases, or tails. Returns how many. */
static uint32_t choose_cuts(const Bounding *bounding, bool tails, double cuts[CUTS])
{
    g_autofree double *times = g_new(double, bounding->graph->step_count);
    uint32_t count = 1;
    for (uint32_t i = 0; i < bounding->graph->step_count; i++)
        times[i] = tails ? bounding->windows[i].tail : bounding->windows[i].release;
    qsort(times, bounding->graph->step_count, sizeof *times, compare_times);
    for (uint32_t i = 1; i < bounding->graph->step_count; i++)
        if (times[i] > times[count - 1])
            times[count++] = times[i];
    for (uint32_t i = 0; i < MIN(count, CUTS); i++)
        cuts[i] = times[(uint64_t)i * count / MIN(count, CUTS)];
    return MIN(count, CUTS);
}

static double bound_of_sets(const Bounding *bounding, SimOffer *offer)
{
    double releases[CUTS];
    double tails[CUTS];
    uint32_t release_count = choose_cuts(bounding, false, releases);
    uint32_t tail_count = choose_cuts(bounding, true, tails);
    double bound = 0;
    qsort(bounding->windows, bounding->graph->step_count, sizeof(Window), compare_work);
    for (uint32_t i = 0; i < release_count; i++) {
        bound = fmax(bound, bound_of_longest(bounding, releases[i]));
        for (uint32_t j = 0; j < tail_count; j++)
            bound = fmax(bound, bound_of_set(bounding, offer, releases[i], tails[j]));
    }
    return bound;
}

double sim_bound_of_graph(const NsSimScenario *scenario)
{
    const NsSimGraph *graph = scenario->job.graph;
    g_autofree SimLife *lives = g_new(SimLife, scenario->node_count);
    g_autofree Window *windows = g_new0(Window, graph->step_count);
    g_autoptr(SimOffer) offer = sim_offer_new(scenario, (SimDemand){ .work = 1 });
    Bounding bounding = { scenario, graph, lives, windows };
    double sent = 0;
    double received = 0;
    for (uint32_t i = 0; i < scenario->node_count; i++)
        lives[i] = sim_life_at_start(scenario, i, NULL);
    qsort(lives, scenario->node_count, sizeof *lives, compare_speeds);
    for (uint32_t file = 0; file < graph->file_count; file++) {
        sent += bytes_at_head(graph, &file, 1, false);
        received += bytes_at_head(graph, &file, 1, true);
    }
    find_tails(&bounding);
    double chains = find_releases(&bounding, offer);
    return isinf(chains) ? chains
                         : fmax(fmax(chains, bound_of_sets(&bounding, offer)),
                                sim_bound_of_head(scenario, sent, received));
}
