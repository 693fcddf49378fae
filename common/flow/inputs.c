/* From the words after a rule's colon to files: those that steps make, and sources. */
#include "common/flow/rules.h"
#include "common/quantity.h"
#include "common/quote.h"
#include "common/text.h"

#include <fnmatch.h>
#include <glob.h>
#include <unistd.h>

#define DEEPEST 64 /* groups in groups */

typedef struct {
    Drafts *drafts;
    Draft *draft;
    uint32_t index; /* of the draft; one past the last for the goals */
    uint64_t unit;
    uint32_t line;
    bool implied; /* by its command */
} Search;

static int compare_paths(const void *left, const void *right)
{
    return strcmp((*(Known *const *)left)->path, (*(Known *const *)right)->path);
}

static int compare_orders(const void *left, const void *right)
{
    uint32_t a = (*(Known *const *)left)->order;
    uint32_t b = (*(Known *const *)right)->order;
    return (a > b) - (a < b);
}

/* What is made, and starts with the first `length` bytes of the pattern, in the order of the rules. With
 * `whole`, it must match the rest too. */
static GPtrArray *find_made(Drafts *drafts, const char *pattern, size_t length, bool whole, uint32_t except)
{
    GPtrArray *sorted = drafts->sorted;
    if (sorted->len < drafts->made) {
        while (sorted->len < drafts->made)
            g_ptr_array_add(sorted, g_ptr_array_index(drafts->known, sorted->len));
        g_ptr_array_sort(sorted, compare_paths);
    }
    Known **all = (Known **)sorted->pdata;
    guint at = 0;
    for (guint end = sorted->len; at < end;) {
        guint middle = (at + end) / 2;
        if (strncmp(all[middle]->path, pattern, length) < 0)
            at = middle + 1;
        else
            end = middle;
    }
    GPtrArray *found = g_ptr_array_new();
    for (; at < sorted->len && strncmp(all[at]->path, pattern, length) == 0; at++)
        if (all[at]->draft != except && !all[at]->phony &&
            (!whole || fnmatch(pattern, all[at]->path, FNM_PATHNAME | FNM_PERIOD) == 0))
            g_ptr_array_add(found, all[at]);
    g_ptr_array_sort(found, compare_orders);
    return found;
}

bool inputs_are_here(const Drafts *drafts)
{
    return drafts->rules->options->sources != NS_SOURCES_OF_JOB;
}

/* What an earlier run has left in the folder counts as made, not as found. */
void inputs_match(Drafts *drafts, const char *pattern, uint32_t except, GPtrArray *paths)
{
    g_autoptr(GPtrArray) made = find_made(drafts, pattern, strcspn(pattern, "*?[\\"), true, except);
    for (guint i = 0; i < made->len; i++)
        g_ptr_array_add(paths, (char *)((Known *)g_ptr_array_index(made, i))->path);
    glob_t found = { 0 };
    if (inputs_are_here(drafts))
        glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (!drafts_is_made(drafts, found.gl_pathv[i]) &&
            !g_hash_table_contains(drafts->left, found.gl_pathv[i]))
            g_ptr_array_add(paths, (char *)rules_keep(drafts->rules, found.gl_pathv[i]));
    globfree(&found);
}

/* A command that only names a made file finds what it would under make: one that another rule has made
 * before. So it closes no cycle, and starts no step that was not asked for. */
static bool may_be_implied(const Search *search, const Known *known)
{
    return known->draft == NS_NO_STEP ||
           (known->file != UINT32_MAX && !known->phony &&
            g_array_index(search->drafts->drafts, Draft, known->draft).rule != search->draft->rule);
}

/* False if the draft has it already, or cannot have it. */
static bool need(const Search *search, Known *known)
{
    if (search->implied && !may_be_implied(search, known))
        return false;
    if (search->unit == NS_ALL_UNITS && known->seen == search->index + 1)
        return false;
    if (search->unit == NS_ALL_UNITS)
        known->seen = search->index + 1;
    known->read |= !search->implied && search->index < search->drafts->drafts->len;
    search->drafts->needs++;
    g_array_append_vals(search->draft->needs, &(Need){ known, search->unit, search->implied }, 1);
    return true;
}

