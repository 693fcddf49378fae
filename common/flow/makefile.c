/* The form that is written by hand. */
#include "common/flow/rules.h"
#include "common/quote.h"
#include "common/text.h"

typedef struct {
    Rules *rules;
    uint32_t line;
    Rule *rule;    /* that indented lines belong to, or NULL */
    size_t margin; /* the columns before that rule */
    GString *expanded, *words;
    GArray *exported; /* Line: names */
} Reader;

#define FAIL(reader, error, ...) ns_fail_at(error, (reader)->rules->path, (reader)->line, __VA_ARGS__)
#define BLANKS " \t"

static char *skip_blanks(char *text)
{
    return text + strspn(text, BLANKS);
}

/* The first of `marks` that is not quoted, escaped or in a placeholder; else the end. */
static char *find_mark(char *text, const char *marks)
{
    char quote = 0;
    for (char *at = text;; at++) {
        if (!*at || (!quote && strchr(marks, *at) && !(*at == '#' && at > text && at[-1] == '{')))
            return at;
        if (*at == '\\' && at[1])
            at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && strchr("\"'", *at) && (at == text || strchr(BLANKS ":", at[-1])) &&
                 strchr(at + 1, *at))
            quote = *at;
    }
}

/* Into `words`. One that has spaces is in quotes, or has a backslash before each. */
static bool split(Reader *reader, const char *text, GError **error)
{
    GString *words = g_string_truncate(reader->words, 0);
    if (!expand_variables(reader->rules, text, reader->line, reader->expanded, error))
        return false;
    for (char *at = skip_blanks(reader->expanded->str), *end; *at; at = skip_blanks(end)) {
        end = find_mark(at, BLANKS);
        bool quoted = strchr("\"'", *at) && end - at > 2 && end[-1] == *at;
        for (at += quoted; at < end - quoted; at++) {
            at += !quoted && *at == '\\' && at[1] && strchr(BLANKS "#:;=|%", at[1]);
            g_string_append_c(words, *at);
        }
        g_string_append_c(words, '\0');
    }
    return true;
}

static bool read_indented(Reader *reader, char *text, GError **error)
{
    size_t length = *text == '.' ? 1 + strspn(text + 1, G_CSET_a_2_z G_CSET_A_2_Z "-") : 0;
    if (length < 2 || !strchr(BLANKS "=:", text[length])) {
        rules_add_command(reader->rules, reader->rule, text, reader->line);
        return true;
    }
    g_autofree char *name = g_strndup(text + 1, length - 1);
    char *value = text + length + strspn(text + length, BLANKS "=:");
    *find_mark(value, "#") = '\0';
    return split(reader, value, error) &&
           rules_set(reader->rules, reader->rule, name, ns_texts_of(reader->words), reader->line, error);
}

/* The length of the operator that assigns, if the text starts with one. */
static size_t operator_length(const char *text)
{
    size_t length = *text == ':' ? strspn(text, ":") : *text && strchr("+?!", *text);
    return text[length] == '=' ? length + 1 : 0;
}

static bool assign(Reader *reader, const char *name, char *sign, GError **error)
{
    Rules *rules = reader->rules;
    const char *before = g_hash_table_lookup(rules->variables, name);
    g_autoptr(GString) value = g_string_new(g_strstrip(sign + operator_length(sign)));
    g_string_replace(value, "\\#", "#", 0);
    if (*sign == '!')
        return FAIL(reader, error, "a workflow cannot run a command while it is read; make that a step");
    if (g_hash_table_contains(rules->overridden, name) || (*sign == '?' && before))
        return true;
    if (*sign == ':') {
        if (!expand_variables(rules, value->str, reader->line, reader->expanded, error))
            return false;
        g_string_replace(g_string_assign(value, reader->expanded->str), "$", "$$", 0);
    }
    if (*sign == '+' && before)
        g_string_prepend(g_string_prepend_c(value, ' '), before);
    g_hash_table_insert(rules->variables, (char *)name, (char *)rules_keep(rules, value->str));
    return true;
}

static bool read_special(Reader *reader, const char *name, const char *inputs, GError **error)
{
    /* These ask for what always holds here. */
    static const char *const needless[] = { ".DELETE_ON_ERROR", ".SILENT", ".POSIX", NULL };
    if (g_strv_contains(needless, name) ||
        (g_str_equal(name, ".SUFFIXES") && !inputs[strspn(inputs, BLANKS)]))
        return true;
    if (!g_str_equal(name, ".PHONY"))
        return FAIL(reader, error, "a workflow has no special target %s", name);
    if (!split(reader, inputs, error))
        return false;
    NS_FOR_EACH_TEXT (word, ns_texts_of(reader->words))
        g_hash_table_add(reader->rules->phony, (char *)rules_keep(reader->rules, word));
    return true;
}

static bool is_special(const char *name)
{
    return *name == '.' && name[1] && !name[1 + strspn(name + 1, G_CSET_A_2_Z "_")];
}

static bool check_rule(const Reader *reader, char *outputs, char *inputs, GError **error)
{
    if (*find_mark(outputs, "%"))
        return FAIL(reader, error,
                    "a workflow has no pattern rules. Write `{.}.o: {}` with `.each *.c` indented below it");
    if (*inputs == ':' || *find_mark(inputs, ":"))
        return FAIL(reader, error, "a rule has one colon; write \\: for one in a name");
    if (*find_mark(inputs, "|"))
        return FAIL(reader, error,
                    "a workflow has no order-only inputs; an output's folders are made for it");
    if (*find_mark(inputs, "="))
        return FAIL(reader, error, "a rule has no variables of its own; write \\= for that sign in a name");
    return true;
}

