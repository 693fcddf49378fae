#include "tests/unit/pools.h"

#include "tests/unit/test.h"

NsHistory *pools_history(double until)
{
    NsHistory *history = ns_history_new();
    history->until = until;
    return history;
}

void pools_event(NsTimeline *timeline, double time, NsCause cause)
{
    NsEvent event = { time, cause };
    g_array_append_val(timeline->events, event);
}

NsTimeline *pools_node(NsHistory *history)
{
    g_autofree char *name = g_strdup_printf("n%u", history->timelines->len);
    NsTimeline *timeline = ns_history_timeline(history, name);
    pools_event(timeline, 0, NS_CAUSE_NONE);
    return timeline;
}

void pools_fill(NsHistory *history, unsigned count, Habit habit)
{
    while (count--) {
        NsTimeline *timeline = pools_node(history);
        double time = 0;
        for (bool up = true; time <= history->until; up = !up) {
            double exponential = -log1p(-g_rand_double(test_random()));
            time += (up ? habit.up : habit.down) *
                    (habit.shape > 0 ? pow(exponential, 1 / habit.shape) : exponential);
            if (habit.probe > 0)
                time = ceil(time / habit.probe) * habit.probe;
            pools_event(timeline, time, up ? NS_CAUSE_LOST : NS_CAUSE_NONE);
        }
    }
}

void pools_cut(NsHistory *history, guint node, double start, double end)
{
    GArray *events = ((NsTimeline *)g_ptr_array_index(history->timelines, node))->events;
    guint at = 0;
    while (at < events->len && g_array_index(events, NsEvent, at).time < start)
        at++;
    while (at < events->len && g_array_index(events, NsEvent, at).time <= end)
        g_array_remove_index(events, at);
    g_array_insert_vals(events, at, (NsEvent[]){ { start, NS_CAUSE_LOST }, { end, NS_CAUSE_NONE } }, 2);
}
