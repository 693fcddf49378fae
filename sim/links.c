#include "sim/links.h"

#include <math.h>

#define NO_LIMIT 1e15 /* bytes a second; finite, so that it can be multiplied by no time */
#define ROUNDING 1e-9 /* a link this near to the level stays of the kind that it is */

void sim_trunk_init(SimTrunk *trunk, SimClock *clock, double capacity)
{
    *trunk = (SimTrunk){ clock, capacity > 0 ? capacity : INFINITY };
}

void sim_link_init(SimLink *link, SimTrunk *trunk, double capacity)
{
    *link = (SimLink){ trunk, capacity > 0 ? fmin(capacity, NO_LIMIT) : NO_LIMIT, .in_kind.owner = link,
                       .in_ends.owner = link };
}

void sim_trunk_clear(SimTrunk *trunk)
{
    sim_heap_clear(&trunk->narrow);
    sim_heap_clear(&trunk->wide);
    sim_heap_clear(&trunk->ends);
}

static double own_share(const SimLink *link)
{
    return link->capacity / link->transfers.length;
}

static void end_first(void *data)
{
    SimTransfer *transfer = g_queue_peek_head(&((SimLink *)data)->transfers);
    sim_transfer_stop(transfer);
    transfer->call(transfer->data);
}

/* Brings the link up to date and takes it out of the trunk's books, so that it can be changed. */
static void detach(SimLink *link)
{
    SimTrunk *trunk = link->trunk;
    double now = trunk->clock->now;
    trunk->served = trunk->sharers ? trunk->served + trunk->level * (now - trunk->updated) : 0;
    trunk->updated = now;
    if (!link->transfers.length) {
        link->served = 0;
    } else if (link->wide) {
        link->served += trunk->served - link->mark;
        trunk->sharers -= link->transfers.length;
        sim_heap_remove(&trunk->wide, &link->in_kind);
        sim_heap_remove(&trunk->ends, &link->in_ends);
    } else {
        link->served += own_share(link) * (now - link->mark);
        sim_heap_remove(&trunk->narrow, &link->in_kind);
        trunk->taken = trunk->narrow.count ? trunk->taken - link->capacity : 0;
        sim_timer_stop(trunk->clock, &link->timer);
    }
}

static void attach(SimLink *link, bool wide)
{
    SimTrunk *trunk = link->trunk;
    const SimTransfer *first = g_queue_peek_head(&link->transfers);
    if (!first)
        return;
    double left = first->ends - link->served;
    link->wide = wide;
    link->mark = wide ? trunk->served : trunk->clock->now;
    if (wide) {
        trunk->sharers += link->transfers.length;
        sim_heap_put(&trunk->wide, &link->in_kind, own_share(link));
        sim_heap_put(&trunk->ends, &link->in_ends, link->mark + left);
    } else {
        trunk->taken += link->capacity;
        sim_heap_put(&trunk->narrow, &link->in_kind, -own_share(link));
        sim_timer_set(trunk->clock, &link->timer, link->mark + left / own_share(link), end_first, link);
    }
}

/* Sets the level, and returns a link that is on the wrong side of it; or NULL. */
static SimLink *find_misplaced(SimTrunk *trunk)
{
    double spare = trunk->capacity - trunk->taken;
    trunk->level = trunk->sharers ? spare / (double)trunk->sharers : copysign(INFINITY, spare);
    const SimEntry *narrow = sim_heap_first(&trunk->narrow);
    const SimEntry *wide = sim_heap_first(&trunk->wide);
    if (narrow && -narrow->key > trunk->level)
        return narrow->owner;
    return wide && wide->key * (1 + ROUNDING) < trunk->level ? wide->owner : NULL;
}

/* Each move raises the level, so this ends. */
static void share_out(SimLink *changed)
{
    SimTrunk *trunk = changed->trunk;
    attach(changed, isfinite(trunk->capacity));
    for (SimLink *link; (link = find_misplaced(trunk));) {
        trunk->level = 0; /* no time passes, and it may be infinite */
        detach(link);
        attach(link, !link->wide);
    }
    const SimEntry *first = sim_heap_first(&trunk->ends);
    if (first)
        sim_timer_set(trunk->clock, &trunk->timer,
                      trunk->updated + (first->key - trunk->served) / trunk->level, end_first, first->owner);
    else
        sim_timer_stop(trunk->clock, &trunk->timer);
}

void sim_transfer_start(SimTransfer *transfer, SimLink *link, double bytes, SimCall *call, void *data)
{
    detach(link);
    *transfer = (SimTransfer){ link, link->served + bytes, call, data, .in_link.data = transfer };
    GList *before = link->transfers.tail;
    while (before && ((SimTransfer *)before->data)->ends > transfer->ends)
        before = before->prev;
    g_queue_insert_after_link(&link->transfers, before, &transfer->in_link);
    share_out(link);
}

void sim_transfer_stop(SimTransfer *transfer)
{
    SimLink *link = g_steal_pointer(&transfer->link);
    if (!link)
        return;
    detach(link);
    g_queue_unlink(&link->transfers, &transfer->in_link);
    share_out(link);
}
