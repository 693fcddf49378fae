#include "logger/entries.h"

#include "common/quote.h"
#include "logger/states.h"

#include <math.h>

#define FIRST_UNIX_DATE 1e8  /* 1973 */
#define SERIAL_OF_1990 32874 /* as spreadsheets count days */
#define SERIAL_OF_2050 54789

struct NsEntries {
    NsLog *log;
    NsCell *cell;
    NsPlace places[NS_COLUMNS];
    GString *joined;
    size_t nameless, open, odd_causes, moved;
    bool binary, events, faults;
};

NsEntries *ns_entries_new(NsLog *log, NsCell *cell)
{
    NsEntries *entries = g_new(NsEntries, 1);
    *entries = (NsEntries){ log, cell, .joined = g_string_new(NULL) };
    return entries;
}

bool ns_entries_set_header(NsEntries *entries, const GPtrArray *header, GError **error)
{
    return ns_columns_choose(entries->log, header, entries->places, error);
}

void ns_entries_free(NsEntries *entries)
{
    g_string_free(entries->joined, TRUE);
    g_free(entries);
}

/* It lasts until the next call. */
static const char *value(NsEntries *entries, const void *row, NsLogColumn column)
{
    const NsPlace *place = &entries->places[column];
    if (place->count < 2)
        return place->count ? entries->cell(row, place->at[0]) : "";
    g_string_truncate(entries->joined, 0);
    for (size_t part = 0; part < place->count; part++) {
        if (part)
            g_string_append_c(entries->joined, column == NS_COLUMN_NODE ? '/' : ' ');
        g_string_append(entries->joined, entries->cell(row, place->at[part]));
    }
    return g_strstrip(entries->joined->str);
}

static bool lacks_part_of_name(const NsEntries *entries, const void *row)
{
    const NsPlace *place = &entries->places[NS_COLUMN_NODE];
    for (size_t part = 0; place->count > 1 && part < place->count; part++)
        if (!*entries->cell(row, place->at[part]))
            return true;
    return false;
}

static bool read_state(NsEntries *entries, const void *row, NsStateWord *state, GError **error)
{
    const NsImportOptions *options = entries->log->options;
    *state = (NsStateWord){ NS_CAUSE_LOST };
    if (entries->places[NS_COLUMN_STATE].count)
        *state = ns_state_named(options, value(entries, row, NS_COLUMN_STATE));
    if (state->cause == NS_CAUSES) {
        g_autofree char *start = g_strndup(value(entries, row, NS_COLUMN_STATE), 80);
        if (!*start)
            return ns_log_fail(entries->log, error, "the row has no state");
        g_autofree char *shown = ns_quote(start);
        return ns_log_fail(entries->log, error,
                           "the state %s is neither up nor down; --up-states and --down-states add words",
                           shown);
    }
    entries->binary |= state->kind == NS_STATE_BINARY;
    const char *word = value(entries, row, NS_COLUMN_CAUSE);
    if (!*word || state->kind == NS_STATE_OPENS || state->kind == NS_STATE_CLOSES)
        return true;
    /* An outage whose cause is "unknown" was observed all the same. */
    NsCause cause = g_ascii_strcasecmp(word, "unknown") ? ns_state_named(options, word).cause : NS_CAUSE_NONE;
    if (cause == NS_CAUSES)
        entries->odd_causes += state->cause == NS_CAUSE_LOST;
    else if (state->cause == NS_CAUSE_NONE ? cause == NS_CAUSE_LINK
                                           : cause != NS_CAUSE_NONE && cause != NS_CAUSE_LOST)
        state->cause = cause;
    return true;
}

static bool read_site(NsEntries *entries, const void *row, NsTimeline *timeline, GError **error)
{
    const char *site = value(entries, row, NS_COLUMN_SITE);
    if (!*site || g_strcmp0(site, timeline->site) == 0)
        return true;
    if (!ns_is_printable(site))
        return ns_log_fail(entries->log, error, "the site holds a control character, or is not UTF-8");
    g_autofree char *normal = g_utf8_normalize(site, -1, G_NORMALIZE_NFC);
    if (!timeline->site)
        timeline->site = g_intern_string(normal);
    entries->moved += !g_str_equal(normal, timeline->site);
    return true;
}

static bool is_open(const char *end)
{
    static const char *const words[] = { "", "-", "na", "n/a", "null", "none", "unknown", "open", "ongoing" };
    for (size_t i = 0; !g_ascii_isdigit(*end) && i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(end, words[i]) == 0)
            return true;
    return false;
}

