#include "logger/boots.h"

/* A hardware clock that keeps the wrong time zone is off by no more than this. */
#define LARGEST_OFFSET (26 * 3600.0)

static void append(NsBoots *boots, double time, NsCause cause)
{
    NsEvent event = { time, cause };
    g_array_append_val(boots->events, event);
    boots->floor = boots->latest = time;
}

void ns_boots_finish(NsBoots *boots)
{
    if (!boots->running)
        return;
    double latest = boots->latest;
    boots->redated += boots->corrected || boots->start < boots->floor;
    append(boots, MAX(boots->start, boots->floor), NS_CAUSE_NONE);
    boots->latest = MAX(boots->latest, latest);
    boots->running = false;
}

void ns_boots_boot(NsBoots *boots, double time)
{
    if (boots->running) {
        boots->crashes++;
        ns_boots_end(boots, boots->latest, NS_CAUSE_CRASH);
    }
    boots->running = boots->started = true;
    boots->corrected = false;
    boots->start = boots->latest = time;
}

void ns_boots_alive(NsBoots *boots, double time)
{
    if (!boots->started)
        ns_boots_boot(boots, time); /* the log was rotated while the machine was up */
    if (!boots->running)
        return;
    bool set_back = time < boots->start && boots->start - time <= LARGEST_OFFSET;
    if (time >= boots->floor && (set_back || boots->start < boots->floor)) {
        boots->start = boots->latest = time;
        boots->corrected = true;
    }
    boots->strays += time < boots->start;
    boots->latest = MAX(boots->latest, time);
}

void ns_boots_end(NsBoots *boots, double time, NsCause cause)
{
    if (boots->started && !boots->running)
        return; /* some systems record a shutdown twice */
    if (boots->running)
        ns_boots_alive(boots, time);
    ns_boots_finish(boots);
    append(boots, MAX(time, boots->floor), cause);
    boots->started = true;
}
