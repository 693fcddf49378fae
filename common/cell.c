#include "common/cell.h"

#include <csv.h>
#include <glib.h>
#include <string.h>

/* A spreadsheet runs a cell that starts like a formula, even a quoted one. An apostrophe makes it text. */
void ns_cell_write(const char *text, FILE *out)
{
    char first = text[strspn(text, " ")];
    g_autofree char *cell = g_strconcat(first && strchr("=+-@", first) ? "'" : "", text, NULL);
    csv_fwrite(out, cell, strlen(cell));
}
