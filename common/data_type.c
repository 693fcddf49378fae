#include "common/data_type.h"

static const char *const names[NS_TYPES] = { "bytes", "lines", "json", "jsonl", "steps", "none" };

const char *ns_data_type_name(NsDataType type)
{
    return names[type];
}

bool ns_data_type_parse(const char *what, const char *text, NsDataType *type, GError **error)
{
    static const char *const spellings[] = { "json lines", "json-lines", "jsonlines", "ndjson", NULL };
    g_autofree char *name = g_ascii_strdown(text, -1);
    for (*type = 0; *type < NS_TYPE_NONE; ++*type)
        if (g_str_equal(g_strv_contains(spellings, name) ? "jsonl" : name, names[*type]))
            return true;
    return ns_fail(error, NS_ERROR_USAGE, "%s: '%s' is not one of bytes, lines, json, jsonl and steps", what,
                   text);
}
