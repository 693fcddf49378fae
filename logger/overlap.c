#include "logger/overlap.h"

static int gravity(NsCause cause)
{
    static const int of_kind[] = { [NS_SPELL_UP] = 0,
                                   [NS_SPELL_UNKNOWN] = 1,
                                   [NS_SPELL_HELD] = 2,
                                   [NS_SPELL_OFF] = 3,
                                   [NS_SPELL_FAILED] = 4 };
    return of_kind[ns_cause_kind(cause)];
}

/* At one time, the gravest opens first and closes last, so that no lesser state shows for an instant. */
static int compare_edges(const void *left, const void *right)
{
    const NsEdge *a = left;
    const NsEdge *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->opens != b->opens)
        return a->opens ? -1 : 1;
    int graver = (gravity(a->cause) - gravity(b->cause)) * NS_CAUSES + (int)a->cause - (int)b->cause;
    return a->opens ? -graver : graver;
}

/* NS_CAUSES if none is open. */
static NsCause gravest(const size_t *open)
{
    NsCause found = NS_CAUSES;
    for (NsCause cause = 0; cause < NS_CAUSES; cause++)
        if (open[cause] && (found == NS_CAUSES || gravity(cause) >= gravity(found)))
            found = cause;
    return found;
}

void ns_overlap_resolve(GArray *edges, NsCause otherwise, GArray *events, NsOverlaps *counts)
{
    size_t open[NS_CAUSES] = { 0 };
    size_t outages = 0;
    double outage_start = 0;
    NsCause state = NS_CAUSES;
    g_array_sort(edges, compare_edges);
    for (guint i = 0; i < edges->len; i++) {
        NsEdge edge = g_array_index(edges, NsEdge, i);
        if (!edge.opens && !open[edge.cause]) {
            counts->unopened++;
            continue;
        }
        open[edge.cause] = edge.opens ? open[edge.cause] + 1 : open[edge.cause] - 1;
        if (edge.cause != NS_CAUSE_NONE && !edge.opens)
            counts->instant += --outages == 0 && edge.time == outage_start;
        else if (edge.cause != NS_CAUSE_NONE && outages++)
            counts->merged++;
        else if (edge.cause != NS_CAUSE_NONE)
            outage_start = edge.time;
        NsCause now = gravest(open);
        /* A spell keeps the cause that began it. */
        if (now == state ||
            (now != NS_CAUSES && state != NS_CAUSES && gravity(now) && gravity(now) == gravity(state)))
            continue;
        state = now;
        NsEvent event = { edge.time, now == NS_CAUSES ? otherwise : now };
        g_array_append_val(events, event);
    }
}
