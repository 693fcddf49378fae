#include "logger/settle.h"

#include "common/quantity.h"
#include "common/text.h"
#include "logger/overlap.h"

#include <math.h>

#define MOST_NODES 1000000 /* that a count may declare */

typedef struct {
    NsLog *log;
    double from, until;
    bool from_given, each_from_first;
    size_t unsorted, repeats, outage_nodes;
    NsOverlaps overlaps;
} Settling;

static int compare_events(const void *left, const void *right)
{
    double a = ((const NsEvent *)left)->time;
    double b = ((const NsEvent *)right)->time;
    return (a > b) - (a < b);
}

static bool is_sorted(const GArray *events)
{
    const NsEvent *event = (const NsEvent *)events->data;
    for (guint i = 1; i < events->len; i++)
        if (event[i].time < event[i - 1].time)
            return false;
    return true;
}

/* The file's order says nothing here, so of two events at one time the one that is a change comes first. */
static void sort(GArray *events)
{
    g_array_sort(events, compare_events);
    NsEvent *event = (NsEvent *)events->data;
    for (guint i = 1; i + 1 < events->len; i++)
        if (event[i].time == event[i + 1].time && event[i].cause == event[i - 1].cause) {
            event[i].cause = event[i + 1].cause;
            event[i + 1].cause = event[i - 1].cause;
        }
}

static size_t drop_repeats(GArray *events)
{
    NsEvent *event = (NsEvent *)events->data;
    guint count = events->len;
    guint kept = 0;
    for (guint i = 0; i < count; i++)
        if (!kept || event[i].cause != event[kept - 1].cause)
            event[kept++] = event[i];
    g_array_set_size(events, kept);
    return count - kept;
}

static void clip(GArray *events, double from, double until)
{
    NsEvent *event = (NsEvent *)events->data;
    guint count = events->len;
    while (count && event[count - 1].time > until)
        count--;
    guint early = 0;
    while (early < count && event[early].time < from)
        early++;
    g_array_set_size(events, count);
    if (early) {
        event[early - 1].time = from;
        g_array_remove_range(events, 0, early - 1);
    }
}

static void settle_node(Settling *settling, NsLogNode *node)
{
    const NsLog *log = settling->log;
    GArray *events = node->timeline->events;
    bool outages = node->edges && !log->lists_up_spells;
    if (node->edges)
        ns_overlap_resolve(node->edges, outages ? NS_CAUSE_NONE : NS_CAUSE_UNOBSERVED, events,
                           &settling->overlaps);
    if (!is_sorted(events)) {
        settling->unsorted++;
        sort(events);
    }
    settling->outage_nodes += outages;
    settling->repeats += drop_repeats(events);
    const NsEvent *first = events->len ? (const NsEvent *)events->data : NULL;
    bool was_up = outages ? !settling->each_from_first
                          : settling->from_given && first && first->cause != NS_CAUSE_NONE && !node->edges;
    if (was_up && (!first || first->time > settling->from || (outages && first->time == settling->from)))
        g_array_prepend_vals(events, &(NsEvent){ settling->from, NS_CAUSE_NONE }, 1);
    if (log->closed && events->len && settling->until > log->last)
        g_array_append_vals(events, &(NsEvent){ log->last, NS_CAUSE_UNOBSERVED }, 1);
    clip(events, settling->from, settling->until);
}

static bool parse_limit(NsLog *log, const char *option, const char *text, double *time, GError **error)
{
    if (ns_clock_time(&log->clock, text, time, error))
        return true;
    g_prefix_error(error, "%s: ", option);
    return false;
}

static bool choose_window(Settling *settling, GError **error)
{
    NsLog *log = settling->log;
    const char *from = log->options->observed_from;
    const char *until = log->options->until;
    settling->each_from_first = g_strcmp0(from, "first") == 0;
    settling->from_given = from && !settling->each_from_first;
    if ((settling->from_given && !parse_limit(log, "--observed-from", from, &settling->from, error)) ||
        (until && !parse_limit(log, "--until", until, &settling->until, error)))
        return false;
    return settling->from <= settling->until ||
           ns_log_fail(log, error, "nothing is observed, since %s is before %s",
                       until ? "--until" : "its last time",
                       settling->from_given ? "--observed-from" : "its first time");
}

static bool declare(const Settling *settling, const char *name, GError **error)
{
    guint known = settling->log->nodes->len;
    NsLogNode *node = ns_log_node(settling->log, name, error);
    if (node && settling->log->nodes->len > known)
        g_array_append_vals(node->timeline->events, &(NsEvent){ settling->from, NS_CAUSE_NONE }, 1);
    return node != NULL;
}

