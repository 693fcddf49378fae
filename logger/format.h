/* A format of logs. Each has a file, and a row in import.c. */
#pragma once

#include "logger/log.h"

typedef struct {
    const char *name;
    /* Looks at the start of the content, which for a format that is not binary is text. */
    bool (*recognise)(const NsLog *log);
    bool (*read)(NsLog *log, GError **error);
    bool binary;
    bool local_time; /* the program that prints it uses the machine's time zone */
} NsFormat;

extern const NsFormat ns_format_wtmp, ns_format_json, ns_format_slurm, ns_format_journalctl, ns_format_last,
    ns_format_fta, ns_format_avt, ns_format_csv;

/* Whether one of the first lines matches the regular expression. */
bool ns_format_starts_with(const NsLog *log, const char *pattern);

/* Calls back with each line that is neither blank nor a remark, without the spaces around it, and with
 * the log's `line` set. The callee may change the text. */
typedef bool NsTakeLine(void *data, char *line, GError **error);
bool ns_format_each_line(NsLog *log, NsTakeLine *take, void *data, GError **error);

/* Cuts the next word off the text. NULL if none is left. */
char *ns_format_word(char **text);
