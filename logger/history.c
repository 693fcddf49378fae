#include "logger/history.h"

#include "common/sort.h"

#include <math.h>

static void free_timeline(void *data)
{
    NsTimeline *timeline = data;
    g_array_unref(timeline->events);
    g_clear_pointer(&timeline->former_sizes, g_array_unref);
    g_free(timeline->name);
    g_free(timeline);
}

NsHistory *ns_history_new(void)
{
    NsHistory *history = g_new(NsHistory, 1);
    *history =
        (NsHistory){ g_ptr_array_new_with_free_func(free_timeline), g_hash_table_new(g_str_hash, g_str_equal),
                     0, g_ptr_array_new_with_free_func(g_free) };
    return history;
}

void ns_history_free(NsHistory *history)
{
    g_hash_table_unref(history->by_name);
    g_ptr_array_unref(history->timelines);
    g_ptr_array_unref(history->notes);
    g_free(history);
}

NsTimeline *ns_history_timeline(NsHistory *history, const char *name)
{
    NsTimeline *timeline = g_hash_table_lookup(history->by_name, name);
    if (!timeline) {
        timeline = g_new(NsTimeline, 1);
        *timeline =
            (NsTimeline){ .name = g_strdup(name), .events = g_array_new(FALSE, FALSE, sizeof(NsEvent)) };
        g_ptr_array_add(history->timelines, timeline);
        g_hash_table_insert(history->by_name, timeline->name, timeline);
    }
    return timeline;
}

void ns_timeline_add_size(NsTimeline *timeline, NsFormerSize size)
{
    if (!timeline->former_sizes)
        timeline->former_sizes = g_array_new(FALSE, FALSE, sizeof size);
    g_array_append_val(timeline->former_sizes, size);
}

NsFormerSize ns_timeline_size_after(const NsTimeline *timeline, double time)
{
    for (guint i = 0; timeline->former_sizes && i < timeline->former_sizes->len; i++)
        if (g_array_index(timeline->former_sizes, NsFormerSize, i).until > time)
            return g_array_index(timeline->former_sizes, NsFormerSize, i);
    return (NsFormerSize){ INFINITY, MAX(timeline->cpus, 1) };
}

void ns_history_note(NsHistory *history, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(history->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static guint count_until(const NsTimeline *timeline, double until)
{
    guint count = timeline->events->len;
    while (count && g_array_index(timeline->events, NsEvent, count - 1).time > until)
        count--;
    return count;
}

NsSpells ns_spells_of(const NsTimeline *timeline, double until)
{
    const NsEvent *first = (const NsEvent *)timeline->events->data;
    return (NsSpells){ first, first ? first + count_until(timeline, until) : NULL, until, NS_SPELL_UNKNOWN };
}

bool ns_spells_next(NsSpells *spells, NsSpell *spell)
{
    if (spells->next == spells->end)
        return false;
    NsEvent first = *spells->next;
    NsSpellKind kind = ns_cause_kind(first.cause);
    while (++spells->next < spells->end && ns_cause_kind(spells->next->cause) == kind) {
    }
    bool open = spells->next == spells->end;
    *spell = (NsSpell){ first.time,     open ? spells->until : spells->next->time,
                        kind,           first.cause,
                        spells->before, open ? NS_SPELL_UNKNOWN : ns_cause_kind(spells->next->cause) };
    spells->before = kind;
    return true;
}

typedef struct {
    double time;
    guint timeline;
    NsCause cause;
} Entry;

void ns_history_replay(const NsHistory *history, NsReplay *replay, void *data)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    for (guint index = 0; index < history->timelines->len; index++) {
        const NsTimeline *timeline = g_ptr_array_index(history->timelines, index);
        const NsEvent *events = (const NsEvent *)timeline->events->data;
        guint count = count_until(timeline, history->until);
        guint first = entries->len;
        g_array_set_size(entries, first + count);
        for (guint i = 0; i < count; i++)
            g_array_index(entries, Entry, first + i) = (Entry){ events[i].time, index, events[i].cause };
    }
    ns_sort_by_number(entries);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        replay(data, entry->timeline, (NsEvent){ entry->time, entry->cause });
    }
}
