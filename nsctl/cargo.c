#include "nsctl/cargo.h"

#include "common/command.h"
#include "common/quote.h"
#include "common/tree.h"

#include <glob.h>
#include <unistd.h>

static bool is_shippable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static bool is_same_file(const char *left, const char *right)
{
    struct stat a;
    struct stat b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool add_inside(const NsCargo *cargo, const char *word, GPtrArray *paths, GError **error)
{
    g_autofree char *inside = ns_path_within(cargo->folder, word);
    if (inside && (!strstr(word, "..") || is_same_file(word, *inside ? inside : "."))) {
        g_ptr_array_add(paths, g_steal_pointer(&inside));
        return true;
    }
    g_autofree char *shown = ns_quote(word);
    if (inside)
        return ns_fail(error, NS_ERROR_USAGE,
                       "%s climbs out of a link with \"..\"; name the file by a plain path", shown);
    return ns_fail(error, NS_ERROR_USAGE,
                   "%s lies outside the submit folder, so it has no place in a sandbox; "
                   "link to it from here with `ln -s`, or submit from a folder above it",
                   shown);
}

static bool resolve_argument(const NsCargo *cargo, const char *word, GPtrArray *paths, GError **error)
{
    /* An absolute path elsewhere is the node's own. "." and ".." are rarely meant as inputs. */
    g_autofree char *inside = ns_path_within(cargo->folder, word);
    bool passed_over = inside ? !*inside : g_path_is_absolute(word) || !word[strspn(word, "./")];
    return passed_over || !is_shippable(word) || add_inside(cargo, word, paths, error);
}

bool ns_cargo_resolve(const NsCargo *cargo, const char *word, NsWordKind kind, GPtrArray *paths,
                      GError **error)
{
    bool (*add)(const NsCargo *, const char *, GPtrArray *, GError **) =
        kind == NS_WORD_DECLARED ? add_inside : resolve_argument;
    if (access(word, F_OK) == 0)
        return add(cargo, word, paths, error);
    int cause = errno;
    g_autofree char *shown = kind == NS_WORD_DECLARED ? ns_quote(word) : NULL;
    if (shown && strstr(word, "**"))
        return ns_fail(error, NS_ERROR_USAGE,
                       "--in: %s: ** is not understood here; name the folder, which is shipped whole", shown);
    /* In shell code, a lone star is more often arithmetic or the last arm of a `case`. */
    bool wild = strpbrk(word, "*?[") &&
                (shown || (kind == NS_WORD_SHELL && word[strspn(word, "*?[]")] && *word != '/'));
    glob_t found = { 0 };
    bool added = (wild && glob(word, 0, NULL, &found) == 0) || !shown ||
                 ns_fail(error, NS_ERROR_USAGE, "--in: %s: %s", shown, g_strerror(cause));
    for (size_t i = 0; added && i < found.gl_pathc; i++)
        added = add(cargo, found.gl_pathv[i], paths, error);
    globfree(&found);
    return added;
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

GPtrArray *ns_cargo_list(GHashTable *set)
{
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, set);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);)
        g_ptr_array_add(list, path);
    ns_sort_names(list);
    return list;
}

char *ns_cargo_folder_of(const NsCargo *cargo, const char *word)
{
    g_autofree char *start = g_strndup(word, strcspn(word, "{*?["));
    for (char *slash; (slash = strrchr(start, '/'));) {
        *slash = '\0';
        g_autofree char *inside = ns_path_within(cargo->folder, start);
        if (inside && *inside && strlen(inside) < PATH_MAX && g_file_test(inside, G_FILE_TEST_IS_DIR))
            return g_steal_pointer(&inside);
    }
    return NULL;
}

static void note_folder(NsCargo *cargo, const char *word)
{
    char *folder = ns_cargo_folder_of(cargo, word);
    if (folder)
        g_hash_table_add(cargo->folders, folder);
}

static void add_unit_path(NsCargo *cargo, const char *pattern, NsWordKind kind)
{
    for (guint i = 0; i < cargo->unit_paths->len; i++)
        if (g_str_equal(g_array_index(cargo->unit_paths, NsUnitPath, i).pattern, pattern))
            return;
    g_array_append_vals(cargo->unit_paths, &(NsUnitPath){ g_strdup(pattern), kind }, 1);
}

