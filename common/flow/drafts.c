/* From rules to drafts of steps, and the files that each makes. */
#include "common/flow/rules.h"
#include "common/quantity.h"
#include "common/quote.h"
#include "common/text.h"
#include "common/units.h"

#include <fnmatch.h>

#define FAIL(drafts, rule, error, ...) ns_fail_at(error, (drafts)->rules->path, (rule)->line, __VA_ARGS__)

const char *drafts_path(const Drafts *drafts, const Draft *draft, const char *word, uint64_t unit,
                        GString *scratch, GError **error)
{
    const NsStepSpec *spec = &draft->rule->spec;
    const char *path = word;
    const char *fault = NULL;
    if (spec->kind == NS_STEP_RANGE && ns_command_word_varies(spec, word))
        fault = "would depend on where the range is cut; use {unit}";
    else if (strstr(word, "{}") && !draft->subtask.values.size)
        fault = spec->kind == NS_STEP_RANGE ? "has {}, but a range has {unit}"
                                            : "has {}, but the rule has no .array or .each";
    if (strchr(word, '{') && (draft->subtask.values.size || unit != NS_ALL_UNITS)) {
        ns_command_expand_path(spec, unit == NS_ALL_UNITS ? &draft->subtask : &(NsSubtask){ unit, 1 }, word,
                               false, scratch);
        path = scratch->str;
    }
    if (!ns_path_is_inside(path)) {
        g_autofree char *inside = ns_path_within(NULL, path);
        if (inside && *inside)
            path = g_string_assign(scratch, inside)->str;
        else if (inside)
            fault = "is the whole submit folder; name what is in it, as with *";
        else
            fault = "does not lie inside the submit folder; link to it from there with `ln -s`";
    }
    if (strlen(path) >= PATH_MAX)
        fault = "is too long for a path";
    g_autofree char *shown = fault ? ns_quote(path) : NULL;
    return !fault || FAIL(drafts, draft->rule, error, "%.300s %s", shown, fault) ? path : NULL;
}

Known *drafts_add_known(Drafts *drafts, const char *path, uint32_t draft)
{
    Known *known = g_new(Known, 1);
    *known = (Known){ rules_keep(drafts->rules, path), draft, NS_ALL_UNITS, .order = drafts->known->len,
                      .file = UINT32_MAX };
    g_ptr_array_add(drafts->known, known);
    g_hash_table_insert(drafts->by_path, (char *)known->path, known);
    return known;
}

Known *drafts_maker_above(const Drafts *drafts, const char *path)
{
    g_autofree char *above = strchr(path, '/') ? g_strdup(path) : NULL;
    for (char *slash; above && (slash = strrchr(above, '/'));) {
        *slash = '\0';
        Known *known = g_hash_table_lookup(drafts->by_path, above);
        if (known && known->draft != NS_NO_STEP && !known->phony)
            return known;
    }
    return NULL;
}

/* A backup is kept when a file comes back, as NAME.~1~. */
bool drafts_is_made(const Drafts *drafts, const char *path)
{
    const char *backup = g_str_has_suffix(path, "~") ? g_strrstr(path, ".~") : NULL;
    g_autofree char *name = backup ? g_strndup(path, (gsize)(backup - path)) : NULL;
    const Known *known = g_hash_table_lookup(drafts->by_path, name ? name : path);
    return (known && known->draft != NS_NO_STEP) || drafts_maker_above(drafts, path);
}

static const Rule *rule_of(const Drafts *drafts, const Known *known)
{
    return g_array_index(drafts->drafts, Draft, known->draft).rule;
}

/* What the rule's other steps might be named; or NULL if that could as well be a file of the user's, as one
 * that lies beside the sources and is not numbered could. */
