#include "common/data_type.h"

#include "common/json.h"
#include "common/quantity.h"

#define DEEPEST 1000
#define SLICE (1U << 20) /* bytes for the parser, which counts in an int */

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

static bool fail_at(NsBytes data, const char *at, const char *what, const char *cause, GError **error)
{
    size_t line = 1;
    for (const char *each = (const char *)data.data; each < at; each++)
        line += *each == '\n';
    return ns_fail(error, NS_ERROR_FAILED, "line %zu %s%s", line, what, cause);
}

/* The first of what json-c lets pass and JSON does not: NaN, single quotes, or a raw line end in a string. */
static const char *find_laxity(const char *at, const char *end)
{
    for (bool quoted = false; at < end; at++) {
        if (quoted ? (unsigned char)*at < ' ' : !strchr(" \t\r\n\"{}[],:+-.0123456789Eaeflnrstu", *at))
            return at;
        quoted ^= *at == '"';
        at += quoted && *at == '\\' && at + 1 < end;
    }
    return NULL;
}

static bool check_json(json_tokener *tokener, NsBytes data, const char *at, const char *end, GError **error)
{
    const char *lax = find_laxity(at, end);
    if (lax)
        return fail_at(data, lax, "is not JSON: ", "unexpected character", error);
    json_tokener_reset(tokener);
    enum json_tokener_error cause = json_tokener_continue;
    for (size_t size = 1; size && cause == json_tokener_continue;) {
        size = MIN((size_t)(end - at), SLICE);
        json_object_put(json_tokener_parse_ex(tokener, size ? at : "", (int)MAX(size, 1)));
        cause = json_tokener_get_error(tokener);
        at += MIN(json_tokener_get_parse_end(tokener), size);
    }
    while (!cause && at < end && g_ascii_isspace(*at))
        at++;
    return (!cause && at == end) ||
           fail_at(data, at,
                   "is not JSON: ", cause ? json_tokener_error_desc(cause) : "more follows the value", error);
}

bool ns_data_type_check(NsDataType type, NsBytes data, GError **error)
{
    const char *at = data.size ? (const char *)data.data : "";
    const char *end = at + data.size;
    const char *bad;
    if (type == NS_TYPE_BYTES)
        return true;
    data.data = (const uint8_t *)at;
    if (!g_utf8_validate_len(at, data.size, &bad))
        return fail_at(data, bad, *bad ? "is not UTF-8" : "has a NUL byte", "", error);
    if (type == NS_TYPE_STEPS)
        return data.size <= NS_MAX_ADDITION ||
               ns_fail(error, NS_ERROR_FAILED, "it is larger than %s", ns_size_text(NS_MAX_ADDITION).text);
    g_autoptr(json_tokener) tokener = json_tokener_new_ex(DEEPEST);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    if (type == NS_TYPE_JSON)
        return check_json(tokener, data, at, end, error);
    for (const char *next; type == NS_TYPE_JSON_LINES && (next = memchr(at, '\n', (size_t)(end - at)));
         at = next + 1)
        if (!check_json(tokener, data, at, next, error))
            return false;
    return !data.size || end[-1] == '\n' || fail_at(data, end, "has no newline at its end", "", error);
}
