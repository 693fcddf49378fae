/* Godfrey's availability traces. A line holds a node, a count, then the start and end of each up spell. */
#include "logger/format.h"

#include <math.h>

static bool take_line(void *data, char *line, GError **error)
{
    NsLog *log = data;
    NsLogNode *node = ns_log_node(log, ns_format_word(&line), error);
    if (!node)
        return false;
    if (node->timeline->events->len)
        return ns_log_fail(log, error, "the node %s has a line already", node->timeline->name);
    const char *word = ns_format_word(&line);
    guint64 spells;
    if (!word || !g_ascii_string_to_unsigned(word, 10, 0, G_MAXINT, &spells, NULL))
        return ns_log_fail(log, error, "the node is not followed by its count of up spells");
    size_t count = 0;
    for (double time, before = -INFINITY; (word = ns_format_word(&line)); before = time, count++) {
        if (!ns_log_time(log, word, &time, error))
            return false;
        if (time < before)
            return ns_log_fail(log, error, "the time %s is earlier than the one before it", word);
        if (time == before && count % 2 == 0) /* two up spells that touch are one */
            g_array_set_size(node->timeline->events, node->timeline->events->len - 1);
        else
            ns_log_event(log, node, time, count % 2 ? NS_CAUSE_LOST : NS_CAUSE_NONE);
    }
    return count == 2 * spells ||
           ns_log_fail(log, error, "%zu times, but the count of up spells calls for %zu", count,
                       (size_t)(2 * spells));
}

static bool read_log(NsLog *log, GError **error)
{
    if (!ns_format_each_line(log, take_line, log, error))
        return false;
    size_t open = 0;
    for (guint i = 0; i < log->history->timelines->len; i++) {
        GArray *events = ((NsTimeline *)log->history->timelines->pdata[i])->events;
        if (events->len && g_array_index(events, NsEvent, events->len - 1).time == log->last) {
            g_array_set_size(events, events->len - 1);
            open++;
        }
    }
    log->closed = true;
    ns_log_count(log, open, "Up spells that end with the trace, and so not with a failure");
    return true;
}

static bool recognise(const NsLog *log)
{
    return ns_format_starts_with(
        log, "\\A(\\s*#.*$)*\\s*[^\\s,;|]+[ \\t]+(0[ \\t]*$|\\d+([ \\t]+\\d[\\d.e+]*){2}(\\s|$))");
}

const NsFormat ns_format_avt = { "avt", recognise, read_log };
