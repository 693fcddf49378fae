#include "common/json.h"

#include "common/quote.h"

#include <math.h>

void ns_json_set(json_object *object, const char *key, json_object *value)
{
    json_object_object_add_ex(object, key, value, JSON_C_OBJECT_ADD_CONSTANT_KEY);
}

json_object *ns_json_new_text(const char *text)
{
    g_autofree char *quoted = text && !ns_is_printable(text) ? ns_quote(text) : NULL;
    return text && *text ? json_object_new_string(quoted ? quoted : text) : NULL;
}

void ns_json_set_text(json_object *object, const char *key, const char *text)
{
    ns_json_set(object, key, ns_json_new_text(text));
}

void ns_json_set_int(json_object *object, const char *key, int64_t number)
{
    ns_json_set(object, key, json_object_new_int64(number));
}

void ns_json_set_count(json_object *object, const char *key, uint64_t count)
{
    ns_json_set(object, key, json_object_new_uint64(count));
}

json_object *ns_json_new_real(double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, fabs(number) < 1e6 ? "%.10g" : "%.3f", number);
    return isfinite(number) ? json_object_new_double_s(number, text) : NULL;
}

void ns_json_set_real(json_object *object, const char *key, double number)
{
    ns_json_set(object, key, ns_json_new_real(number));
}

void ns_json_set_bool(json_object *object, const char *key, bool truth)
{
    ns_json_set(object, key, json_object_new_boolean(truth));
}

void ns_json_set_content(json_object *object, NsBytes content)
{
    const char *text = content.size ? (const char *)content.data : "";
    if (g_utf8_validate_len(text, content.size, NULL)) {
        ns_json_set(object, "text", json_object_new_string_len(text, (int)content.size));
    } else {
        g_autofree char *encoded = g_base64_encode(content.data, content.size);
        ns_json_set(object, "base64", json_object_new_string(encoded));
    }
}

GBytes *ns_json_content(json_object *object)
{
    const char *text = ns_json_text(object, "text");
    if (*text)
        return g_bytes_new(text, strlen(text));
    gsize size;
    guchar *data = g_base64_decode(ns_json_text(object, "base64"), &size);
    return g_bytes_new_take(data, size);
}

json_object *ns_json_add_list(json_object *object, const char *key)
{
    json_object *list = json_object_new_array();
    ns_json_set(object, key, list);
    return list;
}

json_object *ns_json_add_item(json_object *list)
{
    json_object *item = json_object_new_object();
    json_object_array_add(list, item);
    return item;
}

const char *ns_json_text(json_object *object, const char *key)
{
    const char *text = json_object_get_string(json_object_object_get(object, key));
    return text ? text : "";
}

uint64_t ns_json_count(json_object *object, const char *key)
{
    return json_object_get_uint64(json_object_object_get(object, key));
}

double ns_json_real(json_object *object, const char *key)
{
    json_object *member = json_object_object_get(object, key);
    return member ? json_object_get_double(member) : NAN;
}

size_t ns_json_length(json_object *list)
{
    return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

const char *ns_json_print(json_object *object)
{
    return json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
}
