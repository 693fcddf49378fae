/* Variables, and from a rule's lines to the words that are run. */
#include "common/flow/rules.h"
#include "common/shell.h"
#include "common/text.h"

#define DEEPEST 32
#define MOST_EXPANDED (64U << 20) /* bytes */
#define PLAIN G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+./,:@%"

typedef struct {
    const Rules *rules;
    const Instance *instance; /* NULL outside a command */
    uint32_t line;
    GString *out;
    NsShell *shell; /* once a value has needed it; `out` is then the code that it has not had yet */
    uint64_t spent;
} Expansion;

#define FAIL(expansion, error, ...) \
    ns_fail_at(error, (expansion)->rules->path, (expansion)->line, __VA_ARGS__)

static void clear_expansion(Expansion *expansion)
{
    g_clear_pointer(&expansion->shell, ns_shell_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Expansion, clear_expansion)

size_t expand_name_length(const char *text)
{
    return g_ascii_isdigit(*text) ? 0 : strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
}

static void hand_code_over(Expansion *expansion)
{
    if (!expansion->shell)
        expansion->shell = ns_shell_new();
    ns_shell_add_code(expansion->shell, expansion->out->str, expansion->out->len);
    g_string_truncate(expansion->out, 0);
}

/* A name or a value stays one word of text, however the code quotes it. */
static void put_value(Expansion *expansion, const char *value)
{
    if (expansion->instance->rule->form == AS_WORDS || (*value && !value[strspn(value, PLAIN)])) {
        g_string_append(expansion->out, value);
        return;
    }
    hand_code_over(expansion);
    ns_shell_add_value(expansion->shell, value);
}

/* What is in a folder that a step makes is known only in the sandbox, so there the shell matches it. */
static void put_pattern(Expansion *expansion, const char *pattern)
{
    for (size_t length; *pattern; pattern += length) {
        length = *pattern == '[' ? 1 + strspn(pattern + 1, PLAIN "!") : 0;
        length = length && pattern[length] == ']' ? length + 1 : strspn(pattern, "*?");
        g_autofree char *text = length ? NULL : g_strndup(pattern, length = 1 + strcspn(pattern + 1, "*?["));
        if (text)
            put_value(expansion, text);
        else
            g_string_append_len(expansion->out, pattern, (gssize)length);
    }
}

static bool put_path(Expansion *expansion, const char *path, char part, GError **error)
{
    g_autofree char *piece = part == 'D'   ? g_path_get_dirname(path)
                             : part == 'F' ? g_path_get_basename(path)
                                           : NULL;
    if (*path == '-' && part != 'F') /* or it would be an option */
        g_string_append(expansion->out, "./");
    (!piece && g_hash_table_contains(expansion->rules->open, path) ? put_pattern : put_value)(
        expansion, piece ? piece : path);
    return !ns_command_path_has_unit(&expansion->instance->rule->spec, piece ? piece : path) ||
           FAIL(expansion, error, "%s is a file a unit; the command must go through {first} to {last}", path);
}

static bool put_automatic(Expansion *expansion, const char *name, GError **error)
{
    const Instance *instance = expansion->instance;
    if (!instance || strchr("*%|", *name))
        return FAIL(expansion, error, "$%s has no meaning here; a command has $@, $< and $^", name);
    if (*name == '@')
        return put_path(expansion, instance->output, name[1], error);
    if (*name == '<' && !instance->inputs->len)
        return FAIL(expansion, error, "$< is the first input, and the rule has none");
    for (guint i = 0; i < (*name == '<' ? 1 : instance->inputs->len); i++) {
        g_string_append(expansion->out, i ? " " : "");
        if (!put_path(expansion, g_ptr_array_index(instance->inputs, i), name[1], error))
            return false;
    }
    return true;
}

static bool expand(Expansion *expansion, const char *text, unsigned depth, GError **error);

static bool put_variable(Expansion *expansion, const char *name, unsigned depth, GError **error)
{
    const char *value = g_hash_table_lookup(expansion->rules->variables, name);
    if (*name && strchr("@<^+*%|", *name) && (!name[1] || (strchr("DF", name[1]) && !name[2])))
        return put_automatic(expansion, name, error);
    if (strpbrk(name, " \t:"))
        return FAIL(expansion, error,
                    "a workflow has none of make's functions, such as $(%.100s). Inputs and .each take "
                    "wildcards as they are, and the shell's $(...) is written $$(...)",
                    name);
    if (!value)
        return FAIL(expansion, error,
                    "there is no variable '%.100s'; a dollar sign for the shell is written $$", name);
    if (depth == DEEPEST)
        return FAIL(expansion, error, "the variable %s refers to itself", name);
    return expand(expansion, value, depth + 1, error);
}

/* *at is a dollar sign, and moves past what that starts. */
static bool take_reference(Expansion *expansion, const char **at, unsigned depth, GError **error)
{
    const char *start = *at + 1;
    if (*start == '$' || !*start) {
        g_string_append_c(expansion->out, '$');
        *at = start + (*start == '$');
        return true;
    }
    bool enclosed = *start == '(' || *start == '{';
    const char *end =
        enclosed ? strchr(start, *start == '(' ? ')' : '}') : start + MAX(expand_name_length(start), 1);
    if (!end)
        return FAIL(expansion, error, "$%c is not closed", *start);
    g_autofree char *name = g_strndup(start + enclosed, (gsize)(end - start - enclosed));
    *at = end + enclosed;
    return put_variable(expansion, name, depth, error);
}

/* Returns the length of what it has put, which starts with a brace. A range's are left for the node. */
static size_t take_braces(Expansion *expansion, const char *at)
{
    const Instance *instance = expansion->instance;
    GString *out = expansion->out;
    size_t opened = at[1] == '{' ? 2 : 1;
    size_t length = opened + strcspn(at + opened, "{}");
    bool closed = strspn(at + length, "}") >= opened && !(out->len && out->str[out->len - 1] == '$');
    if (!closed || !instance || !instance->subtask.values.size) {
        g_string_append_c(out, '{');
        return 1;
    }
    g_autofree char *token = g_strndup(at, length + opened);
    g_autoptr(GString) value = g_string_new(NULL);
    ns_command_expand_path(&instance->rule->spec, &instance->subtask, token, false, value);
    if (ns_command_path_varies(&instance->rule->spec, token))
        put_value(expansion, value->str);
    else if (!g_str_equal(token, value->str))
        g_string_append(out, value->str);
    else
        return g_string_append_c(out, '{') != NULL;
    return length + opened;
}

static bool expand(Expansion *expansion, const char *text, unsigned depth, GError **error)
{
    bool has_variables = !expansion->instance || expansion->instance->rule->form == AS_IN_MAKE;
    while (*text) {
        size_t length = strcspn(text, has_variables ? "${" : "{");
        if ((expansion->spent += length + 16) > MOST_EXPANDED)
            return FAIL(expansion, error, "its variables grow past %u MiB", MOST_EXPANDED >> 20);
        g_string_append_len(expansion->out, text, (gssize)length);
        text += length;
        if (*text == '{')
            text += take_braces(expansion, text);
        else if (*text && !take_reference(expansion, &text, depth, error))
            return false;
    }
    return true;
}

bool expand_variables(const Rules *rules, const char *text, uint32_t line, GString *out, GError **error)
{
    return expand(&(Expansion){ rules, NULL, line, g_string_truncate(out, 0) }, text, 0, error);
}

/* As in make, each line has a shell of its own, and the first to fail ends the step. */
static bool put_line(Expansion *expansion, const Line *line, bool alone, GError **error)
{
    size_t marks = expansion->instance->rule->form == AS_IN_MAKE ? strspn(line->text, "@-+ \t") : 0;
    bool may_fail = memchr(line->text, '-', marks) != NULL;
    expansion->line = line->line;
    if (g_str_has_prefix(line->text, "LOCAL "))
        return FAIL(expansion, error, "a workflow has no LOCAL steps; each runs in a sandbox on some node");
    g_string_append(expansion->out, alone && !may_fail ? "" : "( ");
    if (!expand(expansion, line->text + marks, 0, error))
        return false;
    g_string_append(expansion->out, may_fail ? "\n) || :\n" : alone ? "" : "\n) || exit\n");
    return true;
}

/* Starting a shell would double the cost of a short step. */
static bool needs_shell(const char *code, bool is_range)
{
    static const char *const own[] = { ".",        ":",        "alias", "break",   "case",   "cd",
                                       "command",  "continue", "do",    "done",    "eval",   "exec",
                                       "exit",     "export",   "for",   "getopts", "hash",   "if",
                                       "kill",     "local",    "pwd",   "read",    "return", "set",
                                       "readonly", "shift",    "times", "trap",    "type",   "ulimit",
                                       "umask",    "unset",    "until", "wait",    "while",  NULL };
    g_autofree char *first = g_strndup(code, strcspn(code, " "));
    return !*first || code[strspn(code, is_range ? PLAIN " ={}" : PLAIN " =")] || strchr(first, '=') ||
           g_strv_contains(own, first);
}

/* As in make, the variable SHELL may name another. */
static bool change_shell(const Expansion *expansion, const char *shell, GString *words, GError **error)
{
    g_autoptr(GString) named = g_string_new(NULL);
    if (!expand_variables(expansion->rules, shell, expansion->line, named, error))
        return false;
    g_strdelimit(named->str, " ", '\0');
    g_string_prepend_len(g_string_erase(words, 0, (gssize)strlen(words->str)), named->str,
                         (gssize)named->len);
    return true;
}

static bool finish(Expansion *expansion, GString *words, GError **error)
{
    const char *shell = g_hash_table_lookup(expansion->rules->variables, "SHELL");
    const char *code = expansion->out->str;
    if (!shell && !expansion->shell &&
        !needs_shell(code, expansion->instance->rule->spec.kind == NS_STEP_RANGE)) {
        for (size_t length; *code; code += length + strspn(code + length, " "))
            g_string_append_c(g_string_append_len(words, code, (gssize)(length = strcspn(code, " "))), '\0');
        return true;
    }
    hand_code_over(expansion);
    if (!ns_shell_finish(expansion->shell, words))
        return FAIL(expansion, error, "a name cannot stand in a here-document whose delimiter is quoted");
    return !shell || change_shell(expansion, shell, words, error);
}

bool expand_command(const Rules *rules, const Instance *instance, GString *words, GError **error)
{
    const Rule *rule = instance->rule;
    g_autoptr(GString) code = g_string_new(NULL);
    g_auto(Expansion) expansion = { rules, instance, rule->line, rule->form == AS_WORDS ? words : code };
    g_string_truncate(words, 0);
    for (guint i = 0; i < rule->commands->len; i++) {
        const Line *line = &g_array_index(rule->commands, Line, i);
        if (!(rule->form == AS_WORDS ? expand(&expansion, line->text, 0, error)
                                     : put_line(&expansion, line, rule->commands->len == 1, error)))
            return false;
        if (rule->form == AS_WORDS)
            g_string_append_c(words, '\0');
    }
    if (rule->form != AS_WORDS && !finish(&expansion, words, error))
        return false;
    bool fits = words->len <= NS_MAX_DESCRIPTION / 2;
    NS_FOR_EACH_TEXT (word, ns_texts_of(words))
        fits &= strlen(word) <= NS_MAX_VALUE;
    return fits || FAIL(&expansion, error,
                        "the command is too long to be run; let it find its inputs itself, as with `find`");
}
