/* The table event_trace of the Failure Trace Archive (Kondo et al. 2010): spells of type 1, up, and 0, down.
 */
#include "common/text.h"
#include "logger/format.h"

#define MOST_COLUMNS 32
#define PUNCTUATION ",;\"" /* of a table that has been through a spreadsheet */

enum {
    NODE,
    TYPE,
    START,
    END,
    NEEDED
};

/* node_name will not do: the LANL trace gives several nodes the same. */
static const char *const names[NEEDED][3] = {
    { "node_id" }, { "event_type" }, { "event_start_time" }, { "event_stop_time", "event_end_time" }
};

typedef struct {
    NsLog *log;
    size_t at[NEEDED], width;
    size_t header_line;
} Reading;

static size_t split(char *line, const char **words)
{
    size_t count = 0;
    if (strpbrk(line, PUNCTUATION))
        g_strdelimit(line, PUNCTUATION, ' ');
    while (count < MOST_COLUMNS && (words[count] = ns_format_word(&line)))
        count++;
    return count;
}

static bool read_header(Reading *reading, GError **error)
{
    const char *start = strstr(ns_log_text(reading->log), "event_id");
    g_autofree char *line = start ? g_strndup(start, strcspn(start, "\r\n")) : g_strdup("");
    for (const char *at = ns_log_text(reading->log); start && at <= start; ns_line_length(at, &at))
        reading->header_line++;
    const char *words[MOST_COLUMNS];
    reading->width = split(line, words);
    for (size_t column = 0; column < NEEDED; column++) {
        size_t *at = &reading->at[column];
        while (*at < reading->width && !g_strv_contains(names[column], words[*at]))
            ++*at;
        if (*at == reading->width)
            return ns_log_fail(reading->log, error, "it has no column %s, as an event_trace must",
                               names[column][0]);
    }
    return true;
}

static bool take_line(void *data, char *line, GError **error)
{
    Reading *reading = data;
    NsLog *log = reading->log;
    if (log->line <= reading->header_line || g_str_has_prefix(line, "event_id"))
        return true;
    const char *words[MOST_COLUMNS];
    size_t count = split(line, words);
    if (!count)
        return true;
    if (count != reading->width)
        return ns_log_fail(log, error, "%zu values, but the header has %zu", count, reading->width);
    const char *type = words[reading->at[TYPE]];
    if (!g_str_equal(type, "0") && !g_str_equal(type, "1"))
        return ns_log_fail(log, error, "the event_type is neither 0 (down) nor 1 (up)");
    double start;
    double end;
    NsLogNode *node = ns_log_node(log, words[reading->at[NODE]], error);
    return node && ns_log_time(log, words[reading->at[START]], &start, error) &&
           ns_log_time(log, words[reading->at[END]], &end, error) &&
           ns_log_spell(log, node, start, end, *type == '1' ? NS_CAUSE_NONE : NS_CAUSE_LOST, error);
}

static bool read_log(NsLog *log, GError **error)
{
    Reading reading = { log };
    log->lists_up_spells = true;
    ns_history_note(log->history,
                    "Nodes are named by node_id, and are observed only during their listed spells.");
    return read_header(&reading, error) && ns_format_each_line(log, take_line, &reading, error);
}

static bool recognise(const NsLog *log)
{
    return ns_format_starts_with(log, "^\\W*event_id\\b.*\\bevent_start_time\\b");
}

const NsFormat ns_format_fta = { "fta", recognise, read_log };
