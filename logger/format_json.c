/* A JSON list of objects, or one object a line. Their keys are the columns. */
#include "common/json.h"
#include "logger/entries.h"
#include "logger/format.h"

#define MOST_KEYS 256
#define SPACE " \t\r\n"

typedef struct {
    const GPtrArray *header;
    json_object *object;
    GString *cell;
} Row;

static const char *cell(const void *data, size_t index)
{
    const Row *row = data;
    const char *text = json_object_get_string(json_object_object_get(row->object, row->header->pdata[index]));
    return g_strstrip(g_string_assign(row->cell, text ? text : "")->str);
}

static const char *advance(NsLog *log, const char *at, size_t length)
{
    for (; length; length--)
        log->line += *at++ == '\n';
    return at;
}

/* Whether the object has keys that none before it had. */
static bool add_keys(json_object *object, GPtrArray *header)
{
    guint known = header->len;
    struct json_object_iterator key = json_object_iter_begin(object);
    struct json_object_iterator end = json_object_iter_end(object);
    for (; header->len < MOST_KEYS && !json_object_iter_equal(&key, &end); json_object_iter_next(&key))
        if (!g_ptr_array_find_with_equal_func(header, json_object_iter_peek_name(&key), g_str_equal, NULL))
            g_ptr_array_add(header, g_strdup(json_object_iter_peek_name(&key)));
    return header->len > known;
}

/* The objects are parsed one by one: a tree of the whole list would be many times the file's size. */
static bool read_log(NsLog *log, GError **error)
{
    g_autoptr(json_tokener) tokener = json_tokener_new();
    g_autoptr(GPtrArray) header = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(NsEntries) entries = ns_entries_new(log, cell);
    g_autoptr(GString) text = g_string_new(NULL);
    const char *at = ns_log_text(log);
    const char *end = at + log->content.size;
    log->line = 1;
    at = advance(log, at, strspn(at, SPACE));
    bool listed = *at == '[';
    for (at += listed; *(at = advance(log, at, strspn(at, SPACE ","))) == '{';) {
        json_tokener_reset(tokener);
        g_autoptr(json_object) object = json_tokener_parse_ex(tokener, at, (int)(end - at) + 1);
        const char *start = at;
        at += MIN(json_tokener_get_parse_end(tokener), (size_t)(end - at));
        if (!object) {
            advance(log, start, (size_t)(at - start));
            return ns_log_fail(log, error, "not JSON: %s",
                               json_tokener_error_desc(json_tokener_get_error(tokener)));
        }
        bool renew = add_keys(object, header) || !header->len;
        if ((renew && !ns_entries_set_header(entries, header, error)) ||
            !ns_entries_take(entries, &(Row){ header, object, text }, error))
            return false;
        advance(log, start, (size_t)(at - start));
    }
    if (listed ? *at != ']' || at[1 + strspn(at + 1, SPACE)] : *at)
        return ns_log_fail(log, error, "%s",
                           *at ? "this is not a JSON list of objects" : "the JSON list is cut short");
    return ns_entries_finish(entries, error);
}

static bool recognise(const NsLog *log)
{
    return ns_format_starts_with(log, "\\A\\s*(\\[\\s*[{\\]]|\\{\\s*\")");
}

const NsFormat ns_format_json = { "json", recognise, read_log };
