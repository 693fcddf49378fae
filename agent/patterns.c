#include "agent/patterns.h"

#include <fnmatch.h>

typedef struct {
    char *text;
    char *shallow; /* without its "**" and the slash after, or NULL */
    bool met;
} Pattern;

struct NsPatterns {
    GPtrArray *all;
    GPtrArray *globs;
    GHashTable *plain; /* those without wildcards, of which a range may have one a unit */
};

static void free_pattern(void *data)
{
    Pattern *pattern = data;
    g_free(pattern->text);
    g_free(pattern->shallow);
    g_free(pattern);
}

static void add(NsPatterns *patterns, const char *text)
{
    g_autofree char *inside = ns_path_within(NULL, text);
    if (inside && g_hash_table_contains(patterns->plain, inside))
        return;
    Pattern *pattern = g_new0(Pattern, 1);
    pattern->text = g_strdup(!inside ? text : *inside ? inside : "*");
    g_ptr_array_add(patterns->all, pattern);
    if (strstr(pattern->text, "**")) {
        GString *shallow = g_string_new(pattern->text);
        g_string_replace(shallow, "**/", "", 0);
        pattern->shallow = g_string_free(shallow, FALSE);
    }
    if (strpbrk(pattern->text, "*?[\\"))
        g_ptr_array_add(patterns->globs, pattern);
    else
        g_hash_table_insert(patterns->plain, pattern->text, pattern);
}

NsPatterns *ns_patterns_new(const NsStepSpec *step, const NsSubtask *subtask)
{
    NsPatterns *patterns = g_new(NsPatterns, 1);
    *patterns = (NsPatterns){ g_ptr_array_new_with_free_func(free_pattern), g_ptr_array_new(),
                              g_hash_table_new(g_str_hash, g_str_equal) };
    g_autoptr(GString) text = g_string_new(NULL);
    NS_FOR_EACH_TEXT (output, step->outputs) {
        bool each_unit = ns_command_path_has_unit(step, output);
        for (uint64_t i = 0; i < (each_unit ? subtask->count : 1); i++) {
            ns_command_expand_path(step, each_unit ? &(NsSubtask){ subtask->first + i, 1 } : subtask, output,
                                   true, text);
            add(patterns, text->str);
        }
    }
    return patterns;
}

void ns_patterns_free(NsPatterns *patterns)
{
    g_hash_table_unref(patterns->plain);
    g_ptr_array_unref(patterns->globs);
    g_ptr_array_unref(patterns->all);
    g_free(patterns);
}

static bool matches(const Pattern *pattern, const char *path)
{
    if (!pattern->shallow)
        return fnmatch(pattern->text, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
    return fnmatch(pattern->text, path, FNM_LEADING_DIR) == 0 ||
           fnmatch(pattern->shallow, path, FNM_LEADING_DIR) == 0;
}

bool ns_patterns_match(NsPatterns *patterns, const char *path)
{
    bool any = false;
    g_autofree char *above = g_strdup(path);
    for (char *end = strchr(above, '\0'); end; end = strrchr(above, '/')) {
        *end = '\0';
        Pattern *pattern = g_hash_table_lookup(patterns->plain, above);
        if (pattern)
            any = pattern->met = true;
    }
    for (guint i = 0; i < patterns->globs->len; i++) {
        Pattern *pattern = g_ptr_array_index(patterns->globs, i);
        if (!(any && pattern->met) && matches(pattern, path))
            any = pattern->met = true;
    }
    return any;
}

const char *ns_patterns_unmet(const NsPatterns *patterns)
{
    for (guint i = 0; i < patterns->all->len; i++) {
        const Pattern *pattern = g_ptr_array_index(patterns->all, i);
        if (!pattern->met)
            return pattern->text;
    }
    return NULL;
}
