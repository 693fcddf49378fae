/* Nodes that go down together. The cost is that of sorting the failures. Times are seconds. */
#pragma once

#include "logger/history.h"

/* Many more nodes failed at once than chance explains. */
typedef struct {
    double start;
    double length;    /* the median of its down spells */
    GArray *nodes;    /* guint: indexes of timelines, in the order of failing */
    guint up;         /* the nodes that were up just before */
    double core_time; /* down, in core-seconds. A node whose cores are unknown has one. */
    const char *site; /* the one that all its nodes are in, or NULL */
    bool together;    /* nearly all came back at once */
    bool observer;    /* and they were most of those up, as when the observer itself is cut off */
} NsOutage;

/* A few nodes that fail at the same moments again and again. */
typedef struct {
    GArray *nodes;
    guint times; /* the most that any two of them did */
} NsCompanions;

typedef struct {
    GArray *outages;    /* NsOutage, by time */
    GArray *companions; /* NsCompanions */
} NsShared;

/* Among the failures after `since`. If nodes fail independently and at a steady rate, each list is empty 95
 * times in 100 at least. */
NsShared ns_shared_find(const NsHistory *history, double since);
void ns_shared_clear(NsShared *shared);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NsShared, ns_shared_clear)
