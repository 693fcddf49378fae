#include "nsctl/figures.h"

#include "common/cost.h"
#include "common/csv.h"
#include "common/quote.h"
#include "common/text.h"
#include "nsctl/lines.h"

#include <math.h>

typedef struct {
    const char *path;
    const NsFigureColumn *columns;
    size_t count;
    GPtrArray *header;
    size_t header_line; /* 0 until it is found */
    NsFigures *figures;
    GError **error;
    bool failed;
} Reader;

void ns_figures_clear(NsFigures *figures)
{
    g_clear_pointer(&figures->names, g_ptr_array_unref);
    g_clear_pointer(&figures->values, g_array_unref);
}

static const char *cell_under(const NsCsv *rows, const char *name)
{
    const Reader *reader = rows->owner;
    size_t at;
    return ns_column_find(reader->header, name, &at) ? ns_csv_cell(rows, at) : "";
}

static bool read_cell(const NsCsv *rows, const NsFigureColumn *column)
{
    const Reader *reader = rows->owner;
    const char *text = cell_under(rows, column->name);
    double value;
    bool parsed = ns_cost_parse(text, rows->separator == ';' ? ',' : '.', &value);
    if (!parsed || (isnan(column->missing) && !(value > 0))) {
        g_autofree char *quoted = ns_quote(text);
        return ns_fail_at(reader->error, reader->path, rows->row_line, "%s is %s, which is no number %s 0",
                          column->name, quoted, isnan(column->missing) ? "above" : "from");
    }
    g_array_append_vals(reader->figures->values, isnan(value) ? &column->missing : &value, 1);
    return true;
}

static bool take_row(NsCsv *rows)
{
    Reader *reader = rows->owner;
    size_t at;
    if (!reader->header_line) {
        ns_csv_copy(rows, reader->header);
        reader->header_line = ns_column_find(reader->header, reader->columns->name, &at) ? rows->row_line : 0;
        return reader->header_line || rows->row_line < NS_HEADER_WITHIN;
    }
    if (ns_csv_repeats_header(rows, reader->header))
        return true;
    reader->failed = !ns_csv_check(rows, reader->path, reader->header, reader->header_line, reader->error);
    for (size_t i = 0; i < reader->count && !reader->failed; i++)
        reader->failed = !read_cell(rows, &reader->columns[i]);
    g_ptr_array_add(reader->figures->names, g_strdup(cell_under(rows, "node")));
    return !reader->failed;
}

bool ns_figures_read(const char *path, const NsFigureColumn *columns, size_t count, NsFigures *figures,
                     GError **error)
{
    g_autoptr(GString) text = ns_read_text(path, error);
    g_autoptr(GPtrArray) header = g_ptr_array_new_with_free_func(g_free);
    Reader reader = { path, columns, count, header, .figures = figures, .error = error };
    *figures =
        (NsFigures){ g_ptr_array_new_with_free_func(g_free), g_array_new(FALSE, FALSE, sizeof(double)) };
    if (!text)
        return false;
    for (const char *separator = NS_SEPARATORS; *separator && !reader.header_line; separator++) {
        NsCsv rows = { take_row, &reader, *separator };
        if (!ns_csv_scan(&rows, text->str, SIZE_MAX) && reader.header_line && !reader.failed)
            return ns_fail_open_quote(path, rows.row_line, error);
    }
    if (!reader.header_line)
        return ns_fail(error, NS_ERROR_USAGE, "%s: no header names the column '%s'", path, columns->name);
    return !reader.failed && (figures->names->len || ns_fail_at(error, path, reader.header_line,
                                                                "there is no row below the header"));
}
