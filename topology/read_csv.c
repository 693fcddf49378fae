/* A row is a link or, if its `to` is empty, a description of the vertex in `from`. */
#include "topology/draft.h"

#include "common/cost.h"
#include "common/csv.h"
#include "common/quote.h"
#include "common/text.h"

#include <math.h>

#define NOWHERE SIZE_MAX

/* The first four are in the order of NsMeasure. */
typedef enum {
    LATENCY,
    BANDWIDTH,
    AVAILABILITY,
    SPEED,
    FROM,
    TO,
    ROLE,
    COLUMNS
} Column;

static const char *const column_names[COLUMNS][2] = {
    { "latency", "delay" }, { "bandwidth", "capacity" }, { "availability" }, { "speed" },
    { "from", "source" },   { "to", "target" },          { "role" },
};

typedef struct {
    NsTopology *topology;
    const char *path;
    GPtrArray *header;
    size_t header_line; /* 0 if the file has none */
    char separator, point;
    size_t places[COLUMNS];
    GPtrArray *units;     /* that the header states, for each of its cells */
    GHashTable *vertices; /* a name's index, from 1 */
    GError **error;
    bool failed;
} Reader;

/* `latency`, `Latency (ms)` and `latency_ms` all name one. Sets *rest to what follows the name. */
static Column column_of(const char *title, const char **rest)
{
    title += strspn(title, "# \t");
    size_t length = strspn(title, G_CSET_a_2_z G_CSET_A_2_Z);
    *rest = title + length;
    for (Column column = 0; column < COLUMNS; column++)
        for (size_t i = 0; i < 2 && column_names[column][i]; i++)
            if (strlen(column_names[column][i]) == length &&
                !g_ascii_strncasecmp(column_names[column][i], title, length) &&
                (column <= AVAILABILITY || !(*rest)[strspn(*rest, " \t")]))
                return column;
    return COLUMNS;
}

static bool seek_header(NsCsv *rows)
{
    Reader *reader = rows->owner;
    bool named[COLUMNS + 1] = { false };
    const char *rest;
    for (size_t i = 0; i < rows->filled; i++)
        named[column_of(ns_csv_cell(rows, i), &rest)] = true;
    if (!named[FROM] || !named[TO])
        return true;
    ns_csv_copy(rows, reader->header);
    reader->header_line = rows->row_line;
    reader->separator = rows->separator;
    return false;
}

/* A file needs no header if it starts with a link. */
static bool seek_first_link(NsCsv *rows)
{
    Reader *reader = rows->owner;
    double latency;
    if (ns_line_is_remark(ns_csv_cell(rows, 0)))
        return true;
    if (ns_measure_parse(NS_MEASURE_LATENCY, ns_csv_cell(rows, 2), "", '.', &latency, NULL) &&
        !isnan(latency)) {
        static const Column order[] = { FROM, TO, LATENCY, BANDWIDTH, AVAILABILITY };
        for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
            g_ptr_array_add(reader->header, g_strdup(column_names[order[i]][0]));
        reader->separator = rows->separator;
    }
    return false;
}

static bool find_header(Reader *reader, const char *text)
{
    for (const char *separator = NS_SEPARATORS; *separator && !reader->separator; separator++)
        ns_csv_scan(&(NsCsv){ seek_header, reader, *separator }, text, NS_HEADER_WITHIN);
    for (const char *separator = ";\t|,"; *separator && !reader->separator; separator++)
        ns_csv_scan(&(NsCsv){ seek_first_link, reader, *separator }, text, NS_HEADER_WITHIN);
    return reader->separator ||
           ns_fail(reader->error, NS_ERROR_USAGE,
                   "%s is not GraphML or GML, and has no header such as from,to,latency,bandwidth",
                   reader->path);
}

static bool place_columns(Reader *reader)
{
    for (Column column = 0; column < COLUMNS; column++)
        reader->places[column] = NOWHERE;
    for (guint i = 0; i < reader->header->len; i++) {
        const char *title = g_ptr_array_index(reader->header, i), *rest;
        Column column = column_of(title, &rest);
        char *unit = g_strstrip(g_strdelimit(g_strdup(rest), "_()[]", ' '));
        g_autofree char *quoted = ns_quote(title);
        g_ptr_array_add(reader->units, unit);
        if (column == COLUMNS) {
            if (*title)
                ns_topology_assume(reader->topology, "The column %s is not used.", quoted);
        } else if (reader->places[column] != NOWHERE) {
            return ns_fail_at(reader->error, reader->path, reader->header_line, "two columns give '%s'",
                              column_names[column][0]);
        } else if (column <= SPEED && !ns_measure_has_unit((NsMeasure)column, unit)) {
            return ns_fail_at(reader->error, reader->path, reader->header_line,
                              "the unit of the column %s is unknown; ms, MB/s, Mbit/s and %% are known",
                              quoted);
        } else {
            reader->places[column] = i;
        }
    }
    g_autofree char *columns = ns_column_list(reader->header);
    return reader->places[LATENCY] != NOWHERE || reader->places[BANDWIDTH] != NOWHERE ||
           ns_fail_at(reader->error, reader->path, reader->header_line, "no column is named 'latency': %s",
                      columns);
}

