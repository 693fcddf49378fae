/* Users' text in CSV that we write. */
#pragma once

#include <stdio.h>

/* Quoted, and never a formula to a spreadsheet. */
void ns_cell_write(const char *text, FILE *out);

/* Without the apostrophe that ns_cell_write puts before a formula. */
const char *ns_cell_text(const char *cell);