static void name(const Search *search, const char *path)
{
    if (search->unit == NS_ALL_UNITS)
        g_ptr_array_add(search->draft->named, (char *)path);
}

static Known *source(Drafts *drafts, const char *path)
{
    Known *known = g_hash_table_lookup(drafts->by_path, path);
    return known ? known : drafts_add_known(drafts, path, NS_NO_STEP);
}

/* A folder that steps write into is what they make, and what else is in it here. False if it is none. */
static bool need_folder(const Search *search, const char *path)
{
    g_autofree char *start = g_strconcat(path, "/", NULL);
    g_autoptr(GPtrArray) made = find_made(search->drafts, start, strlen(start), false, NS_NO_STEP);
    for (guint i = 0; i < made->len; i++)
        if (((Known *)g_ptr_array_index(made, i))->draft != search->index)
            need(search, g_ptr_array_index(made, i));
    g_autoptr(GDir) folder = made->len && inputs_are_here(search->drafts) ? g_dir_open(path, 0, NULL) : NULL;
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    for (const char *entry; folder && (entry = g_dir_read_name(folder));) {
        g_autofree char *inner = g_strconcat(start, entry, NULL);
        if (!drafts_is_made(search->drafts, inner) && !need_folder(search, inner))
            g_ptr_array_add(rest, source(search->drafts, inner));
    }
    g_ptr_array_sort(rest, compare_paths);
    for (guint i = 0; i < rest->len; i++)
        need(search, g_ptr_array_index(rest, i));
    return made->len > 0;
}

Known *inputs_find_source(Drafts *drafts, const char *path)
{
    const NsFlowOptions *options = drafts->rules->options;
    if (inputs_are_here(drafts))
        return access(path, F_OK) == 0 ? source(drafts, path) : NULL;
    g_autofree char *above = g_strdup(path);
    for (char *end = strchr(above, '\0'); end; end = strrchr(above, '/')) {
        *end = '\0';
        if (options->has_file(options->data, above))
            return source(drafts, above);
    }
    return NULL;
}

bool inputs_check_count(const Drafts *drafts, uint32_t line, GError **error)
{
    return drafts->needs <= 2 * (uint64_t)NS_MAX_READS ||
           ns_fail_at(error, drafts->rules->path, line, "the steps have more than %s inputs in all",
                      ns_count_text(NS_MAX_READS).text);
}

static bool resolve(const Search *search, const char *path, unsigned depth, GError **error);

static bool resolve_group(const Search *search, const GPtrArray *members, unsigned depth, GError **error)
{
    for (guint i = 0; i < members->len; i++) {
        const Line *member = g_ptr_array_index(members, i);
        Search inner = *search;
        inner.line = member->line;
        if (depth == DEEPEST)
            return ns_fail_at(error, search->drafts->rules->path, member->line, "a cycle: %s needs itself",
                              member->text);
        if (!resolve(&inner, member->text, depth + 1, error))
            return false;
    }
    return true;
}

static bool resolve_pattern(const Search *search, const char *pattern)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    inputs_match(search->drafts, pattern, search->index, paths);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = g_ptr_array_index(paths, i);
        if (need_folder(search, path) || need(search, source(search->drafts, path)))
            name(search, path);
    }
    return paths->len > 0;
}

