#include "logger/import.h"

#include "common/rows.h"
#include "common/text.h"
#include "logger/wtmp.h"

static bool parse_time(const char *text, double *time)
{
    char *end;
    *time = g_ascii_strtod(text, &end);
    if (*text && !*end)
        return true;
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(text, utc);
    if (date)
        *time = (double)g_date_time_to_unix(date) + g_date_time_get_microsecond(date) / 1e6;
    return date != NULL;
}

static bool take_row(NsRows *rows)
{
    NsHistory *history = rows->owner;
    const char *state = ns_rows_cell(rows, rows->filled - 1);
    NsEvent event = { 0, g_str_equal(state, "down") ? NS_CAUSE_LOST : ns_cause_named(state) };
    if (rows->row_line == 1)
        return true;
    if (event.cause == NS_CAUSES || !parse_time(ns_rows_cell(rows, 1), &event.time))
        return false;
    g_array_append_val(ns_history_timeline(history, ns_rows_cell(rows, 0))->events, event);
    history->until = MAX(history->until, event.time);
    return true;
}

NsHistory *ns_import(const char *path, const NsImportOptions *options, GError **error)
{
    g_autoptr(NsHistory) history = ns_history_new();
    g_autoptr(GString) text = ns_text_load(path, NS_MAX_LOG, "split it by node", error);
    if (!text)
        return NULL;
    NsBytes content = { (const uint8_t *)text->str, text->len };
    NsRows rows = { take_row, history, ',' };
    if (ns_wtmp_recognise(content)) {
        const char *name = options->node_name ? options->node_name : g_get_host_name();
        NsBoots boots = { ns_history_timeline(history, name)->events };
        if (!ns_wtmp_parse(path, content, &boots, error))
            return NULL;
        history->until = boots.latest;
    } else if (!ns_rows_scan(&rows, text->str, SIZE_MAX) || rows.ended) {
        ns_fail_at(error, path, rows.line, "not node,time,state");
        return NULL;
    }
    if (options->until && !parse_time(options->until, &history->until)) {
        ns_fail(error, NS_ERROR_USAGE, "--until: '%s' is not a time", options->until);
        return NULL;
    }
    return g_steal_pointer(&history);
}
