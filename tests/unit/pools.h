/* Made-up timelines, for the tests of the statistics. Times are seconds. */
#pragma once

#include "logger/history.h"

/* Spells are Weibull with this shape, or exponential for 0. */
typedef struct {
    double up, down; /* their scales */
    double shape;
    double probe; /* if not 0, events are seen only at its multiples */
} Habit;

/* Empty, and observed until then. */
NsHistory *pools_history(double until);

/* Adds a node that is up at 0, named "n" and its index. */
NsTimeline *pools_node(NsHistory *history);
void pools_event(NsTimeline *timeline, double time, NsCause cause);

/* Adds nodes that fail at random, each by itself. */
void pools_fill(NsHistory *history, unsigned count, Habit habit);

/* Takes a node down for this time, whatever else it did then. */
void pools_cut(NsHistory *history, guint node, double start, double end);
