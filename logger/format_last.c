/* The output of `last -xF`, or with `--time-format iso`: wtmp's records, the latest first. */
#include "logger/format.h"

#include <math.h>

#define WEEKDAY "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
#define SHORT_TIME WEEKDAY " [A-Z][a-z]{2} [ \\d]?\\d \\d\\d:\\d\\d"
#define TIME "(" SHORT_TIME ":\\d\\d \\d{4}|\\d{4}-\\d\\d-\\d\\dT[\\d:]{8}[+-][\\d:]{4,5})"

typedef enum {
    BOOT,
    SHUTDOWN,
    RUN_LEVEL,
    LOGIN
} Kind;

typedef struct {
    Kind kind;
    double start, end; /* the end is NAN if the line gives no time for it */
} Record;

typedef struct {
    NsLog *log;
    GRegex *times, *footer;
    GArray *records;
} Reading;

static Kind kind_of(const char *line)
{
    if (g_str_has_prefix(line, "reboot ") && strstr(line, " system boot"))
        return BOOT;
    if (g_str_has_prefix(line, "shutdown ") && strstr(line, " system down"))
        return SHUTDOWN;
    if (!g_str_has_prefix(line, "runlevel "))
        return LOGIN;
    return strstr(line, "(to lvl 0)") || strstr(line, "(to lvl 6)") ? SHUTDOWN : RUN_LEVEL;
}

static bool take_line(void *data, char *line, GError **error)
{
    Reading *reading = data;
    if (g_regex_match(reading->footer, line, 0, NULL))
        return true;
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(reading->times, line, 0, &match))
        return ns_log_fail(reading->log, error, "%s; use the output of `LC_ALL=C last -xF`",
                           g_regex_match_simple(SHORT_TIME, line, G_REGEX_RAW, 0) ? "the time has no year"
                                                                                  : "the line has no time");
    g_autofree char *start = g_match_info_fetch(match, 1);
    g_autofree char *end = g_match_info_fetch(match, 2);
    Record record = { kind_of(line), 0, NAN };
    if (!ns_log_time(reading->log, start, &record.start, error) ||
        (end && *end && !ns_log_time(reading->log, end, &record.end, error)))
        return false;
    g_array_append_val(reading->records, record);
    return true;
}

/* A boot's line gives the next shutdown as its end, even if crashes came between; and some versions give the
 * present as the last one's. A shutdown's line gives the next boot. Both stand in for lines that are absent.
 */
static void replay(const GArray *records, NsBoots *boots, size_t *gaps)
{
    double next_shutdown = NAN;
    double next_boot = NAN;
    bool lists_shutdowns = false;
    for (guint i = 0; i < records->len; i++)
        lists_shutdowns |= g_array_index(records, Record, i).kind == SHUTDOWN;
    for (guint i = records->len; i--;) {
        Record record = g_array_index(records, Record, i);
        if (record.kind == LOGIN || record.kind == RUN_LEVEL) {
            ns_boots_alive(boots, record.start);
            if (record.kind == LOGIN && record.end > record.start)
                ns_boots_alive(boots, record.end);
            continue;
        }
        if (next_boot < record.start) {
            ns_boots_boot(boots, next_boot);
            if (record.kind == BOOT) {
                ns_boots_end(boots, next_boot, NS_CAUSE_UNOBSERVED);
                ++*gaps;
            }
        }
        if (record.kind == BOOT && !lists_shutdowns && next_shutdown <= record.start)
            ns_boots_end(boots, next_shutdown, NS_CAUSE_SHUTDOWN);
        if (record.kind == BOOT)
            ns_boots_boot(boots, record.start);
        else
            ns_boots_end(boots, record.start, NS_CAUSE_SHUTDOWN);
        next_shutdown = record.kind == BOOT ? record.end : NAN;
        next_boot = record.kind == SHUTDOWN ? record.end : NAN;
    }
    if (!isnan(next_boot))
        ns_boots_boot(boots, next_boot);
    if (!isnan(next_shutdown))
        ns_boots_alive(boots, next_shutdown);
    ns_boots_finish(boots);
}

static bool read_log(NsLog *log, GError **error)
{
    g_autoptr(GRegex) times = g_regex_new(" " TIME "(?: - " TIME ")?", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) footer =
        g_regex_new("^\\S*wtmp\\S* \\S+ (" WEEKDAY " |\\d{4}-)|^\\S+ begins ", G_REGEX_RAW, 0, NULL);
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(Record));
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(NsEvent));
    NsBoots boots = { events };
    size_t gaps = 0;
    if (!ns_format_each_line(log, take_line, &(Reading){ log, times, footer, records }, error))
        return false;
    replay(records, &boots, &gaps);
    ns_log_count(log, gaps, "Gaps after a boot that has no line of its own, taken as unobserved");
    return ns_log_machine(log, &boots, error);
}

static bool recognise(const NsLog *log)
{
    return ns_format_starts_with(
        log,
        "^(reboot +system boot|shutdown +system down|wtmp begins) |^\\S+ +(pts/|tty)\\d+ .* " SHORT_TIME);
}

const NsFormat ns_format_last = { "last", recognise, read_log, .local_time = true };
