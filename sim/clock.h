/* Simulated time. Timers that are due at one moment fire in the order in which they were set. */
#pragma once

#include "sim/heap.h"

#include <stdbool.h>

typedef void SimCall(void *data);

/* Zero both to start. */
typedef struct {
    SimEntry entry;
    SimCall *call;
} SimTimer;

typedef struct {
    double now;
    SimHeap timers;
} SimClock;

/* Replaces what the timer was set to. A time that has passed means now, and an infinite one never. */
void sim_timer_set(SimClock *clock, SimTimer *timer, double when, SimCall *call, void *data);
void sim_timer_stop(SimClock *clock, SimTimer *timer);

/* When the next timer is due; infinite if none is set. */
double sim_clock_next(const SimClock *clock);

/* Moves on to the next timer and fires it. False if there is none. */
bool sim_clock_tick(SimClock *clock);
