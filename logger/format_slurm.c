/* The output of Slurm's `sacctmgr -P show event`: the spells in which a node took no jobs.
 *
 * It is not CSV. Nothing is quoted, and a reason may hold a bar or a lone quote. */
#include "logger/format.h"

#include <math.h>

#define DEFAULT_HEADER "Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User"

enum {
    NODE,
    START,
    END,
    STATE,
    NEEDED,
    REASON = NEEDED,
    CLUSTER,
    COLUMNS
};
static const char *const names[COLUMNS] = {
    "NodeName", "TimeStart", "TimeEnd", "State", "Reason", "Cluster"
};

typedef struct {
    NsLog *log;
    guint at[COLUMNS], width; /* an absent column is at `width` */
    size_t planned;
} Reading;

static bool read_header(Reading *reading, const char *line, GError **error)
{
    if (!strchr(line, '|'))
        return ns_log_fail(reading->log, error, "sacctmgr cuts values short unless it is given -P");
    g_auto(GStrv) header = g_strsplit(line, "|", -1);
    reading->width = g_strv_length(header);
    for (size_t column = 0; column < COLUMNS; column++) {
        guint *at = &reading->at[column];
        *at = 0;
        while (header[*at] && g_ascii_strcasecmp(header[*at], names[column]) != 0)
            ++*at;
        if (!header[*at] && column < NEEDED)
            return ns_log_fail(reading->log, error, "sacctmgr's column %s is missing", names[column]);
    }
    return true;
}

/* A state ends with * if the node does not respond, $ under maintenance, and @ or ^ for a reboot. DRAIN and
 * FAIL let the node's jobs finish. A node that is set aside for the future shows as DOWN. */
static NsCause cause_of(const char *state, const char *reason)
{
    g_autofree char *why = g_ascii_strdown(reason, -1);
    bool down = g_str_has_prefix(state, "DOWN") ||
                (strchr(state, '*') && !g_str_has_prefix(state, "DR") && !g_str_has_prefix(state, "FAIL"));
    if (!down || strpbrk(state, "$@^") || g_str_has_prefix(state, "MAINT") || strstr(why, "maint") ||
        strstr(why, "state=future"))
        return NS_CAUSE_DRAINED;
    return strstr(why, "unexpectedly rebooted") ? NS_CAUSE_CRASH : NS_CAUSE_LOST;
}

/* A name that a second cluster uses too becomes CLUSTER/NAME there. */
static NsLogNode *find_node(NsLog *log, const char *cluster, const char *name, GError **error)
{
    const char *site = *cluster ? g_intern_string(cluster) : NULL;
    NsLogNode *node = ns_log_node(log, name, error);
    if (node && node->edges && node->timeline->site != site) {
        g_autofree char *full = g_strconcat(cluster, "/", name, NULL);
        node = ns_log_node(log, full, error);
    }
    if (node)
        node->timeline->site = site;
    return node;
}

static bool take_row(Reading *reading, const char *const *values, GError **error)
{
    NsLog *log = reading->log;
    if (!*values[NODE])
        return true; /* a change in the cluster's resources */
    double start;
    double end = INFINITY;
    NsCause cause = cause_of(values[STATE], values[REASON]);
    reading->planned += cause == NS_CAUSE_DRAINED;
    NsLogNode *node = find_node(log, values[CLUSTER], values[NODE], error);
    return node && ns_log_time(log, values[START], &start, error) &&
           (g_str_equal(values[END], "Unknown") || ns_log_time(log, values[END], &end, error)) &&
           ns_log_spell(log, node, start, end, cause, error);
}

static bool take_line(void *data, char *line, GError **error)
{
    Reading *reading = data;
    if (strstr(line, "NodeName") && strstr(line, "TimeStart"))
        return read_header(reading, line, error);
    g_auto(GStrv) cells = g_strsplit(line, "|", -1);
    guint count = g_strv_length(cells);
    if (count < reading->width)
        return ns_log_fail(reading->log, error, "%u values, where `sacctmgr -P show event` prints %u", count,
                           reading->width);
    const char *values[COLUMNS];
    for (size_t column = 0; column < COLUMNS; column++) {
        guint at = reading->at[column];
        values[column] =
            at == reading->width ? "" : cells[at > reading->at[REASON] ? at + count - reading->width : at];
    }
    return take_row(reading, values, error);
}

static bool read_log(NsLog *log, GError **error)
{
    Reading reading = { log };
    if (!read_header(&reading, DEFAULT_HEADER, error) ||
        !ns_format_each_line(log, take_line, &reading, error))
        return false;
    ns_log_count(log, reading.planned, "Drains, maintenance and ordered reboots, which are not failures");
    return true;
}

static bool recognise(const NsLog *log)
{
    return ns_format_starts_with(log, "(^|[| ])NodeName(\\|(.*\\|)?| +)TimeStart[| ]|"
                                      "\\A[^|\\s]+\\|[^|\\s]*\\|[\\dT:-]{19}\\|([\\dT:-]{19}|Unknown)\\|");
}

const NsFormat ns_format_slurm = { "slurm", recognise, read_log, .local_time = true };