static const char *cell_of(const NsCsv *rows, Column column)
{
    return ns_csv_cell(rows, ((const Reader *)rows->owner)->places[column]);
}

/* The first fraction that can be read in only one way tells what 1,500 and 1.500 are. */
static bool seek_point(NsCsv *rows)
{
    Reader *reader = rows->owner;
    for (Column column = 0; column <= SPEED && !reader->point; column++) {
        const char *cell = cell_of(rows, column), *comma = strrchr(cell, ','), *dot = strrchr(cell, '.');
        double one, other;
        if (ns_cost_parse(cell, '.', &one) && ns_cost_parse(cell, ',', &other) && one == other &&
            one != floor(one) && (comma || dot))
            reader->point = comma && (!dot || comma > dot) ? ',' : '.';
    }
    return !reader->point;
}

static bool read_number(const NsCsv *rows, Column column, double *value)
{
    const Reader *reader = rows->owner;
    const char *cell = cell_of(rows, column);
    const char *unit = *cell ? g_ptr_array_index(reader->units, reader->places[column]) : "";
    bool comma = reader->point ? reader->point == ',' : reader->separator == ';' && strchr(cell, ',');
    return ns_measure_parse((NsMeasure)column, cell, unit, comma ? ',' : '.', value, reader->error);
}

static bool find_vertex(Reader *reader, const char *cell, uint32_t *index)
{
    g_autofree char *quoted = ns_is_printable(cell) ? NULL : ns_quote(cell);
    const char *name = quoted ? quoted : cell;
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(reader->vertices, name));
    *index = known ? known - 1 : reader->topology->network->vertices->len;
    if (known)
        return true;
    if (!ns_topology_add_vertex(reader->topology, name, reader->error))
        return false;
    g_hash_table_insert(reader->vertices, g_strdup(name), GUINT_TO_POINTER(*index + 1));
    return true;
}

static bool read_row(const NsCsv *rows)
{
    Reader *reader = rows->owner;
    double values[SPEED + 1];
    for (Column column = 0; column <= SPEED; column++)
        if (!read_number(rows, column, &values[column]))
            return false;
    NsNetworkLink link = { 0, 0, values[LATENCY], values[BANDWIDTH], values[AVAILABILITY] };
    const char *from = cell_of(rows, FROM), *to = cell_of(rows, TO), *role = cell_of(rows, ROLE);
    bool of_link = !isnan(link.latency) || !isnan(link.bandwidth), of_vertex = *role || !isnan(values[SPEED]);
    if (!*from || (!*to && (of_link || (!of_vertex && isnan(link.availability)))))
        return ns_fail(reader->error, NS_ERROR_USAGE, "a link needs a vertex under both 'from' and 'to'");
    if (*to && of_vertex)
        return ns_fail(
            reader->error, NS_ERROR_USAGE,
            "'speed' and 'role' describe a vertex, in a row without 'to'; a link has a 'bandwidth'");
    if (!find_vertex(reader, from, &link.from))
        return false;
    if (!*to)
        return ns_topology_describe(reader->topology, link.from, role, values[SPEED], link.availability,
                                    reader->error);
    return find_vertex(reader, to, &link.to) && ns_topology_add_link(reader->topology, link, reader->error);
}

static bool take_row(NsCsv *rows)
{
    Reader *reader = rows->owner;
    if (rows->row_line <= reader->header_line || ns_csv_repeats_header(rows, reader->header) ||
        ns_line_is_remark(ns_csv_cell(rows, 0)))
        return true;
    reader->failed = true;
    if (!reader->header_line && rows->filled > reader->header->len)
        return ns_fail_at(reader->error, reader->path, rows->row_line, "more than five values need a header");
    if (!ns_csv_check(rows, reader->path, reader->header, reader->header_line, reader->error))
        return false;
    reader->failed = !read_row(rows);
    if (reader->failed)
        g_prefix_error(reader->error, "%s, line %zu: ", reader->path, rows->row_line);
    return !reader->failed;
}

bool ns_topology_read_csv(NsTopology *topology, const char *path, const char *text, GError **error)
{
    g_autoptr(GPtrArray) header = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) units = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) vertices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reader reader = { topology, path, header, .units = units, .vertices = vertices, .error = error };
    if (!find_header(&reader, text) || !place_columns(&reader))
        return false;
    ns_csv_scan(&(NsCsv){ seek_point, &reader, reader.separator }, text, 1000);
    NsCsv rows = { take_row, &reader, reader.separator };
    if (!ns_csv_scan(&rows, text, SIZE_MAX))
        return ns_fail_open_quote(path, rows.row_line, error);
    return !reader.failed;
}
