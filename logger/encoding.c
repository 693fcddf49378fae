#include "logger/encoding.h"

#include "common/codec.h"

#include <math.h>

#define LATEST_TIME 1e12 /* seconds, either side of 0 */

typedef struct {
    const char *name, *site;
    uint32_t cpus;
    NsBytes events, former_sizes; /* numbers, in pairs that start with a time */
} Timeline;

#define F(member) NS_FIELD(Timeline, member)
static const NsField *const fields = NS_FIELDS(F(name), F(site), F(cpus), F(events), F(former_sizes));

static void put_time(GByteArray *out, double time)
{
    uint64_t bits;
    memcpy(&bits, &time, sizeof bits);
    ns_numbers_add(out, bits);
}

static double time_at(NsBytes numbers, size_t index)
{
    uint64_t bits = ns_numbers_at(numbers, index);
    double time;
    memcpy(&time, &bits, sizeof time);
    return time;
}

void ns_events_put(GByteArray *out, const GArray *events)
{
    for (guint i = 0; i < events->len; i++) {
        put_time(out, g_array_index(events, NsEvent, i).time);
        ns_numbers_add(out, g_array_index(events, NsEvent, i).cause);
    }
}

bool ns_events_take(NsBytes bytes, double shift, GArray *events)
{
    double previous = -LATEST_TIME;
    for (size_t i = 0; i + 1 < ns_numbers_count(bytes); i += 2) {
        double time = time_at(bytes, i);
        if (!(time >= previous && time <= LATEST_TIME) || ns_numbers_at(bytes, i + 1) >= NS_CAUSES)
            return false;
        g_array_append_vals(events, &(NsEvent){ time + shift, (NsCause)ns_numbers_at(bytes, i + 1) }, 1);
        previous = time;
    }
    return true;
}

static void put_sizes(GByteArray *out, const GArray *sizes)
{
    for (guint i = 0; sizes && i < sizes->len; i++) {
        put_time(out, g_array_index(sizes, NsFormerSize, i).until);
        ns_numbers_add(out, g_array_index(sizes, NsFormerSize, i).cpus);
    }
}

/* The end of observation, and then each timeline as a length and a record. */
GBytes *ns_history_encode(const NsHistory *history)
{
    GByteArray *out = g_byte_array_new();
    g_autoptr(GByteArray) events = g_byte_array_new();
    g_autoptr(GByteArray) sizes = g_byte_array_new();
    g_autoptr(GByteArray) record = g_byte_array_new();
    put_time(out, history->until);
    for (guint i = 0; i < history->timelines->len; i++) {
        const NsTimeline *timeline = g_ptr_array_index(history->timelines, i);
        ns_events_put(g_byte_array_set_size(events, 0), timeline->events);
        put_sizes(g_byte_array_set_size(sizes, 0), timeline->former_sizes);
        ns_encode(g_byte_array_set_size(record, 0), fields,
                  &(Timeline){ timeline->name, timeline->site, timeline->cpus, ns_bytes_of_array(events),
                               ns_bytes_of_array(sizes) });
        ns_numbers_add(out, record->len);
        g_byte_array_append(out, record->data, record->len);
    }
    return g_byte_array_free_to_bytes(out);
}

static NsBytes after(NsBytes bytes, size_t size)
{
    return (NsBytes){ bytes.data + size, bytes.size - size };
}

static bool take_timeline(NsHistory *history, NsBytes bytes)
{
    Timeline record;
    if (!ns_decode(bytes, fields, &record) || !*record.name ||
        g_hash_table_contains(history->by_name, record.name))
        return false;
    NsTimeline *timeline = ns_history_timeline(history, record.name);
    timeline->site = *record.site ? g_intern_string(record.site) : NULL;
    timeline->cpus = record.cpus;
    NsBytes sizes = record.former_sizes;
    for (size_t i = 0; i + 1 < ns_numbers_count(sizes); i += 2)
        ns_timeline_add_size(timeline,
                             (NsFormerSize){ time_at(sizes, i), (uint32_t)ns_numbers_at(sizes, i + 1) });
    return ns_events_take(record.events, 0, timeline->events);
}

NsHistory *ns_history_decode(NsBytes bytes)
{
    g_autoptr(NsHistory) history = ns_history_new();
    if (!ns_numbers_count(bytes) || !isfinite(history->until = time_at(bytes, 0)))
        return NULL;
    for (bytes = after(bytes, sizeof(uint64_t)); ns_numbers_count(bytes);) {
        uint64_t size = ns_numbers_at(bytes, 0);
        bytes = after(bytes, sizeof size);
        if (size > bytes.size || !take_timeline(history, (NsBytes){ bytes.data, size }))
            return NULL;
        bytes = after(bytes, size);
    }
    return bytes.size ? NULL : g_steal_pointer(&history);
}
