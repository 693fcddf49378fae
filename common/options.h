/* A daemon's options. One table serves the command line, the configuration file and --help. */
#pragma once

#include "common/error.h"

/* Values stay bytes, whatever the locale. */
#define NS_OPTION_TEXT(name, target, argument, help) \
    { \
        name, 0, 0, G_OPTION_ARG_FILENAME, target, help, argument \
    }
#define NS_OPTION_LIST(name, target, argument, help) \
    { \
        name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, target, help, argument \
    }
#define NS_OPTION_FLAG(name, target, help) \
    { \
        name, 0, 0, G_OPTION_ARG_NONE, target, help, NULL \
    }

typedef struct {
    const char *summary, *examples;
    const char *group;           /* in the configuration file, whose keys are the long options */
    const GOptionEntry *entries; /* texts and lists */
} NsDaemonOptions;

/* Adds --config and --version. The command line outranks the file. Exits after --help and --version. */
bool ns_options_parse(const NsDaemonOptions *options, int argc, char **argv, GError **error);

/* Checks that each of the option's values is NAME=VALUE. */
bool ns_options_check_settings(const char *option, char *const *settings, GError **error);

/* Reads on or off, in any of the usual words. NULL is on. */
bool ns_options_switch(const char *option, const char *text, bool *on, GError **error);
