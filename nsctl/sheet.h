/* --csv: a table as a spreadsheet saves it.
 *
 * The command says what to look for. The header is the row, under whichever separator, that names the most
 * of the command's placeholders, so a title above it does no harm. */
#pragma once

#include "common/job.h"

typedef struct {
    GString *columns; /* NsTexts: those that the command uses, as it spells them */
    GString *table;   /* NsTexts: their values, row by row */
    uint64_t rows;
    const char *cost_name; /* given: the column of costs, which is kept too; or NULL */
    uint32_t cost_column;  /* its place in `columns`, from 1 */
} NsSheet;

/* Appends to the sheet's strings. `path` is for messages. */
bool ns_sheet_read(const char *path, const char *text, NsTexts command, NsSheet *sheet, GError **error);
