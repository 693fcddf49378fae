#include "topology/dialects.h"

#include <string.h>

/* networkx writes 1.E-05. */
char *ns_gml_plain_numbers(const GString *text)
{
    g_autoptr(GRegex) bare_point =
        g_regex_new("\"[^\"]*\"(*SKIP)(*FAIL)|(?<=\\d)\\.(?=[eE])", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(bare_point, text->str, (gssize)text->len, 0, ".0", 0, NULL);
}

typedef struct {
    GHashTable *labels;
    char *id; /* of the vertex that awaits its label, or NULL */
} Drawing;

static void on_element(GMarkupParseContext *context, const char *element, const char **names,
                       const char **values, void *data, GError **error)
{
    Drawing *drawing = data;
    for (size_t i = 0; g_str_equal(element, "node") && names[i]; i++)
        if (g_str_equal(names[i], "id")) {
            g_free(drawing->id);
            drawing->id = g_strdup(values[i]);
        }
}

static void on_text(GMarkupParseContext *context, const char *text, gsize size, void *data, GError **error)
{
    Drawing *drawing = data;
    if (!drawing->id || !g_str_has_suffix(g_markup_parse_context_get_element(context), ":NodeLabel"))
        return;
    g_autofree char *label = g_strstrip(g_strdelimit(g_strndup(text, size), "\r\n\t", ' '));
    if (*label)
        g_hash_table_insert(drawing->labels, g_steal_pointer(&drawing->id), g_steal_pointer(&label));
}

GHashTable *ns_graphml_shown_labels(const GString *text)
{
    static const GMarkupParser parser = { .start_element = on_element, .text = on_text };
    Drawing drawing = { g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), NULL };
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, &drawing, NULL);
    if (strstr(text->str, ":NodeLabel")) /* it is igraph that tells of a damaged file */
        g_markup_parse_context_parse(context, text->str, (gssize)text->len, NULL);
    g_free(drawing.id);
    return drawing.labels;
}

char *ns_resolve_characters(const char *name)
{
    GString *plain = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        size_t digits = g_str_has_prefix(at, "&#") ? strspn(at + 2, G_CSET_DIGITS) : 0;
        gunichar code =
            digits && digits < 8 && at[2 + digits] == ';' ? (gunichar)g_ascii_strtoull(at + 2, NULL, 10) : 0;
        if (code && g_unichar_validate(code)) {
            g_string_append_unichar(plain, code);
            at += 2 + digits;
        } else {
            g_string_append_c(plain, *at);
        }
    }
    return g_string_free(plain, FALSE);
}
