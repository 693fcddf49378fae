#include "nsctl/figures.h"

#include "common/cost.h"
#include "common/csv.h"
#include "common/quote.h"
#include "common/text.h"
#include "nsctl/lines.h"

#include <math.h>

#define NOWHERE SIZE_MAX

typedef struct {
    const char *path;
    const NsFigureColumn *columns; /* NULL for a matrix */
    size_t count;
    GPtrArray *header, *above; /* the second is the row before, in the search for the first */
    size_t header_line, above_line;
    char separator;
    size_t *places, name_place; /* of the columns in a row */
    GHashTable *named;
    size_t rows;
    NsFigures *figures;
    GError **error;
    bool failed;
} Reader;

void ns_figures_clear(NsFigures *figures)
{
    g_clear_pointer(&figures->names, g_ptr_array_unref);
    g_clear_pointer(&figures->values, g_array_unref);
}

static bool parse(const NsCsv *rows, size_t place, double *value)
{
    return ns_cost_parse(ns_csv_cell(rows, place), rows->separator == ';' ? ',' : '.', value);
}

static bool has_number(const NsCsv *rows)
{
    double value;
    for (size_t place = 0; place < rows->filled; place++)
        if (parse(rows, place, &value) && !isnan(value))
            return true;
    return false;
}

/* Among separators, the one that gives the earliest header wins, and then the widest. */
static void nominate(Reader *reader, char separator)
{
    if (reader->header_line &&
        (reader->above_line == reader->header_line ? reader->above->len <= reader->header->len
                                                   : reader->above_line > reader->header_line))
        return;
    g_ptr_array_set_size(reader->header, 0);
    for (guint i = 0; i < reader->above->len; i++)
        g_ptr_array_add(reader->header, g_strdup(g_ptr_array_index(reader->above, i)));
    reader->header_line = reader->above_line;
    reader->separator = separator;
}

static bool seek_header(NsCsv *rows)
{
    Reader *reader = rows->owner;
    size_t unused;
    size_t width = reader->above->len;
    /* A title is narrower than the header, so a row as wide as the one above it is data, however bad. */
    bool found = !reader->columns && ((width >= MIN(rows->filled, 2) && has_number(rows)) ||
                                      (width > 1 && width == rows->filled));
    if (!found) {
        ns_csv_copy(rows, reader->above);
        reader->above_line = rows->row_line;
        found = reader->columns && ns_column_find(reader->above, reader->columns->name, &unused);
    }
    if (found)
        nominate(reader, rows->separator);
    return !found;
}

static bool add_name(Reader *reader, const char *name, size_t line)
{
    char *kept = g_strdup(name);
    g_ptr_array_add(reader->figures->names, kept);
    if (!*name || g_hash_table_add(reader->named, kept))
        return true;
    g_autofree char *quoted = ns_quote(name);
    return ns_fail_at(reader->error, reader->path, line, "two nodes are named %s", quoted);
}

static bool find_column(const Reader *reader, const char *name, size_t *place)
{
    *place = NOWHERE;
    return ns_column_find(reader->header, name, place) < 2 ||
           ns_fail_at(reader->error, reader->path, reader->header_line, "two columns are named '%s'", name);
}

static bool place_columns(Reader *reader)
{
    for (size_t i = 0; i < reader->count; i++)
        if (!find_column(reader, reader->columns[i].name, &reader->places[i]))
            return false;
    return find_column(reader, "node", &reader->name_place);
}

static bool place_nodes(Reader *reader)
{
    const char *first = g_ptr_array_index(reader->header, 0);
    bool labelled = reader->header->len > 1 && (!*first || ns_column_is_alike(first, "task"));
    for (size_t place = labelled; place < reader->header->len; place++) {
        const char *name = g_ptr_array_index(reader->header, place);
        double number;
        if (!*name || (ns_cost_parse(name, '.', &number) && number != floor(number)))
            return ns_fail_at(reader->error, reader->path, reader->header_line,
                              "column %zu needs a node's name above its numbers", place + 1);
        reader->places[reader->count++] = place;
        if (!add_name(reader, name, reader->header_line))
            return false;
    }
    return true;
}

