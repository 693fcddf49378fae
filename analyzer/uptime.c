#include "analyzer/uptime.h"

#include <math.h>

static bool is_up(const NsUptime *uptime)
{
    return ns_cause_kind(uptime->latest.cause) == NS_SPELL_UP;
}

void ns_uptime_record(NsUptime *uptime, NsEvent event)
{
    uptime->closed = ns_uptime_total(uptime, event.time);
    uptime->failures += is_up(uptime) && ns_cause_is_failure(event.cause);
    uptime->previous = uptime->latest.time;
    uptime->latest = event;
}

void ns_uptime_amend(NsUptime *uptime, NsCause cause)
{
    uptime->failures -= uptime->failures && ns_cause_is_failure(uptime->latest.cause);
    uptime->failures += ns_cause_is_failure(cause);
    uptime->latest.cause = cause;
    if (cause == NS_CAUSE_NONE) {
        uptime->closed -= uptime->latest.time - uptime->previous;
        uptime->latest.time = uptime->previous;
    }
}

double ns_uptime_total(const NsUptime *uptime, double now)
{
    return uptime->closed + (is_up(uptime) ? fmax(now - uptime->latest.time, 0) : 0);
}

static void learn(void *data, guint timeline, NsEvent event)
{
    NsExperience *experience = data;
    ns_forecaster_record(experience->forecaster, timeline, event);
    ns_uptime_record(&g_array_index(experience->uptimes, NsUptime, timeline), event);
}

NsExperience ns_experience_of(const NsHistory *history)
{
    NsExperience experience = { ns_forecaster_new(), g_array_new(FALSE, FALSE, sizeof(NsUptime)) };
    for (guint i = 0; i < history->timelines->len; i++)
        g_array_append_vals(experience.uptimes, &NS_NO_UPTIME, 1);
    ns_history_replay(history, learn, &experience);
    return experience;
}