static char *pattern_of_siblings(const Rule *rule, uint32_t output)
{
    const char *word = rule->outputs.data;
    for (uint32_t i = 0; i < output; i++)
        word += strlen(word) + 1;
    bool numbered = rule->spec.kind != NS_STEP_LINES;
    if (!strchr(word, '{') || (!numbered && !memchr(word, '/', strcspn(word, "{"))))
        return NULL;
    GString *pattern = g_string_new(NULL);
    for (const char *at = word + (g_str_has_prefix(word, "./") ? 2 : 0); *at; at++) {
        const char *end = *at == '{' ? strchr(at, '}') : NULL;
        if (end)
            g_string_append(pattern, numbered ? "+([0-9])" : "*");
        else
            g_string_append_c(g_string_append_c(pattern, '\\'), *at);
        at = end ? end : at;
    }
    return g_string_free(pattern, FALSE);
}

static bool check_siblings(const Drafts *drafts, const Draft *draft, const Known *made,
                           const GPtrArray *sources, GError **error)
{
    g_autofree char *pattern = pattern_of_siblings(rule_of(drafts, made), made->output);
    for (guint i = 0; pattern && i < sources->len; i++) {
        if (fnmatch(pattern, g_ptr_array_index(sources, i), FNM_EXTMATCH) != 0)
            continue;
        g_autofree char *shown = ns_quote(g_ptr_array_index(sources, i));
        return FAIL(
            drafts, draft->rule, error,
            "%s would be an input, but it is named like the outputs of the rule at line %u, which does "
            "not make it. Remove it if an earlier run left it, or else list it by its name",
            shown, rule_of(drafts, made)->line);
    }
    return true;
}

bool drafts_check_strays(const Drafts *drafts, const Draft *draft, GError **error)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    for (guint i = 0; i < draft->needs->len; i++) {
        const Known *known = g_array_index(draft->needs, Need, i).known;
        if (known->draft == NS_NO_STEP && !known->spelt)
            g_ptr_array_add(sources, (char *)known->path);
    }
    g_autoptr(GHashTable) checked = sources->len ? g_hash_table_new(NULL, NULL) : NULL;
    for (guint i = 0; checked && i < draft->needs->len; i++) {
        const Known *known = g_array_index(draft->needs, Need, i).known;
        /* An address within the rule's outputs stands for that output. */
        if (known->draft != NS_NO_STEP &&
            g_hash_table_add(checked, (char *)rule_of(drafts, known)->outputs.data + known->output) &&
            !check_siblings(drafts, draft, known, sources, error))
            return false;
    }
    return true;
}

static bool add_made(Drafts *drafts, Draft *draft, const char *path, uint64_t unit, uint32_t output,
                     GError **error)
{
    const NsFlowOptions *options = drafts->rules->options;
    const Known *other = g_hash_table_lookup(drafts->by_path, path);
    bool taken = options->has_file && options->has_file(options->data, path);
    g_autofree char *shown = other || taken ? ns_quote(path) : NULL;
    if (taken)
        return FAIL(drafts, draft->rule, error, "the job has a file %s already", shown);
    if (other && rule_of(drafts, other) == draft->rule)
        return FAIL(drafts, draft->rule, error, "the rule makes %s more than once", shown);
    if (other)
        return FAIL(drafts, draft->rule, error, "%s is made by the rule at line %u too", shown,
                    rule_of(drafts, other)->line);
    Known *known = drafts_add_known(drafts, path, drafts->drafts->len - 1);
    known->unit = unit;
    known->output = output;
    known->phony = g_hash_table_contains(drafts->rules->phony, path);
    draft->made++;
    drafts->made++;
    return true;
}