static bool read_rule(Reader *reader, char *text, char *colon, GError **error)
{
    char *inputs = colon + 1;
    char *end = find_mark(inputs, "#;");
    char *command = *end == ';' ? skip_blanks(end + 1) : NULL;
    *end = '\0';
    colon[colon > text && colon[-1] == '&' ? -1 : 0] = '\0';
    if (is_special(g_strchomp(text)))
        return read_special(reader, text, inputs, error);
    if (!split(reader, text, error))
        return false;
    if (!reader->words->len)
        return FAIL(reader, error, "the rule names no output before its colon");
    Rule *rule = reader->rule = rules_add(reader->rules, reader->line);
    rule->outputs = rules_keep_texts(reader->rules, reader->words);
    if (!split(reader, inputs, error) || !check_rule(reader, text, inputs, error))
        return false;
    rule->inputs = rules_keep_texts(reader->rules, reader->words);
    return !command || !*command || read_indented(reader, command, error);
}

static bool starts_with_word(const char *text, const char *word)
{
    return g_str_has_prefix(text, word) && strchr(BLANKS "(", text[strlen(word)]);
}

static bool export(Reader *reader, const char *name, GError **error)
{
    if (reader->rules->options->sources == NS_SOURCES_OF_JOB)
        return FAIL(reader, error, "steps that are added to a job cannot export a variable");
    g_array_append_vals(reader->exported, &(Line){ name, reader->line }, 1);
    return true;
}

static bool read_statement(Reader *reader, char *text, GError **error)
{
    static const char *const directives[] = { "include", "-include", "define",   "ifeq",
                                              "ifneq",   "ifdef",    "ifndef",   "else",
                                              "endif",   "override", "unexport", "vpath" };
    bool exported = starts_with_word(text, "export");
    char *start = exported ? skip_blanks(text + strlen("export")) : text;
    size_t length = expand_name_length(start);
    char *sign = skip_blanks(start + length);
    reader->rule = NULL;
    if (length && (operator_length(sign) || (exported && strchr("#", *sign)))) {
        const char *name = g_string_chunk_insert_len(reader->rules->workflow->texts, start, (gssize)length);
        *find_mark(sign, "#") = '\0';
        if (g_str_equal(name, "VPATH"))
            return FAIL(reader, error, "a workflow has no VPATH; name each input by its path");
        return (!*sign || assign(reader, name, sign, error)) && (!exported || export(reader, name, error));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(directives) && *sign != ':'; i++)
        if (starts_with_word(text, directives[i]))
            return FAIL(reader, error, "a workflow has no `%s`; a program can write it instead",
                        directives[i]);
    char *colon = find_mark(text, ":#");
    if (*colon == ':')
        return read_rule(reader, text, colon, error);
    g_autofree char *shown = ns_quote(text);
    return FAIL(reader, error,
                "%.200s is neither a rule (OUTPUT: INPUT...) nor a variable (NAME = VALUE). A command is "
                "indented, below its rule",
                shown);
}

/* Takes a line and those that continue it, and returns how many they were. In a command, the shell is the
 * one to join them. */
static uint32_t take_line(const char **text, bool is_command, GString *line)
{
    g_string_truncate(line, 0);
    for (uint32_t count = 1;; count++) {
        const char *start = *text + (count == 1 || !is_command ? strspn(*text, BLANKS) : **text == '\t');
        size_t length = ns_line_length(start, text);
        size_t slashes = 0;
        while (length && strchr(BLANKS, start[length - 1]))
            length--;
        while (slashes < length && start[length - 1 - slashes] == '\\')
            slashes++;
        g_string_append_len(line, start, (gssize)length);
        if (slashes % 2 == 0 || !**text)
            return count;
        if (is_command)
            g_string_append_c(line, '\n');
        else
            line->str[line->len - 1] = ' ';
    }
}

static size_t margin_of(const char *text)
{
    size_t columns = 0;
    for (; *text == ' ' || *text == '\t'; text++)
        columns += *text == ' ' ? 1 : 8 - columns % 8;
    return columns;
}

static bool settle_exports(Reader *reader, GError **error)
{
    for (guint i = 0; i < reader->exported->len; i++) {
        const Line *name = &g_array_index(reader->exported, Line, i);
        const char *value = g_hash_table_lookup(reader->rules->variables, name->text);
        if (value && !expand_variables(reader->rules, value, name->line, reader->expanded, error))
            return false;
        value = value ? reader->expanded->str : g_getenv(name->text);
        if (value)
            g_string_append_printf(reader->rules->workflow->settings, "%s=%s%c", name->text, value, '\0');
    }
    return true;
}

bool rules_read_makefile(Rules *rules, const char *text, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) expanded = g_string_new(NULL);
    g_autoptr(GString) words = g_string_new(NULL);
    g_autoptr(GArray) exported = g_array_new(FALSE, FALSE, sizeof(Line));
    Reader reader = { rules, 1, .expanded = expanded, words, exported };
    for (uint32_t count; *text; reader.line += count) {
        size_t margin = margin_of(text);
        bool indented = reader.rule && margin > reader.margin;
        count = take_line(&text, indented, line);
        if (!line->len || ns_line_is_remark(line->str))
            continue;
        if (!indented)
            reader.margin = margin;
        if (!(indented ? read_indented : read_statement)(&reader, line->str, error))
            return false;
    }
    return settle_exports(&reader, error);
}
