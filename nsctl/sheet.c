#include "nsctl/sheet.h"

#include "common/command.h"
#include "common/quote.h"
#include "nsctl/lines.h"

#include <csv.h>

#define SEPARATORS ",;\t|"
#define HEADER_WITHIN 50 /* lines */

typedef struct Scan Scan;

/* Reads rows under one separator, and hands on those that are not empty. */
struct Scan {
    bool (*take)(Scan *scan); /* false ends the scan */
    void *owner;
    char separator;
    GString *cells; /* NsTexts */
    GArray *starts; /* size_t: of each cell */
    size_t filled;  /* cells up to the last that is not empty */
    size_t line, row_line;
    const char *row_start, *line_end; /* in the text */
    bool ended;
};

typedef struct {
    const char *path;
    GPtrArray *names;  /* the texts in braces in the command */
    GPtrArray *header; /* the best so far */
    size_t matches, width, line;
    char separator;
    GArray *used; /* size_t: the cell of each column that the command uses */
    NsSheet *sheet;
    GError *error;
} Reading;

static const char *cell(const Scan *scan, size_t index)
{
    return scan->cells->str + g_array_index(scan->starts, size_t, index);
}

static void on_cell(void *text, size_t length, void *data)
{
    Scan *scan = data;
    g_array_append_val(scan->starts, scan->cells->len);
    g_string_append_c(g_string_append_len(scan->cells, length ? text : "", (gssize)length), '\0');
    if (length)
        scan->filled = scan->starts->len;
}

static void on_row(int terminator, void *data)
{
    Scan *scan = data;
    if (scan->filled && !scan->ended)
        scan->ended = !scan->take(scan);
    g_string_truncate(scan->cells, 0);
    g_array_set_size(scan->starts, 0);
    scan->filled = 0;
    scan->row_line = scan->line + 1;
    scan->row_start = scan->line_end;
}

static int is_space(unsigned char character)
{
    return character == ' ';
}

/* False if a quote is left open. */
static bool scan_text(Scan *scan, const char *text, size_t most_lines)
{
    g_autoptr(GString) cells = scan->cells = g_string_new(NULL);
    g_autoptr(GArray) starts = scan->starts = g_array_new(FALSE, FALSE, sizeof(size_t));
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)scan->separator);
    csv_set_space_func(&parser, is_space);
    csv_set_blk_size(&parser, 1 << 16);
    scan->row_line = 1;
    scan->row_start = text;
    for (const char *next; *text && !scan->ended && scan->line < most_lines; text = next) {
        scan->line++;
        ns_line_length(text, &next);
        scan->line_end = next;
        csv_parse(&parser, text, (size_t)(next - text), on_cell, on_row, scan);
    }
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    bool closed = csv_fini(&parser, on_cell, on_row, scan) == 0;
    csv_free(&parser);
    return closed || scan->ended;
}

/* Letter case and the spaces around a name do not count. */
static bool is_alike(const char *left, const char *right)
{
    g_autofree char *a = g_strstrip(g_utf8_make_valid(left, -1));
    g_autofree char *b = g_strstrip(g_utf8_make_valid(right, -1));
    g_autofree char *folded_a = g_utf8_casefold(a, -1);
    g_autofree char *folded_b = g_utf8_casefold(b, -1);
    return *a && g_utf8_collate(folded_a, folded_b) == 0;
}

static bool consider_header(Scan *scan)
{
    Reading *reading = scan->owner;
    size_t matches = 0;
    size_t width = 0;
    for (guint name = 0; name < reading->names->len; name++) {
        size_t index = 0;
        while (index < scan->filled && !is_alike(cell(scan, index), g_ptr_array_index(reading->names, name)))
            index++;
        matches += index < scan->filled;
    }
    for (size_t index = 0; index < scan->filled; index++)
        width += *cell(scan, index) != '\0';
    /* Only a row of one cell, which may be a title, gives way to a later one that matches no better. */
    bool wider = width > reading->width && (reading->width < 2 || scan->row_line == reading->line);
    if (matches < reading->matches || (matches == reading->matches && !wider))
        return true;
    g_ptr_array_set_size(reading->header, 0);
    for (size_t index = 0; index < scan->filled; index++)
        g_ptr_array_add(reading->header, g_strdup(cell(scan, index)));
    reading->matches = matches;
    reading->width = width;
    reading->line = scan->row_line;
    reading->separator = scan->separator;
    return true;
}

static char *list_columns(const Reading *reading)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint index = 0; index < MIN(reading->header->len, 30); index++)
        ns_texts_add(names, g_ptr_array_index(reading->header, index));
    return ns_quote_all(ns_texts_of(names));
}

static size_t count_columns(const Reading *reading, const char *name, bool exactly, size_t *found)
{
    size_t count = 0;
    for (size_t index = 0; index < reading->header->len; index++) {
        const char *column = g_ptr_array_index(reading->header, index);
        if (exactly ? g_str_equal(column, name) : is_alike(column, name)) {
            *found = index;
            count++;
        }
    }
    return count;
}