static bool declare_each(const Settling *settling, const char *source, const char *list,
                         const char *separators, GError **error)
{
    g_auto(GStrv) names = g_strsplit_set(list, separators, -1);
    const char *path = settling->log->path;
    bool declared = true;
    settling->log->path = source;
    for (char **name = names; declared && *name; name++)
        if (*g_strstrip(*name) && **name != '#')
            declared = strchr(*name, '[')
                           ? ns_log_fail(settling->log, error,
                                         "write out ranges of names, as `scontrol show hostnames` does")
                           : declare(settling, *name, error);
    settling->log->path = path;
    return declared;
}

static bool declare_nodes(const Settling *settling, GError **error)
{
    NsLog *log = settling->log;
    const NsImportOptions *options = log->options;
    guint listed = log->nodes->len;
    if (options->nodes && !declare_each(settling, "--nodes", options->nodes, ",", error))
        return false;
    if (options->nodes_file) {
        g_autoptr(GString) text = ns_text_load(options->nodes_file, NS_MAX_LOG, "use --node-count", error);
        if (!text || !ns_text_decode(options->nodes_file, text, error) ||
            !declare_each(settling, options->nodes_file, text->str, "\r\n", error))
            return false;
    }
    uint64_t count = 0;
    if (options->node_count &&
        !ns_parse_count("--node-count", options->node_count, 1, MOST_NODES, &count, error))
        return false;
    if (count && count < log->nodes->len)
        return ns_fail(error, NS_ERROR_USAGE, "--node-count: %s is fewer than the %s nodes that are named",
                       ns_count_text(count).text, ns_count_text(log->nodes->len).text);
    for (unsigned number = 1; log->nodes->len < count; number++) {
        g_autofree char *name = g_strdup_printf("unnamed-%u", number);
        declare(settling, name, NULL);
    }
    ns_log_count(log, log->nodes->len - listed,
                 "Declared nodes that the log does not name, taken as up throughout");
    return true;
}

static size_t drop_unobserved(NsHistory *history)
{
    GPtrArray *timelines = history->timelines;
    guint count = timelines->len;
    guint kept = 0;
    for (guint i = 0; i < count; i++) {
        NsTimeline *timeline = timelines->pdata[i];
        if (timeline->events->len) {
            timelines->pdata[i] = timelines->pdata[kept];
            timelines->pdata[kept++] = timeline;
        } else {
            g_hash_table_remove(history->by_name, timeline->name);
        }
    }
    g_ptr_array_set_size(timelines, (int)kept);
    return count - kept;
}

static void note(const Settling *settling)
{
    const NsLog *log = settling->log;
    const NsImportOptions *options = log->options;
    ns_log_count(log, settling->unsorted, "Nodes whose rows were out of order, and have been sorted");
    ns_log_count(log, settling->repeats, "Rows that only repeat their node's state");
    ns_log_count(log, settling->overlaps.merged, "Outages merged with one that they overlap or touch");
    ns_log_count(log, settling->overlaps.instant, "Outages of no length, which count all the same");
    ns_log_count(log, settling->overlaps.unopened, "Ends of outages left out because they have no start");
    if (settling->outage_nodes && !options->observed_from)
        ns_history_note(log->history,
                        "Every node is taken as up from the log's first time; --observed-from changes that.");
    if (settling->outage_nodes && !options->nodes && !options->nodes_file && !options->node_count)
        ns_history_note(log->history,
                        "A list of outages omits the nodes that never failed, which makes the pool look "
                        "worse; declare them with --nodes, --nodes-file or --node-count.");
}

bool ns_settle(NsLog *log, GError **error)
{
    Settling settling = { log, log->first, log->last };
    log->line = 0;
    if (!isfinite(log->first))
        return ns_log_fail(log, error, "it holds no events");
    if (!choose_window(&settling, error))
        return false;
    ns_clock_note(&log->clock, log->history);
    for (guint i = 0; i < log->nodes->len; i++)
        settle_node(&settling, g_ptr_array_index(log->nodes, i));
    note(&settling);
    if (!declare_nodes(&settling, error))
        return false;
    ns_log_count(log, drop_unobserved(log->history),
                 "Nodes left out because they have no event in the time observed");
    log->history->until = settling.until;
    return log->history->timelines->len || ns_log_fail(log, error, "it holds no events before --until");
}