static bool resolve(const Search *search, const char *path, unsigned depth, GError **error)
{
    Drafts *drafts = search->drafts;
    const Rules *rules = drafts->rules;
    const GPtrArray *members = g_hash_table_lookup(drafts->groups, path);
    Known *known = g_hash_table_lookup(drafts->by_path, path);
    drafts->needs++;
    if (!inputs_check_count(drafts, search->line, error))
        return false;
    if (members && !resolve_group(search, members, depth, error))
        return false;
    if (members && (g_hash_table_contains(rules->phony, path) || !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return true;
    known = known ? known : drafts_maker_above(drafts, path);
    if (!known && need_folder(search, path)) {
        name(search, rules_keep(rules, path));
        return true;
    }
    known = known ? known : inputs_find_source(drafts, path);
    if (!known && strpbrk(path, "*?[") && resolve_pattern(search, path))
        return true;
    if (!known && rules->options->sources == NS_SOURCES_ASSUMED && search->line)
        known = source(drafts, path);
    if (known) {
        bool is_itself = g_str_equal(known->path, path);
        const char *kept = is_itself ? known->path : rules_keep(rules, path);
        known->spelt = true;
        if (!is_itself && strpbrk(path + strlen(known->path), "*?["))
            g_hash_table_add(rules->open, (char *)kept);
        if ((need(search, known) || !is_itself) && !known->phony)
            name(search, kept);
        return true;
    }
    g_autofree char *shown = ns_quote(path);
    if (!search->line)
        return ns_fail(error, NS_ERROR_USAGE, "%s has no rule for %s", rules->path, shown);
    return ns_fail_at(error, rules->path, search->line, "the input %s is missing: no rule makes it, and %s",
                      shown,
                      inputs_are_here(drafts) ? "it is not in this folder" : "the job does not have it");
}

bool inputs_resolve(Drafts *drafts, Draft *draft, GError **error)
{
    const Rule *rule = draft->rule;
    uint32_t index = rule->line ? (uint32_t)(draft - (Draft *)drafts->drafts->data) : drafts->drafts->len;
    Search search = { drafts, draft, index, NS_ALL_UNITS, rule->line };
    g_autoptr(GString) scratch = g_string_new(NULL);
    draft->needs = g_array_new(FALSE, FALSE, sizeof(Need));
    draft->named = g_ptr_array_new();
    NS_FOR_EACH_TEXT (word, rule->inputs) {
        bool each_unit = ns_command_path_has_unit(&rule->spec, word);
        search.unit = NS_ALL_UNITS;
        if (each_unit)
            name(&search, word);
        for (uint64_t i = 0; i < (each_unit ? rule->spec.units : 1); i++) {
            search.unit = each_unit ? i : NS_ALL_UNITS;
            const char *path = drafts_path(drafts, draft, word, search.unit, scratch, error);
            if (!path || !resolve(&search, path, 0, error))
                return false;
        }
    }
    search.unit = NS_ALL_UNITS;
    return (!draft->more || resolve_group(&search, draft->more, 0, error)) &&
           (!rule->line || drafts_check_strays(drafts, draft, error));
}

static Search search_for_implied(Drafts *drafts, Draft *draft)
{
    return (Search){ drafts, draft, (uint32_t)(draft - (Draft *)drafts->drafts->data), NS_ALL_UNITS,
                     .implied = true };
}

void inputs_close(Drafts *drafts, Draft *draft)
{
    draft->listed = draft->needs->len;
    for (guint i = 0; i < draft->needs->len; i++)
        if (g_array_index(draft->needs, Need, i).unit == NS_ALL_UNITS)
            g_array_index(draft->needs, Need, i).known->seen = search_for_implied(drafts, draft).index + 1;
}

static bool has_folder_above(const Search *search, const char *path)
{
    g_autofree char *above = strchr(path, '/') ? g_strdup(path) : NULL;
    for (char *slash; above && (slash = strrchr(above, '/'));) {
        *slash = '\0';
        const Known *known = g_hash_table_lookup(search->drafts->by_path, above);
        if (known && known->seen == search->index + 1)
            return true;
    }
    return false;
}

void inputs_imply(Drafts *drafts, Draft *draft, const char *path)
{
    Search search = search_for_implied(drafts, draft);
    Known *known = g_hash_table_lookup(drafts->by_path, path);
    known = known ? known : drafts_maker_above(drafts, path);
    if (has_folder_above(&search, path) || (!known && drafts_is_made(drafts, path)))
        return;
    if (!known && g_hash_table_contains(drafts->filled, path))
        need_folder(&search, path);
    else if (known || (known = inputs_find_source(drafts, path)))
        need(&search, known);
}
