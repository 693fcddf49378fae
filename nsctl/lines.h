/* Text files of values: reading one, and --each-line. */
#pragma once

#include "common/job.h"

/* The file's bytes, or stdin's for "-", less a byte-order mark. UTF-16 with such a mark becomes UTF-8.
 * Refuses a file that holds a NUL, or is larger than NS_MAX_TABLE. */
GString *ns_read_text(const char *path, GError **error);

/* Turns the text into NsTexts in place, a value for each line that is not blank, and counts them. */
bool ns_split_lines(const char *path, GString *text, uint64_t *count, GError **error);

/* The error for a value that no program could be given. */
bool ns_fail_long_value(const char *path, size_t line, GError **error);
