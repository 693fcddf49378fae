/* The form that programs write. */
#include "common/json.h"

#include "common/flow/rules.h"
#include "common/text.h"

typedef struct {
    Rules *rules;
    const char *at;
    uint32_t line;
    json_tokener *tokener;
    GString *words;
} Reader;

#define FAIL(reader, error, ...) ns_fail_at(error, (reader)->rules->path, (reader)->line, __VA_ARGS__)

static void advance(Reader *reader, size_t length)
{
    for (; length; length--, reader->at++)
        reader->line += *reader->at == '\n' || (*reader->at == '\r' && reader->at[1] != '\n');
}

static bool take_mark(Reader *reader, char mark)
{
    advance(reader, rules_blank_length(reader->at));
    bool found = *reader->at == mark;
    reader->at += found && mark;
    return found;
}

/* The steps are parsed one at a time, so that each has a line, and a million need no tree of them all. */
static json_object *take_value(Reader *reader, GError **error)
{
    json_tokener_reset(reader->tokener);
    for (;;) {
        size_t size = strnlen(reader->at, 1024);
        json_object *value = json_tokener_parse_ex(reader->tokener, reader->at, (int)(size + (size < 1024)));
        enum json_tokener_error cause = json_tokener_get_error(reader->tokener);
        advance(reader, MIN(json_tokener_get_parse_end(reader->tokener), size));
        if (cause == json_tokener_continue && size)
            continue;
        if (!value)
            FAIL(reader, error, "this is not valid JSON: %s",
                 cause ? json_tokener_error_desc(cause) : "null has no place here");
        return value;
    }
}

static bool add_word(Reader *reader, json_object *value)
{
    const char *text = json_object_get_string(value);
    bool is_text = json_object_is_type(value, json_type_string);
    if (is_text ? strlen(text) != (size_t)json_object_get_string_len(value)
                : !json_object_is_type(value, json_type_int) && !json_object_is_type(value, json_type_double))
        return false;
    size_t length = strlen(text) - (!is_text && g_str_has_suffix(text, ".0") ? 2 : 0);
    g_string_append_c(g_string_append_len(reader->words, text, (gssize)length), '\0');
    return true;
}

static bool add_words(Reader *reader, const char *key, json_object *value, GError **error)
{
    bool is_list = json_object_is_type(value, json_type_array);
    bool added = is_list || add_word(reader, value);
    for (size_t i = 0; is_list && added && i < ns_json_length(value); i++)
        added = add_word(reader, json_object_array_get_idx(value, i));
    return added || FAIL(reader, error, "\"%.100s\" takes a text or a number, or a list of those", key);
}

/* A type or a size may be an object, with a value for each output. A time in seconds needs no unit. */
static bool set(Reader *reader, Rule *rule, const char *key, const char *output, json_object *value,
                GError **error)
{
    bool is_flag = json_object_is_type(value, json_type_boolean);
    g_string_truncate(reader->words, 0);
    if (!value || (is_flag && !json_object_get_boolean(value)))
        return true;
    if (!output && json_object_is_type(value, json_type_object)) {
        json_object_object_foreach(value, each, inner)
        {
            if (!set(reader, rule, key, each, inner, error))
                return false;
        }
        return true;
    }
    if (output)
        ns_texts_add(reader->words, output);
    if (g_str_equal(key, "time") &&
        (json_object_is_type(value, json_type_int) || json_object_is_type(value, json_type_double)))
        g_string_append_printf(reader->words, "%.9fs%c", json_object_get_double(value), '\0');
    else if (!is_flag && !add_words(reader, key, value, error))
        return false;
    return rules_set(reader->rules, rule, key, ns_texts_of(reader->words), reader->line, error);
}

static bool take_texts(Reader *reader, json_object *step, const char *key, NsTexts *texts, GError **error)
{
    json_object *value = json_object_object_get(step, key);
    g_string_truncate(reader->words, 0);
    bool read = !value || add_words(reader, key, value, error);
    *texts = rules_keep_texts(reader->rules, reader->words);
    json_object_object_del(step, key);
    return read;
}

static bool read_step(Reader *reader, json_object *step, GError **error)
{
    if (!json_object_is_type(step, json_type_object))
        return FAIL(reader, error, "a step is an object");
    Rule *rule = rules_add(reader->rules, reader->line);
    NsTexts command;
    rule->form =
        json_object_is_type(json_object_object_get(step, "command"), json_type_array) ? AS_WORDS : AS_SHELL;
    if (!take_texts(reader, step, "outputs", &rule->outputs, error) ||
        !take_texts(reader, step, "inputs", &rule->inputs, error) ||
        !take_texts(reader, step, "command", &command, error))
        return false;
    NS_FOR_EACH_TEXT (word, command)
        rules_add_command(reader->rules, rule, word, reader->line);
    json_object_object_foreach(step, key, value)
    {
        if (!set(reader, rule, key, NULL, value, error))
            return false;
    }
    return (command.size && *command.data) || FAIL(reader, error, "the step has no \"command\"");
}

static bool read_steps(Reader *reader, GError **error)
{
    if (!take_mark(reader, '['))
        return FAIL(reader, error, "\"steps\" takes a list");
    while (!take_mark(reader, ']')) {
        Reader start = *reader;
        g_autoptr(json_object) step = take_value(reader, error);
        if (!step || !read_step(&start, step, error))
            return false;
        if (!take_mark(reader, ',') && *reader->at != ']')
            return FAIL(reader, error, "this is not valid JSON: a comma or ] must follow a step");
    }
    return true;
}

static bool read_environment(Reader *reader, GError **error)
{
    g_autoptr(json_object) variables = take_value(reader, error);
    if (!variables)
        return false;
    if (!json_object_is_type(variables, json_type_object) ||
        reader->rules->options->sources == NS_SOURCES_OF_JOB)
        return FAIL(reader, error, "\"env\" takes an object, and only in the workflow that starts a job");
    json_object_object_foreach(variables, name, value)
    {
        g_string_printf(reader->words, "%s=", name);
        if (!*name || name[expand_name_length(name)] || !add_word(reader, value))
            return FAIL(reader, error, "\"env\" takes names of variables, each with a text");
        g_string_append_len(reader->rules->workflow->settings, reader->words->str,
                            (gssize)reader->words->len);
    }
    return true;
}

static bool read_members(Reader *reader, GError **error)
{
    while (!take_mark(reader, '}')) {
        g_autoptr(json_object) key = take_value(reader, error);
        const char *name = json_object_get_string(key);
        if (!key)
            return false;
        bool is_steps = g_str_equal(name, "steps");
        if (!take_mark(reader, ':') || (!is_steps && !g_str_equal(name, "env")))
            return FAIL(reader, error, "a workflow has only \"steps\": [...] and \"env\": {...}");
        if (!(is_steps ? read_steps : read_environment)(reader, error))
            return false;
        if (!take_mark(reader, ',') && *reader->at != '}')
            return FAIL(reader, error, "this is not valid JSON: a comma or } is missing");
    }
    return true;
}

bool rules_read_json(Rules *rules, const char *text, GError **error)
{
    g_autoptr(json_tokener) tokener = json_tokener_new();
    g_autoptr(GString) words = g_string_new(NULL);
    Reader reader = { rules, text, 1, tokener, words };
    return (take_mark(&reader, '{') ? read_members : read_steps)(&reader, error) &&
           (take_mark(&reader, '\0') || FAIL(&reader, error, "something follows the end of the JSON"));
}
