#include "logger/merge.h"

#include <math.h>

/* Signs of life come a second apart, and an agent takes a moment to connect. So two accounts of one event
 * may differ by this many seconds. */
#define SAME_MOMENT 2.5

static NsEvent *last_of(const GArray *events)
{
    return &g_array_index(events, NsEvent, events->len - 1);
}

GArray *ns_merge_account(NsEvent seen, double now, const NsAccountOfNode *account, NsCause unreached)
{
    GArray *merged = g_array_new(FALSE, FALSE, sizeof(NsEvent));
    g_array_append_vals(merged, &(NsEvent){ seen.time, account->whole ? unreached : seen.cause }, 1);
    bool up = account->whole;
    for (guint i = 0; i < account->count; i++) {
        NsEvent event = account->events[i];
        bool is_up = ns_cause_kind(event.cause) == NS_SPELL_UP;
        if (!account->whole && event.time < seen.time - SAME_MOMENT)
            continue; /* a journal that was put back to an older state tells these again */
        event.time = CLAMP(event.time, last_of(merged)->time, now);
        if (is_up == up)
            continue;
        if (up && merged->len == 1 && event.time <= seen.time + SAME_MOMENT)
            last_of(merged)->cause = event.cause;
        else
            g_array_append_vals(merged, &(NsEvent){ event.time, is_up ? unreached : event.cause }, 1);
        up = is_up;
    }
    /* The start that has brought the node back is the one that the head is about to record. */
    if (up && merged->len > 1 && last_of(merged)->time >= now - SAME_MOMENT)
        g_array_set_size(merged, merged->len - 1);
    return merged;
}

GArray *ns_merge_import(const GArray *before, const GArray *log, double until, double joined)
{
    const NsEvent *old = (const NsEvent *)before->data;
    const NsEvent *new = (const NsEvent *)log->data;
    guint taken = 0;
    while (taken < log->len && new[taken].time <= until &&new[taken].time < joined)
        taken++;
    if (!taken)
        return g_array_copy((GArray *)before);
    guint earlier = 0;
    while (earlier < before->len && old[earlier].time < new[0].time)
        earlier++;
    guint later = earlier;
    while (later < before->len && old[later].time <= until)
        later++;
    GArray *merged = g_array_new(FALSE, FALSE, sizeof(NsEvent));
    g_array_append_vals(merged, old, earlier);
    g_array_append_vals(merged, new, taken);
    NsEvent end = { until, later && later < before->len ? old[later - 1].cause : NS_CAUSE_UNOBSERVED };
    bool continued =
        isfinite(joined) && later == before->len && ns_cause_kind(last_of(merged)->cause) == NS_SPELL_UP;
    if (until < joined && !continued && ns_cause_kind(end.cause) != ns_cause_kind(last_of(merged)->cause))
        g_array_append_val(merged, end);
    if (later < before->len)
        g_array_append_vals(merged, old + later, before->len - later);
    return merged;
}
