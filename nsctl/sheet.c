#include "nsctl/sheet.h"

#include "common/command.h"
#include "common/cost.h"
#include "common/csv.h"
#include "common/quote.h"
#include "nsctl/lines.h"

typedef struct {
    const char *path;
    GPtrArray *names;  /* the texts in braces in the command, and then the cost column */
    guint commanded;   /* how many of them the command has */
    GPtrArray *header; /* the best so far */
    size_t matches, width, line;
    char separator;
    GArray *used; /* size_t: the cell of each column that the command uses */
    NsSheet *sheet;
    GError *error;
    uint64_t unit_columns; /* bits: a word in a first row that has no number, and only numbers below it */
    size_t first_line;
    size_t total_line; /* of the last row, if it starts as one of totals does */
} Reading;

static bool consider_header(NsCsv *rows)
{
    Reading *reading = rows->owner;
    size_t matches = 0;
    size_t width = 0;
    for (guint name = 0; name < reading->names->len; name++) {
        size_t index = 0;
        while (index < rows->filled &&
               !ns_column_is_alike(ns_csv_cell(rows, index), g_ptr_array_index(reading->names, name)))
            index++;
        matches += index < rows->filled;
    }
    for (size_t index = 0; index < rows->filled; index++)
        width += *ns_csv_cell(rows, index) != '\0';
    /* Only a row of one cell, which may be a title, gives way to a later one that matches no better. */
    bool wider = width > reading->width && (reading->width < 2 || rows->row_line == reading->line);
    if (matches < reading->matches || (matches == reading->matches && !wider))
        return true;
    ns_csv_copy(rows, reading->header);
    reading->matches = matches;
    reading->width = width;
    reading->line = rows->row_line;
    reading->separator = rows->separator;
    return true;
}

/* Other braces must be left alone, but a lone word in them is most likely a slip, unless it is awk's. */
static void doubt(const Reading *reading, const char *name)
{
    static const char *const statements[] = { "print", "next", "exit", "getline", NULL };
    if (!g_ascii_isalpha(*name) || name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-")] ||
        g_strv_contains(statements, name))
        return;
    g_autofree char *columns = ns_column_list(reading->header);
    ns_say("{%s} is passed on as it is; the columns of %s are: %s", name, reading->path, columns);
}

static bool fail_lacking(const Reading *reading, const char *complaint, GError **error)
{
    g_autofree char *columns = ns_column_list(reading->header);
    return ns_fail(error, NS_ERROR_USAGE, "%s of %s, whose line %zu names: %s", complaint, reading->path,
                   reading->line, columns);
}

static bool choose_columns(Reading *reading, GError **error)
{
    size_t unused;
    bool commanded = false;
    for (guint i = 0; i < reading->commanded; i++)
        commanded |= ns_column_find(reading->header, g_ptr_array_index(reading->names, i), &unused) > 0;
    if (!commanded)
        return fail_lacking(reading, "the command has no {column}", error);
    for (guint i = 0; i < reading->names->len; i++) {
        const char *name = g_ptr_array_index(reading->names, i);
        bool is_cost = !g_strcmp0(name, reading->sheet->cost_name);
        size_t index = 0;
        size_t count = ns_column_find(reading->header, name, &index);
        if (count > 1)
            return ns_fail(error, NS_ERROR_USAGE,
                           "%s, line %zu: {%s} could be any of %zu columns of that name", reading->path,
                           reading->line, name, count);
        if (count) {
            g_array_append_val(reading->used, index);
            ns_texts_add(reading->sheet->columns, name);
            if (is_cost)
                reading->sheet->cost_column = reading->used->len;
        } else if (is_cost) {
            return fail_lacking(reading, "--cost names no column", error);
        } else {
            doubt(reading, name);
        }
    }
    return true;
}

static bool is_number(const char *text)
{
    return g_ascii_isdigit(text[*text == '-']);
}

/* Rows of units and of totals cannot be told from data for sure, so they are run, with a warning. */
static void watch_for_labels(Reading *reading, const NsCsv *rows)
{
    uint64_t numbers = 0;
    uint64_t words = 0;
    for (size_t index = 0; index < MIN(rows->filled, 64); index++) {
        const char *cell = ns_csv_cell(rows, index);
        numbers |= (uint64_t)is_number(cell) << index;
        words |= (uint64_t)(*cell != '\0') << index;
    }
    if (reading->sheet->rows) {
        reading->unit_columns &= numbers;
    } else {
        reading->first_line = rows->row_line;
        reading->unit_columns = numbers ? 0 : words;
    }
    const char *label = ns_csv_cell(rows, 0);
    bool total = !g_ascii_strcasecmp(label, "total") || !g_ascii_strcasecmp(label, "totals") ||
                 !g_ascii_strcasecmp(label, "grand total");
    reading->total_line = total ? rows->row_line : 0;
}