static bool add_fixed(NsCargo *cargo, const char *word, NsWordKind kind, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!ns_cargo_resolve(cargo, word, kind, paths, error))
        return false;
    for (guint i = 0; i < paths->len; i++)
        g_hash_table_add(cargo->paths, g_strdup(g_ptr_array_index(paths, i)));
    return true;
}

static bool add_input(NsCargo *cargo, const NsStepSpec *step, const char *input, GError **error)
{
    if (step->kind == NS_STEP_RANGE && ns_command_word_varies(step, input))
        return ns_fail(error, NS_ERROR_USAGE, "--in: %s would depend on where the range is cut; use {unit}",
                       input);
    if (!ns_command_path_varies(step, input))
        return add_fixed(cargo, input, NS_WORD_DECLARED, error);
    add_unit_path(cargo, input, NS_WORD_DECLARED);
    return true;
}

static void add_varying(NsCargo *cargo, const NsStepSpec *step, const char *word, NsWordKind kind)
{
    size_t lists =
        step->kind == NS_STEP_PRODUCT && g_str_equal(word, "{}") ? ns_numbers_count(step->shape) : 1;
    for (size_t list = 1; lists > 1 && list <= lists; list++) {
        g_autofree char *one = g_strdup_printf("{%zu}", list);
        add_unit_path(cargo, one, NS_WORD_ARGUMENT);
    }
    /* Only the code's own wildcards are the shell's to expand. */
    if (lists == 1 && step->kind != NS_STEP_RANGE)
        add_unit_path(cargo, word, strpbrk(word, "*?[") ? kind : NS_WORD_ARGUMENT);
}

/* Whether the word stands for all of a folder that --in shares out among the units. */
static bool is_shared_out(const NsCargo *cargo, const char *word)
{
    g_autofree char *as_folder = g_strconcat(word, "/", NULL);
    bool whole = strpbrk(word, "*?[") || g_file_test(word, G_FILE_TEST_IS_DIR);
    g_autofree char *folder = whole ? ns_cargo_folder_of(cargo, as_folder) : NULL;
    for (guint i = 0; folder && i < cargo->unit_paths->len; i++) {
        const NsUnitPath *path = &g_array_index(cargo->unit_paths, NsUnitPath, i);
        g_autofree char *shared =
            path->kind == NS_WORD_DECLARED ? ns_cargo_folder_of(cargo, path->pattern) : NULL;
        if (g_strcmp0(shared, folder) == 0)
            return true;
    }
    return false;
}

/* What an earlier run left under the name of an output is no input. */
static bool is_output(const NsCargo *cargo, const NsStepSpec *step, const char *word)
{
    g_autofree char *inside = ns_path_within(cargo->folder, word);
    NS_FOR_EACH_TEXT (output, step->outputs)
        if (g_strcmp0(output, inside) == 0)
            return true;
    return false;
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
    if (relative && !rewritten) { /* shell code is never changed, so it would not use a copy */
        g_autofree char *shown = ns_quote(text);
        ns_say("%s is left as it is, and is there only on nodes that see the submit folder; a relative path "
               "would be shipped",
               shown);
        return true;
    }
    if (rewritten)
        ns_texts_add(g_string_append_len(rewritten, word, text - word), relative ? relative : text);
    note_folder(cargo, text);
    if (is_output(cargo, step, text))
        return true;
    NsWordKind kind = rewritten ? NS_WORD_ARGUMENT : NS_WORD_SHELL;
    if (!ns_command_word_varies(step, text))
        return is_shared_out(cargo, text) || add_fixed(cargo, text, kind, error);
    add_varying(cargo, step, relative ? relative : text, kind);
    return true;
}

static bool add_program(NsCargo *cargo, const NsStepSpec *step, const char *word, GError **error)
{
    cargo->program_varies = ns_command_word_varies(step, word);
    if (cargo->program_varies) {
        add_varying(cargo, step, word, NS_WORD_ARGUMENT);
        return true;
    }
    return ns_program_locate(cargo->folder, word, &cargo->program, error);
}

