#include "common/csv.h"

#include "common/quote.h"
#include "common/text.h"

#include <csv.h>

#define COLUMNS_LISTED 30

static void on_cell(void *text, size_t length, void *data)
{
    NsCsv *rows = data;
    if (rows->count == rows->room)
        rows->starts = g_renew(size_t, rows->starts, rows->room = 2 * rows->room + 16);
    size_t start = rows->starts[rows->count++] = rows->cells->len;
    if (start + length + 1 >= rows->cells->allocated_len)
        g_string_set_size(rows->cells, start + length + 1);
    rows->cells->len = start + length + 1;
    rows->cells->str[start + length] = '\0';
    if (length) {
        memcpy(rows->cells->str + start, text, length);
        rows->filled = rows->count;
    }
}

static void on_row(int terminator, void *data)
{
    NsCsv *rows = data;
    if (rows->filled && !rows->ended)
        rows->ended = !rows->take(rows);
    rows->cells->len = rows->count = rows->filled = 0;
    rows->row_line = rows->line + 1;
    rows->row_start = rows->line_end;
}

static int is_space(unsigned char character)
{
    return character == ' ';
}

bool ns_csv_scan(NsCsv *rows, const char *text, size_t most_lines)
{
    g_autoptr(GString) cells = rows->cells = g_string_new(NULL);
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)rows->separator);
    csv_set_space_func(&parser, is_space);
    csv_set_blk_size(&parser, 1 << 16);
    rows->row_line = 1;
    rows->row_start = text;
    for (const char *next; *text && !rows->ended && rows->line < most_lines; text = next) {
        rows->line++;
        ns_line_length(text, &next);
        rows->line_end = next;
        csv_parse(&parser, text, (size_t)(next - text), on_cell, on_row, rows);
    }
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    bool closed = csv_fini(&parser, on_cell, on_row, rows) == 0;
    csv_free(&parser);
    g_clear_pointer(&rows->starts, g_free);
    return closed || rows->ended;
}

void ns_csv_copy(const NsCsv *rows, GPtrArray *header)
{
    g_ptr_array_set_size(header, 0);
    for (size_t index = 0; index < rows->filled; index++)
        g_ptr_array_add(header, g_strdup(ns_csv_cell(rows, index)));
}

bool ns_csv_repeats_header(const NsCsv *rows, const GPtrArray *header)
{
    if (rows->filled != header->len || rows->filled < 2)
        return false;
    for (size_t index = 0; index < rows->filled; index++)
        if (!g_str_equal(ns_csv_cell(rows, index), g_ptr_array_index(header, index)))
            return false;
    return true;
}

/* A stray quote is harmless within a line, but one that runs on to a later line has swallowed rows. */
static bool has_run_on(const NsCsv *rows)
{
    if (rows->line == rows->row_line)
        return false;
    struct csv_parser parser;
    size_t length = (size_t)(rows->line_end - rows->row_start);
    csv_init(&parser, CSV_STRICT);
    csv_set_delim(&parser, (unsigned char)rows->separator);
    bool strict = csv_parse(&parser, rows->row_start, length, NULL, NULL, NULL) == length;
    csv_free(&parser);
    return !strict;
}

bool ns_fail_open_quote(const char *path, size_t line, GError **error)
{
    return ns_fail_at(error, path, line, "a quote is opened and not closed at the end of its value");
}

bool ns_csv_check(const NsCsv *rows, const char *path, const GPtrArray *header, size_t header_line,
                  GError **error)
{
    if (has_run_on(rows))
        return ns_fail_open_quote(path, rows->row_line, error);
    return rows->filled <= header->len ||
           ns_fail_at(
               error, path, rows->row_line,
               "%zu values, but the header in line %zu has %u; put quotes around a value that holds '%c'",
               rows->filled, header_line, header->len, rows->separator);
}

bool ns_column_is_alike(const char *left, const char *right)
{
    g_autofree char *a = g_strstrip(g_utf8_make_valid(left, -1));
    g_autofree char *b = g_strstrip(g_utf8_make_valid(right, -1));
    g_autofree char *folded_a = g_utf8_casefold(a, -1);
    g_autofree char *folded_b = g_utf8_casefold(b, -1);
    return *a && g_utf8_collate(folded_a, folded_b) == 0;
}

static size_t count_columns(const GPtrArray *header, const char *name, bool exactly, size_t *found)
{
    size_t count = 0;
    for (size_t index = 0; index < header->len; index++) {
        const char *column = g_ptr_array_index(header, index);
        if (exactly ? g_str_equal(column, name) : ns_column_is_alike(column, name)) {
            *found = index;
            count++;
        }
    }
    return count;
}

size_t ns_column_find(const GPtrArray *header, const char *name, size_t *found)
{
    size_t count = count_columns(header, name, true, found);
    return count ? count : count_columns(header, name, false, found);
}

char *ns_column_list(const GPtrArray *header)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint index = 0; index < MIN(header->len, COLUMNS_LISTED); index++)
        ns_texts_add(names, g_ptr_array_index(header, index));
    return ns_quote_all(ns_texts_of(names));
}
