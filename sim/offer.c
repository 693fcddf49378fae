#include "sim/offer.h"

#include "sim/heap.h"
#include "sim/work.h"

#include <math.h>

#define MOST_SPELLS 1000 /* of a node, in the search for one that is long enough */

typedef struct {
    SimLife life;
    double rate; /* jobs a second */
    SimEntry change;
} Supplier;

typedef struct {
    double time;
    double offered, rate; /* jobs before it, and jobs a second after it */
} Point;

struct SimOffer {
    SimDemand demand;
    Supplier *suppliers;
    SimHeap changes;
    GArray *curve; /* Points, as far as they have been needed */
    double peak;   /* rate */
};

/* Returns the change in its rate. */
static double update(SimOffer *offer, Supplier *supplier, double time)
{
    SimLife *life = &supplier->life;
    const NsSimNode *node = life->node;
    while (life->next.time - life->start <= time)
        sim_life_advance(life);
    bool slowed = node->slowdown > 0 && time >= node->slows_at;
    double computing = offer->demand.work * (slowed ? node->slowdown : 1) / (node->speed * node->slots);
    double moving = node->bandwidth > 0 ? offer->demand.bytes / node->bandwidth : 0;
    double before = supplier->rate;
    supplier->rate = sim_life_is_up(life) ? 1 / fmax(computing, moving) : 0;
    double slows = node->slowdown > 0 && !slowed ? node->slows_at : INFINITY;
    sim_heap_put(&offer->changes, &supplier->change, fmin(life->next.time - life->start, slows));
    return supplier->rate - before;
}

SimOffer *sim_offer_new(const NsSimScenario *scenario, SimDemand demand)
{
    SimOffer *offer = g_new(SimOffer, 1);
    *offer = (SimOffer){ demand, g_new(Supplier, scenario->node_count),
                         .curve = g_array_new(FALSE, FALSE, sizeof(Point)) };
    for (uint32_t i = 0; i < scenario->node_count; i++) {
        Supplier *supplier = &offer->suppliers[i];
        *supplier = (Supplier){ sim_life_at_start(scenario, i, NULL), .change.owner = supplier };
        offer->peak += update(offer, supplier, 0);
    }
    g_array_append_vals(offer->curve, &(Point){ .rate = offer->peak }, 1);
    return offer;
}

void sim_offer_free(SimOffer *offer)
{
    sim_heap_clear(&offer->changes);
    g_array_unref(offer->curve);
    g_free(offer->suppliers);
    g_free(offer);
}

static Point point_at(const SimOffer *offer, guint index)
{
    return g_array_index(offer->curve, Point, index);
}

/* Whether there is a point after this one: false if nothing changes any more. */
static bool extend(SimOffer *offer, guint index)
{
    const SimEntry *change = sim_heap_first(&offer->changes);
    if (index + 1 == offer->curve->len && isfinite(change->key)) {
        Point point = point_at(offer, index);
        point.offered += point.rate * (change->key - point.time);
        point.time = change->key;
        point.rate += update(offer, change->owner, point.time);
        offer->peak = fmax(offer->peak, point.rate);
        point.rate =
            point.rate < offer->peak * 1e-12 ? 0 : point.rate; /* what rounding leaves when all are down */
        g_array_append_val(offer->curve, point);
    }
    return index + 1 < offer->curve->len;
}

double sim_offer_when(SimOffer *offer, double from, double part)
{
    guint index = 0;
    while (extend(offer, index) && point_at(offer, index + 1).time <= from)
        index++;
    Point point = point_at(offer, index);
    double wanted = point.offered + point.rate * (from - point.time) + part;
    while (extend(offer, index) && point_at(offer, index + 1).offered < wanted)
        point = point_at(offer, ++index);
    return part > 0 ? point.time + (wanted - point.offered) / point.rate : from;
}

double sim_offer_earliest_end(SimLife life, double from, double seconds, double best)
{
    double began = from;
    for (int spells = 0; began < best && (spells < MOST_SPELLS || life.node->up.scale == 0); spells++) {
        double ends = began + sim_work_time(life.node, began, seconds);
        double changes = life.next.time - life.start;
        bool up = sim_life_is_up(&life);
        if (up && ends <= changes)
            return fmin(ends, best);
        if (isinf(changes))
            return best;
        sim_life_advance(&life);
        began = up && sim_life_is_up(&life) ? began : fmax(changes, from);
    }
    return fmin(began, best);
}
