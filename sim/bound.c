/* What no policy can beat, even one that knows the future. */
#include "sim/heap.h"
#include "sim/life.h"
#include "sim/work.h"

#include <math.h>

#define MOST_SPELLS 1000 /* of a node, in the search for one that is long enough */

/* What limits a node; a limit of 0 is left out. */
typedef struct {
    double work, bytes; /* of the whole job; the bytes of its busier direction */
} Demand;

typedef struct {
    SimLife life;
    double rate; /* jobs a second */
    SimEntry change;
} Supplier;

/* Returns the change in its rate. */
static double update(Supplier *supplier, SimHeap *changes, Demand demand, double time)
{
    SimLife *life = &supplier->life;
    const NsSimNode *node = life->node;
    while (life->next.time - life->start <= time)
        sim_life_advance(life);
    bool slowed = node->slowdown > 0 && time >= node->slows_at;
    double computing = demand.work * (slowed ? node->slowdown : 1) / (node->speed * node->slots);
    double moving = node->bandwidth > 0 ? demand.bytes / node->bandwidth : 0;
    double before = supplier->rate;
    supplier->rate = sim_life_is_up(life) ? 1 / fmax(computing, moving) : 0;
    double slows = node->slowdown > 0 && !slowed ? node->slows_at : INFINITY;
    sim_heap_put(changes, &supplier->change, fmin(life->next.time - life->start, slows));
    return supplier->rate - before;
}

/* When the nodes that are up have offered as much as the job demands. */
static double time_to_supply(const NsSimScenario *scenario, Demand demand)
{
    g_autofree Supplier *suppliers = g_new(Supplier, scenario->node_count);
    SimHeap changes = { 0 };
    double rate = 0;
    for (uint32_t i = 0; i < scenario->node_count; i++) {
        suppliers[i] = (Supplier){ sim_life_at_start(scenario, i, NULL), .change.owner = &suppliers[i] };
        rate += update(&suppliers[i], &changes, demand, 0);
    }
    double time = 0;
    double left = 1;
    double peak = rate;
    for (SimEntry *next; (next = sim_heap_first(&changes)) && rate * (next->key - time) < left;) {
        left -= rate * (next->key - time);
        time = next->key;
        rate += update(next->owner, &changes, demand, time);
        peak = fmax(peak, rate);
        rate = rate < peak * 1e-12 ? 0 : rate; /* what rounding leaves when all are down */
    }
    sim_heap_clear(&changes);
    return time + left / rate;
}

/* The earliest end of this much work within one up spell of the node, or `best` if that is earlier. */
static double earliest_end(SimLife life, double work, double best)
{
    double began = 0;
    for (int spells = 0; began < best && (spells < MOST_SPELLS || life.node->up.scale == 0); spells++) {
        double ends = began + sim_work_time(life.node, began, work);
        double changes = life.next.time - life.start;
        bool up = sim_life_is_up(&life);
        if (up && ends <= changes)
            return fmin(ends, best);
        if (isinf(changes))
            return best;
        sim_life_advance(&life);
        began = up && sim_life_is_up(&life) ? began : changes;
    }
    return fmin(began, best);
}

static bool all_links_are_limited(const NsSimScenario *scenario)
{
    for (uint32_t i = 0; i < scenario->node_count; i++)
        if (scenario->nodes[i].bandwidth == 0)
            return false;
    return true;
}

double ns_sim_bound(const NsSimScenario *scenario)
{
    const NsSimJob *job = &scenario->job;
    g_auto(SimWork) work = sim_work_new(job);
    double total = sim_work_of(&work, 0, job->spec.units);
    double bytes = (double)job->spec.units * (double)MAX(job->input, job->output);
    /* Where units differ, a narrow link could be given the heavy ones, so the two limits hold only apart. */
    double bound = time_to_supply(scenario, (Demand){ total, job->weights ? 0 : bytes });
    if (job->weights && bytes > 0 && all_links_are_limited(scenario))
        bound = fmax(bound, time_to_supply(scenario, (Demand){ 0, bytes }));
    if (scenario->head_bandwidth > 0)
        bound = fmax(bound, bytes / scenario->head_bandwidth);

    double longest = sim_work_longest(&work);
    double soonest = INFINITY;
    for (uint32_t i = 0; i < scenario->node_count && soonest > bound; i++)
        soonest = earliest_end(sim_life_at_start(scenario, i, NULL), longest, soonest);
    return fmax(bound, soonest);
}
