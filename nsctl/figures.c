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

/* A heading such as "Bandwidth (MB/s)" is meant for a column that is missing, but in another unit perhaps. */
static bool check_unused(const Reader *reader, size_t place, GString *unused)
{
    const char *heading = g_ptr_array_index(reader->header, place);
    g_autofree char *folded = g_ascii_strdown(heading, -1);
    g_autofree char *quoted = ns_quote(heading);
    for (size_t i = 0; i < reader->count; i++)
        if (reader->places[i] == place)
            return true;
    for (size_t i = 0; i < reader->count; i++) {
        const NsFigureColumn *column = &reader->columns[i];
        if (reader->places[i] == NOWHERE && g_str_has_prefix(folded, column->name))
            return ns_fail_at(reader->error, reader->path, reader->header_line,
                              "name the column %s just '%s'%s%s, or something else", quoted, column->name,
                              column->unit ? " and give it in " : "", column->unit ? column->unit : "");
    }
    if (*heading && place != reader->name_place)
        g_string_append_printf(unused, " %s", quoted);
    return true;
}

static bool place_columns(Reader *reader)
{
    g_autoptr(GString) unused = g_string_new(NULL);
    bool placed = find_column(reader, "node", &reader->name_place);
    for (size_t i = 0; placed && i < reader->count; i++) {
        const NsFigureColumn *column = &reader->columns[i];
        placed = find_column(reader, column->name, &reader->places[i]) &&
                 (reader->places[i] != NOWHERE || !column->alias ||
                  find_column(reader, column->alias, &reader->places[i]));
    }
    for (size_t place = 0; placed && place < reader->header->len; place++)
        placed = check_unused(reader, place, unused);
    if (placed && unused->len)
        ns_say("%s: these columns are not used:%s", reader->path, unused->str);
    return placed;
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

/* Free with g_free. */
static char *describe(const NsFigureColumn *column, bool positive)
{
    if (column->most)
        return g_strdup_printf("whole number from 1 to %" G_GUINT32_FORMAT, column->most);
    return g_strdup_printf("plain number%s%s %s 0 up to %g", column->unit ? " of " : "",
                           column->unit ? column->unit : "", positive ? "above" : "from", NS_MAX_COST);
}

static bool read_cell(const NsCsv *rows, size_t index)
{
    static const NsFigureColumn of_matrix = { .unit = "seconds" };
    const Reader *reader = rows->owner;
    const NsFigureColumn *column = reader->columns ? &reader->columns[index] : &of_matrix;
    size_t place = reader->places[index];
    bool positive = reader->columns && index == 0;
    double value;
    bool valid = parse(rows, place, &value);
    if (isnan(value))
        valid = valid && reader->columns && !positive;
    else if (column->most)
        valid = valid && value >= 1 && value <= column->most && value == floor(value);
    else
        valid = valid && (value > 0 || !positive);
    if (valid) {
        g_array_append_vals(reader->figures->values, isnan(value) ? &column->missing : &value, 1);
        return true;
    }
    g_autofree char *quoted = ns_quote(ns_csv_cell(rows, place));
    g_autofree char *wanted = describe(column, positive);
    return ns_fail_at(reader->error, reader->path, rows->row_line, "%s is %s, which is no %s",
                      (char *)g_ptr_array_index(reader->header, place), quoted, wanted);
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