static bool take_spell(NsEntries *entries, const void *row, NsLogNode *node, NsCause cause, GError **error)
{
    NsLog *log = entries->log;
    double start;
    double end = INFINITY;
    if (!ns_log_time(log, value(entries, row, NS_COLUMN_START), &start, error))
        return false;
    bool ends = entries->places[NS_COLUMN_END].count;
    const char *text = value(entries, row, ends ? NS_COLUMN_END : NS_COLUMN_DURATION);
    if (is_open(text))
        entries->open++;
    else if (!(ends ? ns_clock_time(&log->clock, text, &end, error)
                    : ns_clock_duration(&log->clock, text, &end, error)))
        return ns_log_locate(log, error);
    return ns_log_spell(log, node, start, ends ? end : start + end, cause, error);
}

static bool take_event(NsEntries *entries, const void *row, NsLogNode *node, NsStateWord state,
                       GError **error)
{
    double time;
    if (!ns_log_time(entries->log, value(entries, row, NS_COLUMN_TIME), &time, error))
        return false;
    if (state.kind == NS_STATE_OPENS || state.kind == NS_STATE_CLOSES) {
        entries->faults = true;
        ns_log_edge(entries->log, node, (NsEdge){ time, state.cause, state.kind == NS_STATE_OPENS });
    } else {
        entries->events = true;
        ns_log_event(entries->log, node, time, state.cause);
    }
    return !(entries->faults && entries->events) ||
           ns_log_fail(entries->log, error, "fault_start and fault_end cannot be mixed with other states");
}

bool ns_entries_take(NsEntries *entries, const void *row, GError **error)
{
    if (lacks_part_of_name(entries, row)) {
        entries->nameless++;
        return true;
    }
    const char *name = entries->places[NS_COLUMN_NODE].count ? value(entries, row, NS_COLUMN_NODE)
                                                             : entries->log->options->node_name;
    NsLogNode *node = ns_log_node(entries->log, name, error);
    NsStateWord state;
    if (!node || !read_state(entries, row, &state, error) || !read_site(entries, row, node->timeline, error))
        return false;
    return entries->places[NS_COLUMN_START].count ? take_spell(entries, row, node, state.cause, error)
                                                  : take_event(entries, row, node, state, error);
}

static bool check_unit(const NsEntries *entries, GError **error)
{
    NsLog *log = entries->log;
    const NsClock *clock = &log->clock;
    if (log->options->time_unit || !isfinite(clock->most) || clock->most >= FIRST_UNIX_DATE)
        return true;
    if (clock->least >= SERIAL_OF_1990 && clock->most <= SERIAL_OF_2050) {
        const char *advice = "--time-unit d --time-origin 1899-12-30";
        if (clock->fractions && !entries->places[NS_COLUMN_TIME].plain)
            return ns_log_fail(
                log, error,
                "its times look like a spreadsheet's dates; give %s if they are, and --time-unit s if not",
                advice);
        ns_history_note(log->history,
                        "Times are taken as seconds; if they are a spreadsheet's dates, give %s.", advice);
    } else if (entries->places[NS_COLUMN_START].plain) {
        ns_history_note(log->history, "Times are taken as seconds; --time-unit changes that.");
    } else if (!entries->places[NS_COLUMN_TIME].plain) {
        return ns_log_fail(
            log, error, "its times, %g to %g, are too small for Unix dates; give --time-unit s, min, h or d",
            clock->least, clock->most);
    }
    return true;
}

bool ns_entries_finish(NsEntries *entries, GError **error)
{
    NsLog *log = entries->log;
    log->line = 0;
    if (entries->binary)
        ns_history_note(
            log->history,
            "1 and true are taken as up, 0 and false as down; --up-states and --down-states change that.");
    if (log->lists_up_spells)
        ns_history_note(log->history,
                        "Some spells are up, so a time that no row covers is taken as unobserved.");
    ns_log_count(log, entries->nameless, "Rows left out because a part of the node's name is empty");
    ns_log_count(log, entries->open, "Spells with no end, taken as still open");
    ns_log_count(log, entries->odd_causes, "Outages with a cause in the log's own words, taken as failures");
    ns_log_count(log, entries->moved, "Rows that give their node a second site, which is ignored");
    return check_unit(entries, error);
}
