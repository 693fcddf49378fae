#include "sim/clock.h"

#include <math.h>

void sim_timer_set(SimClock *clock, SimTimer *timer, double when, SimCall *call, void *data)
{
    timer->call = call;
    timer->entry.owner = data;
    if (when == INFINITY)
        sim_timer_stop(clock, timer);
    else
        sim_heap_put(&clock->timers, &timer->entry, MAX(when, clock->now));
}

void sim_timer_stop(SimClock *clock, SimTimer *timer)
{
    sim_heap_remove(&clock->timers, &timer->entry);
}

double sim_clock_next(const SimClock *clock)
{
    const SimEntry *first = sim_heap_first(&clock->timers);
    return first ? first->key : INFINITY;
}

bool sim_clock_tick(SimClock *clock)
{
    SimTimer *timer = (SimTimer *)sim_heap_first(&clock->timers);
    if (!timer)
        return false;
    sim_timer_stop(clock, timer);
    clock->now = timer->entry.key;
    timer->call(timer->entry.owner);
    return true;
}
