#include "common/cell.h"

#include <csv.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>

static bool is_formula(const char *text)
{
    char first = text[strspn(text, " ")];
    return first && strchr("=+-@", first);
}

/* A spreadsheet runs a cell that starts like a formula, even a quoted one. An apostrophe makes it text. */
void ns_cell_write(const char *text, FILE *out)
{
    g_autofree char *cell = g_strconcat(is_formula(text) ? "'" : "", text, NULL);
    csv_fwrite(out, cell, strlen(cell));
}

const char *ns_cell_text(const char *cell)
{
    return cell + (*cell == '\'' && is_formula(cell + 1));
}
