/* A CSV table of numbers under known headings, as a spreadsheet saves it. */
#pragma once

#include "common/error.h"

typedef struct {
    const char *name;
    double missing; /* for an empty cell or column; NaN if each row needs a number above 0 */
} NsFigureColumn;

typedef struct {
    GPtrArray *names; /* each row's cell under `node`, or "" */
    GArray *values;   /* double: row by row, in the order of the columns */
} NsFigures;

void ns_figures_clear(NsFigures *figures);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NsFigures, ns_figures_clear)

/* The header is the first row that names the first column. There is at least one row below it. */
bool ns_figures_read(const char *path, const NsFigureColumn *columns, size_t count, NsFigures *figures,
                     GError **error);
