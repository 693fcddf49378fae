/* The rows of CSV text, under one separator, with the line on which each starts. */
#pragma once

#include "common/error.h"

#define NS_SEPARATORS ",;\t|"
#define NS_HEADER_WITHIN 50 /* lines: how far down a title may push the header */

typedef struct NsCsv NsCsv;

/* Set the first three members, and zero the rest. */
struct NsCsv {
    bool (*take)(NsCsv *rows); /* gets each row that is not empty; false ends the scan */
    void *owner;
    char separator;

    size_t count;  /* cells in the row */
    size_t filled; /* cells up to the last that is not empty */
    size_t row_line;

    GString *cells; /* NsTexts */
    size_t *starts, room;
    size_t line;
    const char *row_start, *line_end; /* in the text */
    bool ended;
};

/* False if a quote is left open, in the row at row_line. */
bool ns_csv_scan(NsCsv *rows, const char *text, size_t most_lines);

/* Without the spaces around it; "" past the end of the row. */
static inline const char *ns_csv_cell(const NsCsv *rows, size_t index)
{
    return index < rows->count ? rows->cells->str + rows->starts[index] : "";
}

/* Replaces the array's texts with the row's cells. */
void ns_csv_copy(const NsCsv *rows, GPtrArray *header);

bool ns_csv_repeats_header(const NsCsv *rows, const GPtrArray *header);

/* Refuses a row that has swallowed others through a stray quote, or has more values than the header. */
bool ns_csv_check(const NsCsv *rows, const char *path, const GPtrArray *header, size_t header_line,
                  GError **error);

bool ns_fail_open_quote(const char *path, size_t line, GError **error);

/* Whether two names of a column are the same but for letter case and the spaces around them. */
bool ns_column_is_alike(const char *left, const char *right);

/* How many columns have this name, exactly or else alike. Sets *found to one of them. */
size_t ns_column_find(const GPtrArray *header, const char *name, size_t *found);

/* The names, quoted for a message. Free with g_free. */
char *ns_column_list(const GPtrArray *header);
