/* The output of `journalctl --list-boots`: each boot's first and last entry, the oldest first. */
#include "logger/format.h"

#include <math.h>

#define BOOT "^ *-?\\d+ +[0-9a-f]{32} "
/* The weekday is in the machine's language. Older versions put a dash between the two times. */
#define TIME "(\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d [A-Za-z]*[+-]?\\d*)"

typedef struct {
    NsLog *log;
    GRegex *times;
    NsBoots boots;
    double end; /* of the boot before */
} Reading;

static bool take_line(void *data, char *line, GError **error)
{
    Reading *reading = data;
    NsLog *log = reading->log;
    if (g_str_has_prefix(line, "IDX "))
        return true;
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(reading->times, line, 0, &match))
        return ns_log_fail(log, error, "this is not a boot as `journalctl --list-boots` prints it");
    g_autofree char *first = g_match_info_fetch(match, 1);
    g_autofree char *last = g_match_info_fetch(match, 2);
    double start;
    double end;
    if (!ns_log_time(log, first, &start, error) || !ns_log_time(log, last, &end, error))
        return false;
    /* The journal then puts even the boots in the wrong order, so there is nothing to mend it by. */
    if (end < start || start < reading->end)
        return ns_log_fail(log, error,
                           "the boot %s, so the clock was set back or the list is out of order; remove such "
                           "lines, or use wtmp",
                           end < start ? "ends before it starts" : "starts before the one above it ends");
    if (isfinite(reading->end))
        ns_boots_end(&reading->boots, reading->end, NS_CAUSE_LOST);
    ns_boots_boot(&reading->boots, start);
    ns_boots_alive(&reading->boots, end);
    reading->end = end;
    return true;
}

static bool read_log(NsLog *log, GError **error)
{
    g_autoptr(GRegex) times = g_regex_new(BOOT "\\D*" TIME "\\D+" TIME "$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(NsEvent));
    Reading reading = { log, times, { events }, -INFINITY };
    if (!ns_format_each_line(log, take_line, &reading, error))
        return false;
    ns_boots_finish(&reading.boots);
    ns_log_count(log, events->len / 2,
                 "Boots whose end counts as a failure, since this list cannot tell a crash from a shutdown "
                 "(wtmp can)");
    return ns_log_machine(log, &reading.boots, error);
}

static bool recognise(const NsLog *log)
{
    return ns_format_starts_with(log, BOOT);
}

const NsFormat ns_format_journalctl = { "journalctl", recognise, read_log, .local_time = true };