/* Other braces must be left alone, but a lone word in them is most likely a slip, unless it is awk's. */
static void doubt(const Reading *reading, const char *name)
{
    static const char *const statements[] = { "print", "next", "exit", "getline", NULL };
    if (!g_ascii_isalpha(*name) || name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-")] ||
        g_strv_contains(statements, name))
        return;
    g_autofree char *columns = list_columns(reading);
    ns_say("{%s} is passed on as it is; the columns of %s are: %s", name, reading->path, columns);
}

static bool choose_columns(Reading *reading, GError **error)
{
    for (guint i = 0; i < reading->names->len; i++) {
        const char *name = g_ptr_array_index(reading->names, i);
        size_t index = 0;
        size_t count = count_columns(reading, name, true, &index);
        if (!count)
            count = count_columns(reading, name, false, &index);
        if (count > 1)
            return ns_fail(error, NS_ERROR_USAGE,
                           "%s, line %zu: {%s} could be any of %zu columns of that name", reading->path,
                           reading->line, name, count);
        if (count) {
            g_array_append_val(reading->used, index);
            ns_texts_add(reading->sheet->columns, name);
        } else {
            doubt(reading, name);
        }
    }
    return true;
}

static bool repeats_header(const Reading *reading, const Scan *scan)
{
    if (scan->filled != reading->header->len || scan->filled < 2)
        return false;
    for (size_t index = 0; index < scan->filled; index++)
        if (!g_str_equal(cell(scan, index), g_ptr_array_index(reading->header, index)))
            return false;
    return true;
}

/* A stray quote is harmless within a line, but one that runs on to a later line has swallowed rows. */
static bool has_run_on(const Scan *scan)
{
    if (scan->line == scan->row_line)
        return false;
    struct csv_parser parser;
    size_t length = (size_t)(scan->line_end - scan->row_start);
    csv_init(&parser, CSV_STRICT);
    csv_set_delim(&parser, (unsigned char)scan->separator);
    bool strict = csv_parse(&parser, scan->row_start, length, NULL, NULL, NULL) == length;
    csv_free(&parser);
    return !strict;
}

static bool fail_open_quote(const char *path, size_t line, GError **error)
{
    return ns_fail(error, NS_ERROR_USAGE,
                   "%s, line %zu: a quote is opened and not closed at the end of its value", path, line);
}

static bool take_row(Scan *scan)
{
    Reading *reading = scan->owner;
    if (scan->row_line <= reading->line || repeats_header(reading, scan))
        return true;
    if (has_run_on(scan))
        return fail_open_quote(reading->path, scan->row_line, &reading->error);
    if (scan->filled > reading->header->len)
        return ns_fail(&reading->error, NS_ERROR_USAGE,
                       "%s, line %zu: %zu values, but the header in line %zu has %u; put quotes around a "
                       "value that holds '%c'",
                       reading->path, scan->row_line, scan->filled, reading->line, reading->header->len,
                       scan->separator);
    for (guint i = 0; i < reading->used->len; i++) {
        size_t index = g_array_index(reading->used, size_t, i);
        if (index >= scan->starts->len)
            return ns_fail(&reading->error, NS_ERROR_USAGE,
                           "%s, line %zu: the row ends before the column '%s'", reading->path, scan->row_line,
                           (char *)g_ptr_array_index(reading->header, index));
        if (strlen(cell(scan, index)) > NS_MAX_VALUE)
            return ns_fail_long_value(reading->path, scan->row_line, &reading->error);
        ns_texts_add(reading->sheet->table, cell(scan, index));
    }
    reading->sheet->rows++;
    return true;
}

static void find_names(NsTexts command, GPtrArray *names)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    NS_FOR_EACH_TEXT (word, command)
        ns_command_find_braces(word, all);
    for (guint i = 0; i < all->len; i++)
        if (!g_ptr_array_find_with_equal_func(names, g_ptr_array_index(all, i), g_str_equal, NULL))
            g_ptr_array_add(names, g_strdup(g_ptr_array_index(all, i)));
}

static bool read_rows(Reading *reading, const char *text, GError **error)
{
    Scan scan = { take_row, reading, reading->separator };
    if (!scan_text(&scan, text, SIZE_MAX))
        return fail_open_quote(reading->path, scan.row_line, error);
    if (reading->error) {
        g_propagate_error(error, reading->error);
        return false;
    }
    return reading->sheet->rows ||
           ns_fail(error, NS_ERROR_USAGE, "%s has no rows below its header, so there is nothing to run",
                   reading->path);
}

bool ns_sheet_read(const char *path, const char *text, NsTexts command, NsSheet *sheet, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) header = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) used = g_array_new(FALSE, FALSE, sizeof(size_t));
    Reading reading = { path, names, header, .used = used, .sheet = sheet };
    find_names(command, names);
    for (const char *separator = SEPARATORS; *separator; separator++)
        scan_text(&(Scan){ consider_header, &reading, *separator }, text, HEADER_WITHIN);
    if (!header->len)
        return ns_fail(error, NS_ERROR_USAGE, "%s has no header, so there is nothing to run", path);
    if (!reading.matches) {
        g_autofree char *columns = list_columns(&reading);
        return ns_fail(error, NS_ERROR_USAGE, "the command has no {column} of %s, whose line %zu names: %s",
                       path, reading.line, columns);
    }
    return choose_columns(&reading, error) && read_rows(&reading, text, error);
}
