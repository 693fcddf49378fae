/* A CSV table of numbers, as a spreadsheet saves it. */
#pragma once

#include "common/error.h"

#include <stdint.h>

typedef struct {
    const char *name;
    const char *unit;  /* for messages, such as "seconds"; or NULL */
    double missing;    /* for an empty cell or column. The first column needs a number above 0 instead. */
    uint32_t most;     /* if it counts things, from 1; else 0 */
    const char *alias; /* or NULL */
} NsFigureColumn;

typedef struct {
    GPtrArray *names; /* of nodes; no two are the same, unless they are "" */
    GArray *values;   /* double: row by row, in the order of the columns */
} NsFigures;

void ns_figures_clear(NsFigures *figures);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NsFigures, ns_figures_clear)

/* The header is the first row that names the first column. There is at least one row below it, and each has
 * a name: its cell under `node`. Other columns are named on stderr. */
bool ns_figures_read(const char *path, const NsFigureColumn *columns, size_t count, NsFigures *figures,
                     GError **error);

/* The header has the names, and stands above the first row of numbers. Each cell needs a number from 0. A
 * first column of labels, under `task` or under nothing, is left out. */
bool ns_figures_read_matrix(const char *path, NsFigures *figures, GError **error);