static bool add_step(Drafts *drafts, const Rule *rule, NsSubtask subtask, GString *scratch, GError **error)
{
    g_array_append_vals(drafts->drafts, &(Draft){ rule, subtask, drafts->made }, 1);
    Draft *draft = &g_array_index(drafts->drafts, Draft, drafts->drafts->len - 1);
    uint32_t output = 0;
    NS_FOR_EACH_TEXT (word, rule->outputs) {
        bool each_unit = ns_command_path_has_unit(&rule->spec, word);
        uint64_t count = each_unit ? rule->spec.units : 1;
        if (count > NS_MAX_FILES - drafts->made)
            return FAIL(drafts, rule, error, "a workflow makes at most %s files",
                        ns_count_text(NS_MAX_FILES).text);
        if (strchr(word, '*'))
            return FAIL(drafts, rule, error, "an output cannot have a wildcard; name a folder for the files");
        for (uint64_t i = 0; i < count; i++) {
            uint64_t unit = each_unit ? i : NS_ALL_UNITS;
            const char *path = drafts_path(drafts, draft, word, unit, scratch, error);
            if (!path || !add_made(drafts, draft, path, unit, output, error))
                return false;
        }
        output++;
    }
    return true;
}

/* A rule with no command gives more inputs to another, or else names a group of files. */
static bool add_group(Drafts *drafts, const Rule *rule, NsSubtask subtask, GString *scratch, GError **error)
{
    const Draft draft = { rule, subtask };
    NS_FOR_EACH_TEXT (word, rule->outputs) {
        const char *name = drafts_path(drafts, &draft, word, NS_ALL_UNITS, scratch, error);
        if (!name)
            return false;
        const Known *made = g_hash_table_lookup(drafts->by_path, name);
        if (!made && !g_hash_table_contains(drafts->groups, name))
            g_hash_table_insert(drafts->groups, (char *)rules_keep(drafts->rules, name),
                                g_ptr_array_new_with_free_func(g_free));
        GPtrArray **more = made ? &g_array_index(drafts->drafts, Draft, made->draft).more : NULL;
        if (more && !*more)
            *more = g_ptr_array_new_with_free_func(g_free);
        GPtrArray *members = more ? *more : g_hash_table_lookup(drafts->groups, name);
        NS_FOR_EACH_TEXT (input, rule->inputs) {
            const char *path = drafts_path(drafts, &draft, input, NS_ALL_UNITS, scratch, error);
            if (!path)
                return false;
            Line member = { rules_keep(drafts->rules, path), rule->line };
            g_ptr_array_add(members, g_memdup2(&member, sizeof member));
        }
    }
    return true;
}

static GBytes *list_values(Drafts *drafts, Rule *rule, GError **error)
{
    g_autoptr(GString) table = g_string_new(NULL);
    NS_FOR_EACH_TEXT (value, rule->values) {
        g_autoptr(GPtrArray) paths = g_ptr_array_new();
        if (strpbrk(value, "*?["))
            inputs_match(drafts, value, NS_NO_STEP, paths);
        if (!paths->len && strchr(value, '*')) {
            FAIL(drafts, rule, error, ".each: no file here, or that a rule above makes, matches %s", value);
            return NULL;
        }
        if (!paths->len)
            ns_texts_add(table, value);
        for (guint i = 0; i < paths->len; i++) {
            ns_texts_add(table, g_ptr_array_index(paths, i));
            if (!g_hash_table_contains(drafts->by_path, g_ptr_array_index(paths, i)))
                g_ptr_array_add(drafts->found, g_ptr_array_index(paths, i));
        }
    }
    if (rule->spec.kind == NS_STEP_LINES)
        rule->spec.units = ns_texts_count(ns_texts_of(table));
    return g_string_free_to_bytes(g_steal_pointer(&table));
}

