#include "common/options.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool apply_key(const NsDaemonOptions *options, GKeyFile *file, const char *key, GError **error)
{
    const GOptionEntry *entry = options->entries;
    while (entry->long_name && !g_str_equal(entry->long_name, key))
        entry++;
    if (!entry->long_name)
        return ns_fail(error, NS_ERROR_USAGE, "unknown key '%s'", key);
    if (entry->arg == G_OPTION_ARG_FILENAME_ARRAY) {
        char ***list = entry->arg_data;
        return *list || (*list = g_key_file_get_string_list(file, options->group, key, NULL, error));
    }
    char **text = entry->arg_data;
    return *text || (*text = g_key_file_get_string(file, options->group, key, error));
}

static bool apply_file(const NsDaemonOptions *options, const char *path, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, error))
        return false;
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++)
        if (!g_str_equal(*group, "head") && !g_str_equal(*group, "agent"))
            return ns_fail(error, NS_ERROR_USAGE, "unknown group [%s]; use [%s]", *group, options->group);
    g_auto(GStrv) keys = g_key_file_get_keys(file, options->group, NULL, NULL);
    for (char **key = keys; key && *key; key++)
        if (!apply_key(options, file, *key, error))
            return false;
    return true;
}

bool ns_options_parse(const NsDaemonOptions *options, int argc, char **argv, GError **error)
{
    g_autofree char *path = NULL;
    gboolean version = FALSE;
    const GOptionEntry common[] = {
        NS_OPTION_TEXT("config", &path, "FILE", "Read further options from this file"),
        NS_OPTION_FLAG("version", &version, "Print the version"),
        G_OPTION_ENTRY_NULL,
    };
    setlocale(LC_CTYPE, "");
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, options->summary);
    g_option_context_set_description(context, options->examples);
    g_option_context_add_main_entries(context, options->entries, NULL);
    g_option_context_add_main_entries(context, common, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;
    if (version) {
        printf("%s %s\n", g_get_prgname(), PACKAGE_VERSION);
        exit(0);
    }
    if (argc > 1)
        return ns_fail(error, NS_ERROR_USAGE, "unexpected argument '%s'; see --help", argv[1]);
    if (path && !apply_file(options, path, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    return true;
}

bool ns_options_check_settings(const char *option, char *const *settings, GError **error)
{
    for (; settings && *settings; settings++)
        if (**settings == '=' || !strchr(*settings, '='))
            return ns_fail(error, NS_ERROR_USAGE, "%s: '%s' is not NAME=VALUE", option, *settings);
    return true;
}

bool ns_options_switch(const char *option, const char *text, bool *on, GError **error)
{
    static const char *const words[] = { "off", "on", "no", "yes", "false", "true", "0", "1" };
    g_autofree char *word = g_strstrip(g_strdup(text ? text : "on"));
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        *on = i % 2;
        if (g_ascii_strcasecmp(word, words[i]) == 0)
            return true;
    }
    return ns_fail(error, NS_ERROR_USAGE, "%s: '%s' is neither on nor off", option, text);
}