static bool is_shell_word(const char *word)
{
    static const char *const words[] = { "case", "do",   "done", "elif",  "else",  "esac", "fi",   "for",
                                         "if",   "in",   "then", "until", "while", "test", "time", "set",
                                         "read", "echo", "cd",   "exec",  "env",   NULL };
    return g_strv_contains(words, word);
}

/* Shell code is only split into words and at its operators. What it builds at run time needs --in. */
static bool scan_code(NsCargo *cargo, const NsStepSpec *step, const char *code, GError **error)
{
    g_auto(GStrv) tokens = NULL;
    if (!g_shell_parse_argv(code, NULL, &tokens, NULL))
        tokens = g_strsplit_set(code, " \t\n", -1);
    for (char **token = tokens; *token; token++) {
        g_auto(GStrv) pieces =
            is_shippable(*token) ? g_strsplit(*token, "\n", 1) : g_strsplit_set(*token, "<>|;&()`", -1);
        for (char **piece = pieces; *piece; piece++) {
            bool is_command = token == tokens && piece == pieces && **piece && !strpbrk(*piece, "/=");
            /* Right after a plain command, a word of the shell's is an argument like any other. */
            bool follows_command =
                token == tokens + 1 && piece == pieces && !is_shell_word(*tokens) && !strpbrk(*tokens, ";&|");
            if ((is_shell_word(*piece) && !follows_command) || (is_command && !step->shell))
                continue;
            if (!(is_command ? add_program(cargo, step, *piece, error)
                             : add_argument(cargo, step, *piece, NULL, error)))
                return false;
        }
    }
    return true;
}

static bool read_shell_code(NsCargo *cargo, const NsStepSpec *step, GString *rewritten, GError **error)
{
    g_autofree const char **words = ns_texts_vector(step->command);
    g_autofree char *code = g_strjoinv(" ", (char **)words);
    if (!scan_code(cargo, step, code, error))
        return false;
    if (cargo->program.word) {
        g_autofree char *programs = g_path_get_dirname(cargo->program.word);
        g_autofree char *quoted = g_shell_quote(programs);
        g_string_append_printf(rewritten, "PATH=%s%s:$PATH; ", cargo->program.source ? "$PWD/" : "", quoted);
    }
    g_string_append_len(rewritten, step->command.data, (gssize)step->command.size);
    return true;
}

static bool read_words(NsCargo *cargo, const NsStepSpec *step, GString *rewritten, GError **error)
{
    static const char *const shells[] = { "sh", "bash", "dash", "zsh", NULL };
    g_autofree const char **words = ns_texts_vector(step->command);
    g_autofree char *program = g_path_get_basename(words[0]);
    if (!add_program(cargo, step, words[0], error))
        return false;
    ns_texts_add(rewritten, cargo->program.word ? cargo->program.word : words[0]);
    for (size_t i = 1; words[i]; i++) {
        bool is_code =
            i == 2 && g_strv_contains(shells, program) && *words[1] == '-' && g_str_has_suffix(words[1], "c");
        if (is_code)
            ns_texts_add(rewritten, words[i]);
        if (!(is_code ? scan_code(cargo, step, words[i], error)
                      : add_argument(cargo, step, words[i], rewritten, error)))
            return false;
    }
    return true;
}

static void rewrite_values(const NsCargo *cargo, GString *table)
{
    size_t kept = 0;
    NsTexts values = ns_texts_of(table);
    for (const char *value = values.size ? values.data : NULL, *next; value; value = next) {
        g_autofree char *relative = as_relative(cargo, value);
        const char *text = relative ? relative : value;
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
    NS_FOR_EACH_TEXT (output, step->outputs) {
        g_autofree char *as_folder = g_strconcat(output, "/", NULL);
        note_folder(cargo, as_folder);
    }
    note_folder(cargo, step->checkpoint ? step->checkpoint : "");
    if ((step->kind == NS_STEP_LINES || step->kind == NS_STEP_PRODUCT) && !has_placeholder(step))
        add_varying(cargo, step, "{}", NS_WORD_ARGUMENT);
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
