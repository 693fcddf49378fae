/* One direction of a star: each node's link, and the head's, which they all pass. Transfers share both
 * max-min fairly.
 *
 * A transfer moves at its own link's equal share or at the trunk's level, whichever is less. Those at the
 * level advance together, so one counter serves them all, and a change costs a few heap operations. */
#pragma once

#include "sim/clock.h"

typedef struct {
    SimClock *clock;
    double capacity; /* bytes a second */
    double taken;    /* by links that are their own limit */
    size_t sharers;  /* transfers of the other links */
    double level;    /* bytes a second that each of those gets */
    double served;   /* the integral of that, up to `updated` */
    double updated;
    SimHeap narrow, wide; /* the two kinds of link, those nearest to the level first */
    SimHeap ends;         /* wide links, by the `served` at which a transfer of theirs ends */
    SimTimer timer;
} SimTrunk;

typedef struct {
    SimTrunk *trunk;
    double capacity;
    GQueue transfers; /* the first to end comes first */
    bool wide;
    double served; /* bytes for each transfer, as of `mark` */
    double mark;   /* the trunk's `served` if it is wide, and else the time */
    SimEntry in_kind, in_ends;
    SimTimer timer;
} SimLink;

/* Zero it to start. */
typedef struct {
    SimLink *link; /* NULL unless it is under way */
    double ends;   /* at this `served` of the link */
    SimCall *call;
    void *data;
    GList in_link;
} SimTransfer;

/* A capacity of 0 is no limit. Neither may be moved afterwards. */
void sim_trunk_init(SimTrunk *trunk, SimClock *clock, double capacity);
void sim_link_init(SimLink *link, SimTrunk *trunk, double capacity);
void sim_trunk_clear(SimTrunk *trunk);

void sim_transfer_start(SimTransfer *transfer, SimLink *link, double bytes, SimCall *call, void *data);

/* Does nothing unless it is under way. */
void sim_transfer_stop(SimTransfer *transfer);
