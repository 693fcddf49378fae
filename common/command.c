#include "common/command.h"

#include "common/shell.h"

#include <inttypes.h>

typedef struct {
    const NsStepSpec *step;
    const NsSubtask *subtask;
    GString *values; /* NsTexts: what the latest placeholder stands for */
    NsShell *shell;  /* or NULL */
    bool replaced;
    enum {
        IN_COMMAND,
        IN_PATH,
        IN_PATTERN
    } place;
} Expansion;

static bool is_name(const char *name, size_t length, const char *wanted)
{
    return strlen(wanted) == length && memcmp(name, wanted, length) == 0;
}

static bool add_number(GString *values, int64_t number)
{
    char text[24];
    g_snprintf(text, sizeof text, "%" PRId64, number);
    ns_texts_add(values, text);
    return true;
}

static const char *nth_value(NsTexts values, size_t index)
{
    NS_FOR_EACH_TEXT (value, values)
        if (index-- == 0)
            return value;
    return "";
}

static bool look_up_range(const Expansion *expansion, const char *name, size_t length)
{
    int64_t first = expansion->step->origin + (int64_t)expansion->subtask->first;
    int64_t count = (int64_t)expansion->subtask->count;
    bool is_unit = expansion->place != IN_COMMAND && is_name(name, length, "unit");
    return ((is_unit || is_name(name, length, "first")) && add_number(expansion->values, first)) ||
           (is_name(name, length, "last") && add_number(expansion->values, first + count - 1)) ||
           (is_name(name, length, "count") && add_number(expansion->values, count));
}

static bool look_up_column(const Expansion *expansion, const char *name, size_t length)
{
    size_t index = 0;
    NS_FOR_EACH_TEXT (column, expansion->step->columns) {
        if (is_name(name, length, column)) {
            ns_texts_add(expansion->values, nth_value(expansion->subtask->values, index));
            return true;
        }
        index++;
    }
    return false;
}

static void add_path_part(GString *values, const char *path, bool drop_folder, bool drop_extension)
{
    const char *slash = strrchr(path, '/');
    const char *base = slash ? slash + 1 : path;
    const char *dot = drop_extension ? strrchr(base, '.') : NULL;
    const char *start = drop_folder ? base : path;
    g_string_append_len(values, start, dot ? dot - start : -1);
    g_string_append_c(values, '\0');
}

/* {}, {.}, {/} and {/.}, each of which may start with the number of a list of a product. */
static bool look_up_value(const Expansion *expansion, const char *name, size_t length)
{
    const char *end = name + length;
    size_t lists = expansion->step->kind == NS_STEP_PRODUCT ? ns_numbers_count(expansion->step->shape) : 0;
    size_t list = 0;
    for (; name < end && g_ascii_isdigit(*name); name++) {
        list = list * 10 + (size_t)(*name - '0');
        if (list == 0 || list > lists)
            return false;
    }
    bool drop_folder = name < end && *name == '/';
    name += drop_folder;
    bool drop_extension = name < end && *name == '.';
    if (name + drop_extension != end)
        return false;
    size_t index = 0;
    NS_FOR_EACH_TEXT (value, expansion->subtask->values)
        if (++index == list || list == 0)
            add_path_part(expansion->values, value, drop_folder, drop_extension);
    return true;
}

static bool look_up(const Expansion *expansion, const char *name, size_t length)
{
    NsStepKind kind = expansion->step->kind;
    g_string_truncate(expansion->values, 0);
    if (kind == NS_STEP_SINGLE)
        return false;
    if (kind == NS_STEP_RANGE)
        return look_up_range(expansion, name, length);
    if (kind == NS_STEP_CSV ? look_up_column(expansion, name, length)
                            : look_up_value(expansion, name, length))
        return true;
    return is_name(name, length, "#") &&
           add_number(expansion->values, (int64_t)expansion->subtask->first + 1);
}

/* The closing brace, if `at` opens a pair with no brace inside it and does not follow a dollar sign. */
static const char *closing_brace(const char *word, const char *at)
{
    if (*at != '{' || (at > word && at[-1] == '$'))
        return NULL;
    const char *end = at + 1 + strcspn(at + 1, "{}");
    return *end == '}' ? end : NULL;
}

