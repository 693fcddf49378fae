/* Text files as editors and spreadsheets save them. */
#pragma once

#include "common/error.h"

/* The file's bytes, or stdin's for "-". One of `limit` bytes or more is refused, with the advice. */
GString *ns_text_load(const char *path, size_t limit, const char *advice, GError **error);

/* Drops a byte-order mark. UTF-16 with such a mark becomes UTF-8. Refuses bytes that hold a NUL. */
bool ns_text_decode(const char *path, GString *text, GError **error);

/* The length of the line at `text`. Sets *next to the one after it. Any of LF, CR LF and CR ends a line. */
size_t ns_line_length(const char *text, const char **next);

/* Whether the line is a # comment, or the fence around text that was copied from Markdown. */
bool ns_line_is_remark(const char *line);

/* Sets a usage error that starts with the file and the line, and returns false. */
bool ns_fail_at(GError **error, const char *path, size_t line, const char *format, ...) G_GNUC_PRINTF(4, 5);
