/* The options that say how to read a log, which `analyze` and `events import` share. */
#pragma once

#include "common/options.h"
#include "logger/history.h"

extern const GOptionEntry ns_history_options[];

/* Reads the file, or stdin for "-", as the options say. The caller prints the history's notes. */
NsHistory *ns_history_read(const char *path, GError **error);

/* The name of one of those options that was given, or NULL. */
const char *ns_history_option_given(void);