static bool add_rule(Drafts *drafts, Rule *rule, GString *scratch, GError **error)
{
    bool (*add)(Drafts *, const Rule *, NsSubtask, GString *, GError **) =
        rule->commands ? add_step : add_group;
    if (rule->spec.block && rule->spec.kind != NS_STEP_RANGE)
        return FAIL(drafts, rule, error, ".block needs .range");
    if (!rule->commands && (rule->spec.kind == NS_STEP_RANGE || rule->remarks))
        return FAIL(drafts, rule, error, "the rule has settings, but no command");
    if (rule->spec.kind == NS_STEP_SINGLE || rule->spec.kind == NS_STEP_RANGE)
        return add(drafts, rule, (NsSubtask){ 0, 1 }, scratch, error);
    g_autoptr(GBytes) table = list_values(drafts, rule, error);
    if (table && rule->spec.units > NS_MAX_STEPS - MIN(drafts->drafts->len, NS_MAX_STEPS))
        return FAIL(drafts, rule, error, "a workflow has at most %s steps; a .range is only one",
                    ns_count_text(NS_MAX_STEPS).text);
    g_autoptr(NsUnits) units = table ? ns_units_new(&rule->spec, table, error) : NULL;
    for (uint64_t unit = 0; units && unit < rule->spec.units; unit++) {
        ns_units_values(units, unit, scratch);
        if (!add(drafts, rule, (NsSubtask){ unit, 1, rules_keep_texts(drafts->rules, scratch) }, scratch,
                 error))
            return false;
    }
    return units != NULL;
}

static bool check_nesting(const Drafts *drafts, GError **error)
{
    for (uint32_t i = 0; i < drafts->made; i++) {
        const Known *known = g_ptr_array_index(drafts->known, i);
        const Known *above = drafts_maker_above(drafts, known->path);
        if (above)
            return FAIL(drafts, rule_of(drafts, known), error,
                        "%s lies in %s, which the rule at line %u makes", known->path, above->path,
                        rule_of(drafts, above)->line);
    }
    return drafts->drafts->len <= NS_MAX_STEPS ||
           ns_fail(error, NS_ERROR_USAGE, "%s has more than %s steps", drafts->rules->path,
                   ns_count_text(NS_MAX_STEPS).text);
}

static void clear_draft(void *data)
{
    Draft *draft = data;
    g_clear_pointer(&draft->more, g_ptr_array_unref);
    g_clear_pointer(&draft->needs, g_array_unref);
    g_clear_pointer(&draft->named, g_ptr_array_unref);
}

static bool make_without(Drafts *drafts, Rules *rules, GHashTable *left, GError **error)
{
    *drafts =
        (Drafts){ rules,
                  g_array_new(FALSE, FALSE, sizeof(Draft)),
                  g_ptr_array_new_with_free_func(g_free),
                  g_hash_table_new(g_str_hash, g_str_equal),
                  g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
                  .found = g_ptr_array_new(),
                  g_hash_table_ref(left),
                  g_ptr_array_new() };
    g_array_set_clear_func(drafts->drafts, clear_draft);
    g_autoptr(GString) scratch = g_string_new(NULL);
    for (int groups = 0; groups <= 1; groups++) {
        for (guint i = 0; i < rules->all->len; i++) {
            Rule *rule = &g_array_index(rules->all, Rule, i);
            if ((rule->commands == NULL) == groups && !add_rule(drafts, rule, scratch, error))
                return false;
        }
    }
    return check_nesting(drafts, error);
}

/* Only when all rules are through is it known which of the files that .each has found are outputs. */
bool drafts_make(Drafts *drafts, Rules *rules, GError **error)
{
    g_autoptr(GHashTable) left = g_hash_table_new(g_str_hash, g_str_equal);
    if (!make_without(drafts, rules, left, error))
        return false;
    for (guint i = 0; i < drafts->found->len; i++)
        if (drafts_is_made(drafts, g_ptr_array_index(drafts->found, i)))
            g_hash_table_add(left, g_ptr_array_index(drafts->found, i));
    if (!g_hash_table_size(left))
        return true;
    drafts_clear(drafts);
    return make_without(drafts, rules, left, error);
}

void drafts_clear(Drafts *drafts)
{
    g_array_unref(drafts->drafts);
    g_ptr_array_unref(drafts->known);
    g_hash_table_unref(drafts->by_path);
    g_hash_table_unref(drafts->groups);
    g_clear_pointer(&drafts->mentions, g_hash_table_unref);
    g_clear_pointer(&drafts->filled, g_hash_table_unref);
    g_ptr_array_unref(drafts->found);
    g_hash_table_unref(drafts->left);
    g_ptr_array_unref(drafts->sorted);
}
