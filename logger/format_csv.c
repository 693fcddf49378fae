/* CSV of events or of spells. The header is the row, under whichever separator, that names the most. */
#include "common/csv.h"
#include "common/text.h"
#include "logger/entries.h"
#include "logger/format.h"
#include "logger/states.h"

typedef struct {
    NsLog *log;
    GPtrArray *header, *candidate;
    unsigned score;
    size_t line; /* of the header; 0 if there is none */
    char separator;
    char bare_separator; /* under which the first row is node,time,state without a header */
    NsEntries *entries;
    GError *error;
} Reading;

static bool consider_header(NsCsv *rows)
{
    Reading *reading = rows->owner;
    const NsImportOptions *options = reading->log->options;
    if (rows->row_line == 1 && rows->filled == 3 && g_ascii_isdigit(*ns_csv_cell(rows, 1)) &&
        ns_state_named(options, ns_csv_cell(rows, 2)).cause != NS_CAUSES)
        reading->bare_separator = rows->separator;
    ns_csv_copy(rows, reading->candidate);
    unsigned score = rows->filled > 1 ? ns_columns_score(options, reading->candidate) : 0;
    bool wider =
        rows->filled > reading->header->len && (reading->header->len < 2 || rows->row_line == reading->line);
    if (score > reading->score || (score == reading->score && wider)) {
        ns_csv_copy(rows, reading->header);
        reading->score = score;
        reading->line = rows->row_line;
        reading->separator = rows->separator;
    }
    return true;
}

static void find_header(Reading *reading)
{
    for (const char *separator = NS_SEPARATORS; *separator; separator++)
        ns_csv_scan(&(NsCsv){ consider_header, reading, *separator }, ns_log_text(reading->log),
                    NS_HEADER_WITHIN);
    if (!reading->bare_separator || reading->score > 1)
        return;
    g_ptr_array_set_size(reading->header, 0);
    NS_FOR_EACH_TEXT (name, ((NsTexts){ "node\0time\0state", sizeof "node\0time\0state" }))
        g_ptr_array_add(reading->header, g_strdup(name));
    reading->line = 0;
    reading->separator = reading->bare_separator;
    ns_history_note(reading->log->history,
                    "There is no header, so the columns are taken as node, time and state.");
}

static const char *cell(const void *row, size_t index)
{
    return ns_csv_cell(row, index);
}

static bool take_row(NsCsv *rows)
{
    Reading *reading = rows->owner;
    bool comment = rows->filled == 1 && ns_line_is_remark(ns_csv_cell(rows, 0));
    if (rows->row_line <= reading->line || comment || ns_csv_repeats_header(rows, reading->header))
        return true;
    reading->log->line = rows->row_line;
    return ns_csv_check(rows, reading->log->path, reading->header, MAX(reading->line, 1), &reading->error) &&
           ns_entries_take(reading->entries, rows, &reading->error);
}

static bool read_log(NsLog *log, GError **error)
{
    g_autoptr(GPtrArray) header = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) candidate = g_ptr_array_new_with_free_func(g_free);
    Reading reading = { log, header, candidate };
    find_header(&reading);
    if (header->len < 2)
        return ns_log_fail(
            log, error, "%s",
            header->len
                ? "this is neither a table such as node,time,state nor another format that --from names"
                : "it is empty");
    ns_log_count(log, reading.line ? reading.line - 1 : 0, "Lines above the header, which are left out");
    log->line = reading.line;
    g_autoptr(NsEntries) entries = reading.entries = ns_entries_new(log, cell);
    if (!ns_entries_set_header(entries, header, error))
        return false;
    NsCsv rows = { take_row, &reading, reading.separator };
    bool closed = ns_csv_scan(&rows, ns_log_text(log), SIZE_MAX);
    if (!closed) {
        g_clear_error(&reading.error);
        return ns_fail_open_quote(log->path, rows.row_line, error);
    }
    if (reading.error) {
        g_propagate_error(error, reading.error);
        return false;
    }
    return ns_entries_finish(entries, error);
}

static bool recognise(const NsLog *log)
{
    return true;
}

const NsFormat ns_format_csv = { "csv", recognise, read_log };