static bool read_cell(const NsCsv *rows, size_t column)
{
    const Reader *reader = rows->owner;
    size_t place = reader->places[column];
    double missing = reader->columns ? reader->columns[column].missing : NAN;
    bool positive = reader->columns && isnan(missing);
    double value;
    bool parsed = parse(rows, place, &value);
    value = isnan(value) ? missing : value;
    if (parsed && (positive ? value > 0 : value >= 0)) {
        g_array_append_val(reader->figures->values, value);
        return true;
    }
    g_autofree char *quoted = ns_quote(ns_csv_cell(rows, place));
    return ns_fail_at(reader->error, reader->path, rows->row_line, "%s is %s, which is no number %s 0",
                      (char *)g_ptr_array_index(reader->header, place), quoted, positive ? "above" : "from");
}

static bool check_no_total(const NsCsv *rows)
{
    const Reader *reader = rows->owner;
    const char *label = ns_csv_cell(rows, 0);
    return (g_ascii_strcasecmp(label, "total") && g_ascii_strcasecmp(label, "totals") &&
            g_ascii_strcasecmp(label, "grand total")) ||
           ns_fail_at(reader->error, reader->path, rows->row_line,
                      "this looks like a row of totals; remove it, or give it another name");
}

static bool take_row(NsCsv *rows)
{
    Reader *reader = rows->owner;
    bool repeats = ns_csv_repeats_header(rows, reader->header) && !has_number(rows);
    if (rows->row_line <= reader->header_line || repeats ||
        (ns_line_is_remark(ns_csv_cell(rows, 0)) && !(rows->filled > 1 && has_number(rows))))
        return true;
    bool read = ns_csv_check(rows, reader->path, reader->header, reader->header_line, reader->error) &&
                check_no_total(rows);
    for (size_t i = 0; i < reader->count && read; i++)
        read = read_cell(rows, i);
    read =
        read && (!reader->columns || add_name(reader, ns_csv_cell(rows, reader->name_place), rows->row_line));
    reader->rows++;
    reader->failed = !read;
    return read;
}

static bool read_rows(Reader *reader, const char *text)
{
    g_autofree size_t *places = reader->places = g_new(size_t, MAX(reader->count, reader->header->len));
    NsCsv rows = { take_row, reader, reader->separator };
    if (!(reader->columns ? place_columns(reader) : place_nodes(reader)))
        return false;
    if (!ns_csv_scan(&rows, text, SIZE_MAX))
        return ns_fail_open_quote(reader->path, rows.row_line, reader->error);
    return !reader->failed && (reader->rows || ns_fail_at(reader->error, reader->path, reader->header_line,
                                                          "there is no row below the header"));
}

bool ns_figures_read(const char *path, const NsFigureColumn *columns, size_t count, NsFigures *figures,
                     GError **error)
{
    g_autoptr(GString) text = ns_read_text(path, error);
    g_autoptr(GPtrArray) header = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) above = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    Reader reader = {
        path, columns, count, header, above, .named = named, .figures = figures, .error = error
    };
    *figures =
        (NsFigures){ g_ptr_array_new_with_free_func(g_free), g_array_new(FALSE, FALSE, sizeof(double)) };
    if (!text)
        return false;
    for (const char *separator = NS_SEPARATORS; *separator; separator++) {
        g_ptr_array_set_size(above, 0);
        ns_csv_scan(&(NsCsv){ seek_header, &reader, *separator }, text->str, NS_HEADER_WITHIN);
    }
    if (reader.header_line)
        return read_rows(&reader, text->str);
    return columns
               ? ns_fail(error, NS_ERROR_USAGE, "%s: no header names the column '%s'", path, columns->name)
               : ns_fail(error, NS_ERROR_USAGE, "%s: no header of nodes stands above a row of numbers", path);
}

bool ns_figures_read_matrix(const char *path, NsFigures *figures, GError **error)
{
    return ns_figures_read(path, NULL, 0, figures, error);
}