static void put_text(const Expansion *expansion, const char *text, size_t length, GString *out)
{
    if (expansion->shell)
        ns_shell_add_code(expansion->shell, text, length);
    else
        g_string_append_len(out, text, (gssize)length);
}

static void put_escaped(const char *value, GString *out)
{
    for (; *value; value++) {
        if (strchr("*?[\\", *value))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *value);
    }
}

/* Several values become several words where the placeholder is a word by itself. */
static void put_values(Expansion *expansion, bool alone, GString *out)
{
    NsTexts values = ns_texts_of(expansion->values);
    NS_FOR_EACH_TEXT (value, values) {
        if (value != values.data)
            put_text(expansion, alone && !expansion->shell && expansion->place == IN_COMMAND ? "" : " ", 1,
                     out);
        if (expansion->shell)
            ns_shell_add_value(expansion->shell, value);
        else if (expansion->place == IN_PATTERN)
            put_escaped(value, out);
        else
            g_string_append(out, value);
    }
    expansion->replaced = true;
}

static void expand_word(Expansion *expansion, const char *word, GString *out)
{
    const char *copied = word;
    for (const char *at = strchr(word, '{'); at; at = strchr(at + 1, '{')) {
        const char *end = closing_brace(word, at);
        if (!end || !look_up(expansion, at + 1, (size_t)(end - at - 1)))
            continue;
        bool doubled = at > copied && at[-1] == '{' && end[1] == '}';
        if (doubled && at - 1 > word && at[-2] == '$')
            continue;
        put_text(expansion, copied, (size_t)(at - doubled - copied), out);
        if (doubled)
            put_text(expansion, at, (size_t)(end + 1 - at), out);
        else
            put_values(expansion, at == word && !end[1], out);
        copied = end + 1 + doubled;
    }
    put_text(expansion, copied, strlen(copied), out);
}

static void expand_and_end_word(Expansion *expansion, const char *word, bool first, GString *out)
{
    if (expansion->shell && !first)
        put_text(expansion, " ", 1, out);
    expand_word(expansion, word, out);
    if (!expansion->shell)
        g_string_append_c(out, '\0');
}

bool ns_command_expand(const NsStepSpec *step, const NsSubtask *subtask, GString *words)
{
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(NsShell) shell = step->shell ? ns_shell_new() : NULL;
    Expansion expansion = { step, subtask, values, shell, false };
    g_string_truncate(words, 0);
    NS_FOR_EACH_TEXT (word, step->command)
        expand_and_end_word(&expansion, word, word == step->command.data, words);
    if (!expansion.replaced && (step->kind == NS_STEP_LINES || step->kind == NS_STEP_PRODUCT))
        expand_and_end_word(&expansion, "{}", false, words);
    return !shell || ns_shell_finish(shell, words);
}

static bool expand_alone(Expansion expansion, const char *word, GString *out)
{
    g_autoptr(GString) values = expansion.values = g_string_new(NULL);
    g_autoptr(GString) unwanted = out ? NULL : g_string_new(NULL);
    expand_word(&expansion, word, out ? g_string_truncate(out, 0) : unwanted);
    return expansion.replaced;
}

bool ns_command_word_varies(const NsStepSpec *step, const char *word)
{
    return expand_alone((Expansion){ step, &(NsSubtask){ .count = 1 } }, word, NULL);
}

void ns_command_expand_path(const NsStepSpec *step, const NsSubtask *subtask, const char *path, bool pattern,
                            GString *expanded)
{
    expand_alone((Expansion){ step, subtask, .place = pattern ? IN_PATTERN : IN_PATH }, path, expanded);
}

bool ns_command_path_varies(const NsStepSpec *step, const char *path)
{
    return expand_alone((Expansion){ step, &(NsSubtask){ .count = 1 }, .place = IN_PATH }, path, NULL);
}

bool ns_command_path_has_unit(const NsStepSpec *step, const char *path)
{
    return step->kind == NS_STEP_RANGE && strstr(path, "{unit}");
}

void ns_command_find_braces(const char *word, GPtrArray *names)
{
    for (const char *at = strchr(word, '{'); at; at = strchr(at + 1, '{')) {
        const char *end = closing_brace(word, at);
        if (end && end > at + 1)
            g_ptr_array_add(names, g_strndup(at + 1, (gsize)(end - at - 1)));
    }
}