static void warn_of_labels(const Reading *reading)
{
    if (reading->unit_columns && reading->sheet->rows > 2)
        ns_say("%s, line %zu looks like a row of units, but is run like the others", reading->path,
               reading->first_line);
    if (reading->total_line && reading->sheet->rows > 1)
        ns_say("%s, line %zu looks like a row of totals, but is run like the others", reading->path,
               reading->total_line);
}

/* A cost that the command does not use may be missing from the end of a row. */
static bool is_only_cost(const Reading *reading, guint column)
{
    return column + 1 == reading->sheet->cost_column && reading->names->len > reading->commanded;
}

static bool check_cost(Reading *reading, const NsCsv *rows, size_t index)
{
    double cost;
    if (ns_cost_parse(ns_csv_cell(rows, index), '.', &cost))
        return true;
    g_autofree char *cell = ns_quote(ns_csv_cell(rows, index));
    return ns_fail(&reading->error, NS_ERROR_USAGE,
                   "%s, line %zu, column '%s': %s is no cost; give a number, 0 or more, or leave it empty",
                   reading->path, rows->row_line, (char *)g_ptr_array_index(reading->header, index), cell);
}

static bool take_row(NsCsv *rows)
{
    Reading *reading = rows->owner;
    if (rows->row_line <= reading->line || ns_csv_repeats_header(rows, reading->header))
        return true;
    if (!ns_csv_check(rows, reading->path, reading->header, reading->line, &reading->error))
        return false;
    for (guint i = 0; i < reading->used->len; i++) {
        size_t index = g_array_index(reading->used, size_t, i);
        if (i + 1 == reading->sheet->cost_column && !check_cost(reading, rows, index))
            return false;
        if (index >= rows->count && !is_only_cost(reading, i))
            return ns_fail(&reading->error, NS_ERROR_USAGE,
                           "%s, line %zu: the row ends before the column '%s'", reading->path, rows->row_line,
                           (char *)g_ptr_array_index(reading->header, index));
        if (strlen(ns_csv_cell(rows, index)) > NS_MAX_VALUE)
            return ns_fail_long_value(reading->path, rows->row_line, &reading->error);
        ns_texts_add(reading->sheet->table, ns_csv_cell(rows, index));
    }
    watch_for_labels(reading, rows);
    reading->sheet->rows++;
    return true;
}

static void add_name(GPtrArray *names, const char *name)
{
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, g_strdup(name));
}

static void find_names(NsTexts command, GPtrArray *names)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    NS_FOR_EACH_TEXT (word, command)
        ns_command_find_braces(word, all);
    for (guint i = 0; i < all->len; i++)
        add_name(names, g_ptr_array_index(all, i));
}

static bool read_rows(Reading *reading, const char *text, GError **error)
{
    NsCsv rows = { take_row, reading, reading->separator };
    if (!ns_csv_scan(&rows, text, SIZE_MAX))
        return ns_fail_open_quote(reading->path, rows.row_line, error);
    if (reading->error) {
        g_propagate_error(error, reading->error);
        return false;
    }
    warn_of_labels(reading);
    return reading->sheet->rows ||
           ns_fail(error, NS_ERROR_USAGE, "%s has no rows below its header, so there is nothing to run",
                   reading->path);
}

bool ns_sheet_read(const char *path, const char *text, NsTexts command, NsSheet *sheet, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) header = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) used = g_array_new(FALSE, FALSE, sizeof(size_t));
    Reading reading = { path, names, .header = header, .used = used, .sheet = sheet };
    find_names(command, names);
    reading.commanded = names->len;
    if (sheet->cost_name)
        add_name(names, sheet->cost_name);
    for (const char *separator = NS_SEPARATORS; *separator; separator++)
        ns_csv_scan(&(NsCsv){ consider_header, &reading, *separator }, text, NS_HEADER_WITHIN);
    if (!header->len)
        return ns_fail(error, NS_ERROR_USAGE, "%s has no header, so there is nothing to run", path);
    return choose_columns(&reading, error) && read_rows(&reading, text, error);
}
