/* What ns_place_describe gives, laid out for people. */
#pragma once

#include "common/error.h"
#include "common/json.h"

void ns_show_place(json_object *answer);

/* One sentence, such as "With 3 servers, 1.0 GiB from hq reaches 18 nodes in 107s." Free with g_free. */
char *ns_place_headline(json_object *answer);

/* Writes an SVG file. The answer must have been described with `drawn`. */
bool ns_draw_place(json_object *answer, const char *path, GError **error);
