/* JSON that stays valid whatever bytes and numbers go into it. */
#pragma once

#include "common/bytes.h"

#include <json.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tokener, json_tokener_free)

/* Keys must be static strings. NULL, an empty text and a number that is not finite all become null. */
void ns_json_set(json_object *object, const char *key, json_object *value);
void ns_json_set_text(json_object *object, const char *key, const char *text);
void ns_json_set_int(json_object *object, const char *key, int64_t number);
void ns_json_set_count(json_object *object, const char *key, uint64_t count);
void ns_json_set_real(json_object *object, const char *key, double number);
void ns_json_set_bool(json_object *object, const char *key, bool truth);

/* The values that those would set. */
json_object *ns_json_new_text(const char *text);
json_object *ns_json_new_real(double number);

/* Sets "text" if the bytes are UTF-8 with no NUL, and "base64" if not. */
void ns_json_set_content(json_object *object, NsBytes content);
GBytes *ns_json_content(json_object *object);

/* Both return the new member, which its parent owns. */
json_object *ns_json_add_list(json_object *object, const char *key);
json_object *ns_json_add_item(json_object *list);

/* A missing or null member gives "", 0, NaN or an empty list. */
const char *ns_json_text(json_object *object, const char *key);
uint64_t ns_json_count(json_object *object, const char *key);
double ns_json_real(json_object *object, const char *key);
size_t ns_json_length(json_object *list);

/* On one line. The text belongs to the object. */
const char *ns_json_print(json_object *object);
