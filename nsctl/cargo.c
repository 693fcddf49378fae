#include "nsctl/cargo.h"

#include "common/command.h"
#include "common/quote.h"

#include <glob.h>

static bool is_shippable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static bool add_inside(const NsCargo *cargo, const char *word, GPtrArray *paths, GError **error)
{
    char *inside = ns_path_within(cargo->folder, word);
    g_autofree char *shown = inside ? NULL : ns_quote(word);
    if (inside)
        g_ptr_array_add(paths, inside);
    return inside || ns_fail(error, NS_ERROR_USAGE,
                             "%s lies outside the submit folder, so it has no place in a sandbox; "
                             "link to it from here with `ln -s`, or submit from a folder above it",
                             shown);
}

static bool resolve_declared(const NsCargo *cargo, const char *word, GPtrArray *paths, GError **error)
{
    struct stat status;
    if (stat(word, &status) == 0)
        return add_inside(cargo, word, paths, error);
    int cause = errno;
    glob_t found = { 0 };
    bool added = strpbrk(word, "*?[") && glob(word, 0, NULL, &found) == 0;
    if (!added) {
        g_autofree char *shown = ns_quote(word);
        ns_fail(error, NS_ERROR_USAGE, "--in: %s: %s", shown, g_strerror(cause));
    }
    for (size_t i = 0; added && i < found.gl_pathc; i++)
        added = add_inside(cargo, found.gl_pathv[i], paths, error);
    globfree(&found);
    return added;
}

bool ns_cargo_resolve(const NsCargo *cargo, const char *word, bool declared, GPtrArray *paths, GError **error)
{
    if (declared)
        return resolve_declared(cargo, word, paths, error);
    if (!*word || !is_shippable(word))
        return true;
    /* An absolute path elsewhere is the node's own. "." and ".." are rarely meant as inputs. */
    g_autofree char *inside = ns_path_within(cargo->folder, word);
    bool passed_over = inside ? !*inside : g_path_is_absolute(word) || !word[strspn(word, "./")];
    return passed_over || add_inside(cargo, word, paths, error);
}

bool ns_cargo_covers(const NsCargo *cargo, const char *path)
{
    g_autofree char *above = g_strdup(path);
    for (char *end = strchr(above, '\0'); end; end = strrchr(above, '/')) {
        *end = '\0';
        if (g_hash_table_contains(cargo->paths, above))
            return true;
    }
    return g_hash_table_contains(cargo->paths, "");
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *ns_cargo_list(GHashTable *set)
{
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, set);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);)
        g_ptr_array_add(list, path);
    g_ptr_array_sort(list, compare_paths);
    return list;
}

/* Notes the deepest folder that exists here and that the fixed start of the word leads through. */
static void note_folder(NsCargo *cargo, const char *word)
{
    g_autofree char *start = g_strndup(word, strcspn(word, "{*?["));
    for (char *slash; (slash = strrchr(start, '/'));) {
        *slash = '\0';
        g_autofree char *inside = ns_path_within(cargo->folder, start);
        if (inside && *inside && strlen(inside) < PATH_MAX && g_file_test(inside, G_FILE_TEST_IS_DIR)) {
            g_hash_table_add(cargo->folders, g_steal_pointer(&inside));
            return;
        }
    }
}

static void add_unit_path(NsCargo *cargo, const char *pattern, bool declared)
{
    for (guint i = 0; i < cargo->unit_paths->len; i++)
        if (g_str_equal(g_array_index(cargo->unit_paths, NsUnitPath, i).pattern, pattern))
            return;
    g_array_append_vals(cargo->unit_paths, &(NsUnitPath){ g_strdup(pattern), declared }, 1);
}

/* Sets *shipped if the word names something. */
static bool add_fixed(NsCargo *cargo, const char *word, bool declared, bool *shipped, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!ns_cargo_resolve(cargo, word, declared, paths, error))
        return false;
    for (guint i = 0; i < paths->len; i++)
        g_hash_table_add(cargo->paths, g_strdup(g_ptr_array_index(paths, i)));
    *shipped = paths->len > 0;
    return true;
}

static bool add_input(NsCargo *cargo, const NsStepSpec *step, const char *input, GError **error)
{
    if (step->kind == NS_STEP_RANGE && ns_command_word_varies(step, input))
        return ns_fail(error, NS_ERROR_USAGE, "--in: %s would depend on where the range is cut; use {unit}",
                       input);
    if (!ns_command_path_varies(step, input))
        return add_fixed(cargo, input, true, &(bool){ false }, error);
    add_unit_path(cargo, input, true);
    return true;
}

static void add_varying(NsCargo *cargo, const NsStepSpec *step, const char *word)
{
    size_t lists =
        step->kind == NS_STEP_PRODUCT && g_str_equal(word, "{}") ? ns_numbers_count(step->shape) : 0;
    for (size_t list = 1; list <= lists; list++) {
        g_autofree char *one = g_strdup_printf("{%zu}", list);
        add_unit_path(cargo, one, false);
    }
    if (!lists && step->kind != NS_STEP_RANGE)
        add_unit_path(cargo, word, false);
}

/* "./" and the rest, if the text is an absolute path below the submit folder; else NULL. */
static char *as_relative(const NsCargo *cargo, const char *text)
{
    g_autofree char *inside = g_path_is_absolute(text) ? ns_path_within(cargo->folder, text) : NULL;
    return inside && *inside ? g_strconcat(".", text + strlen(cargo->folder), NULL) : NULL;
}

/* The path may follow an equals sign. Adds the argument, as the sandbox needs it, to `rewritten`. */
static bool add_argument(NsCargo *cargo, const NsStepSpec *step, const char *word, GString *rewritten,
                         GError **error)
{
    const char *equals = is_shippable(word) ? NULL : strchr(word, '=');
    const char *text = equals ? equals + 1 : word;
    g_autofree char *relative = as_relative(cargo, text);
    bool shipped = ns_command_word_varies(step, text);
    if (relative && !rewritten)
        return true; /* shell code is never changed, so it would not use a copy */
    note_folder(cargo, text);
    if (shipped)
        add_varying(cargo, step, relative ? relative : text);
    else if (!add_fixed(cargo, text, false, &shipped, error))
        return false;
    if (rewritten)
        ns_texts_add(g_string_append_len(rewritten, word, text - word),
                     shipped && relative ? relative : text);
    return true;
}

static bool add_program(NsCargo *cargo, const NsStepSpec *step, const char *word, GError **error)
{
    cargo->program_varies = ns_command_word_varies(step, word);
    if (cargo->program_varies) {
        add_varying(cargo, step, word);
        return true;
    }
    return ns_program_locate(cargo->folder, word, &cargo->program, error);
}

static bool read_words(NsCargo *cargo, const NsStepSpec *step, GString *rewritten, GError **error)
{
    const char *first = step->command.data;
    if (!add_program(cargo, step, first, error))
        return false;
    ns_texts_add(rewritten, cargo->program.word ? cargo->program.word : first);
    for (const char *word = first; (word = ns_texts_next(step->command, word));)
        if (!add_argument(cargo, step, word, rewritten, error))
            return false;
    return true;
}

/* Shell code is only split into words and at its operators. What it builds at run time needs --in. */
static bool read_shell_code(NsCargo *cargo, const NsStepSpec *step, GString *rewritten, GError **error)
{
    g_autofree const char **words = ns_texts_vector(step->command);
    g_autofree char *code = g_strjoinv(" ", (char **)words);
    g_auto(GStrv) tokens = NULL;
    if (!g_shell_parse_argv(code, NULL, &tokens, NULL))
        tokens = g_strsplit_set(code, " \t\n", -1);
    for (char **token = tokens; *token; token++) {
        g_auto(GStrv) pieces =
            is_shippable(*token) ? g_strsplit(*token, "\n", 1) : g_strsplit_set(*token, "<>|;&()`", -1);
        for (char **piece = pieces; *piece; piece++) {
            bool is_program = token == tokens && piece == pieces && **piece && !strpbrk(*piece, "/=");
            if (!(is_program ? add_program(cargo, step, *piece, error)
                             : add_argument(cargo, step, *piece, NULL, error)))
                return false;
        }
    }
    if (cargo->program.word) {
        g_autofree char *programs = g_path_get_dirname(cargo->program.word);
        g_autofree char *quoted = g_shell_quote(programs);
        g_string_append_printf(rewritten, "PATH=%s%s:$PATH; ", cargo->program.source ? "$PWD/" : "", quoted);
    }
    g_string_append_len(rewritten, step->command.data, (gssize)step->command.size);
    return true;
}

static void rewrite_values(const NsCargo *cargo, GString *table)
{
    size_t kept = 0;
    NsTexts values = ns_texts_of(table);
    for (const char *value = values.size ? values.data : NULL, *next; value; value = next) {
        g_autofree char *relative = as_relative(cargo, value);
        const char *text = relative && is_shippable(value) ? relative : value;
        size_t size = strlen(text) + 1;
        next = ns_texts_next(values, value);
        memmove(table->str + kept, text, size);
        kept += size;
    }
    g_string_truncate(table, kept);
}

static bool has_placeholder(const NsStepSpec *step)
{
    NS_FOR_EACH_TEXT (word, step->command)
        if (ns_command_word_varies(step, word))
            return true;
    return false;
}

static void clear_unit_path(void *path)
{
    g_free(((NsUnitPath *)path)->pattern);
}

NsCargo *ns_cargo_new(const char *folder, const NsStepSpec *step, char *const *inputs, GString *command,
                      GString *table, GError **error)
{
    g_autoptr(NsCargo) cargo = g_new(NsCargo, 1);
    *cargo = (NsCargo){ folder, .paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        .folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        .unit_paths = g_array_new(FALSE, FALSE, sizeof(NsUnitPath)) };
    g_array_set_clear_func(cargo->unit_paths, clear_unit_path);
    for (; inputs && *inputs; inputs++)
        if (!add_input(cargo, step, *inputs, error))
            return NULL;
    NS_FOR_EACH_TEXT (output, step->outputs)
        note_folder(cargo, output);
    note_folder(cargo, step->checkpoint ? step->checkpoint : "");
    if ((step->kind == NS_STEP_LINES || step->kind == NS_STEP_PRODUCT) && !has_placeholder(step))
        add_varying(cargo, step, "{}");
    g_autoptr(GString) rewritten = g_string_new(NULL);
    if (!(step->shell ? read_shell_code : read_words)(cargo, step, rewritten, error))
        return NULL;
    g_string_append_len(g_string_truncate(command, 0), rewritten->str, (gssize)rewritten->len);
    rewrite_values(cargo, table);
    return g_steal_pointer(&cargo);
}

void ns_cargo_free(NsCargo *cargo)
{
    ns_program_clear(&cargo->program);
    g_hash_table_unref(cargo->paths);
    g_hash_table_unref(cargo->folders);
    g_array_unref(cargo->unit_paths);
    g_free(cargo);
}
