/* Rules and their settings, whichever form they are written in. */
#include "common/flow/rules.h"

#include "common/architecture.h"
#include "common/numbers.h"
#include "common/quantity.h"
#include "common/quote.h"
#include "common/text.h"

static void clear_rule(void *data)
{
    Rule *rule = data;
    g_clear_pointer(&rule->commands, g_array_unref);
    g_clear_pointer(&rule->remarks, g_array_unref);
}

Rules rules_new(const char *path, const NsFlowOptions *options)
{
    Rules rules = { path,
                    options,
                    ns_workflow_new(),
                    g_array_new(FALSE, FALSE, sizeof(Rule)),
                    g_hash_table_new(g_str_hash, g_str_equal),
                    g_hash_table_new(g_str_hash, g_str_equal),
                    g_hash_table_new(g_str_hash, g_str_equal),
                    g_ptr_array_new(),
                    g_hash_table_new(NULL, NULL) };
    g_array_set_clear_func(rules.all, clear_rule);
    return rules;
}

void rules_clear(Rules *rules)
{
    g_clear_pointer(&rules->workflow, ns_workflow_free);
    g_array_unref(rules->all);
    g_hash_table_unref(rules->variables);
    g_hash_table_unref(rules->overridden);
    g_hash_table_unref(rules->phony);
    g_ptr_array_unref(rules->goals);
    g_hash_table_unref(rules->open);
}

const char *rules_keep(const Rules *rules, const char *text)
{
    return g_string_chunk_insert(rules->workflow->texts, text);
}

NsTexts rules_keep_texts(const Rules *rules, const GString *texts)
{
    return (NsTexts){ (const char *)ns_workflow_keep(rules->workflow, texts->str, texts->len).data,
                      texts->len };
}

size_t rules_blank_length(const char *text)
{
    size_t length = strspn(text, " \t\r\n");
    while (ns_line_is_remark(text + length)) {
        length += strcspn(text + length, "\r\n");
        length += strspn(text + length, " \t\r\n");
    }
    return length;
}

bool rules_take_arguments(Rules *rules, GError **error)
{
    for (char *const *word = rules->options->arguments; word && *word; word++) {
        size_t length = expand_name_length(*word);
        if (!**word)
            return ns_fail(error, NS_ERROR_USAGE, "a target's name is empty");
        if (!length || (*word)[length] != '=') {
            g_ptr_array_add(rules->goals, *word);
            continue;
        }
        char *name = g_string_chunk_insert_len(rules->workflow->texts, *word, (gssize)length);
        g_hash_table_insert(rules->variables, name, *word + length + 1);
        g_hash_table_add(rules->overridden, name);
    }
    return true;
}

Rule *rules_add(Rules *rules, uint32_t line)
{
    const NsStepSpec *base = rules->options->base;
    Rule rule = { line, .spec = { .units = 1, .retries = 1, .max_output = NS_DEFAULT_MAX_OUTPUT } };
    if (base)
        rule.spec =
            (NsStepSpec){ .units = 1,
                          .retries = base->retries,
                          .once = base->once,
                          .max_output = base->max_output,
                          .policy = base->policy ? rules_keep(rules, base->policy) : NULL,
                          .survival = base->survival,
                          .fresh = base->fresh,
                          .architecture = base->architecture ? rules_keep(rules, base->architecture) : NULL };
    rule.spec.sandbox = true;
    g_array_append_val(rules->all, rule);
    return &g_array_index(rules->all, Rule, rules->all->len - 1);
}

void rules_add_command(Rules *rules, Rule *rule, const char *text, uint32_t line)
{
    if (!rule->commands)
        rule->commands = g_array_sized_new(FALSE, FALSE, sizeof(Line), 1);
    g_array_append_vals(rule->commands, &(Line){ rules_keep(rules, text), line }, 1);
}

typedef struct {
    Rules *rules;
    Rule *rule;
    const char *name; /* with its dot */
    NsTexts words;
    const char *text; /* the words, joined */
    uint32_t line;
} Setting;

static bool set_kind(const Setting *setting, NsStepKind kind, GError **error)
{
    bool first = setting->rule->spec.kind == NS_STEP_SINGLE;
    setting->rule->spec.kind = kind;
    return first || ns_fail(error, NS_ERROR_USAGE, "a rule takes only one of .range, .array and .each");
}

static bool set_range(const Setting *setting, GError **error)
{
    return set_kind(setting, NS_STEP_RANGE, error) &&
           ns_parse_range(setting->text, &setting->rule->spec, error);
}

static bool set_array(const Setting *setting, GError **error)
{
    g_autoptr(GByteArray) shape = g_byte_array_new();
    NsStepSpec *spec = &setting->rule->spec;
    if (!set_kind(setting, NS_STEP_ARRAY, error) || !ns_parse_array(setting->text, spec, shape, error))
        return false;
    spec->shape = ns_workflow_keep(setting->rules->workflow, shape->data, shape->len);
    return true;
}

static bool set_each(const Setting *setting, GError **error)
{
    NsBytes kept = ns_workflow_keep(setting->rules->workflow, setting->words.data, setting->words.size);
    setting->rule->values = (NsTexts){ (const char *)kept.data, kept.size };
    return set_kind(setting, NS_STEP_LINES, error);
}

static bool set_block(const Setting *setting, GError **error)
{
    return ns_parse_count(setting->name, setting->text, 1, NS_MAX_UNITS, &setting->rule->spec.block, error);
}

static bool set_retries(const Setting *setting, GError **error)
{
    uint64_t retries = 0;
    bool read = ns_parse_count(setting->name, setting->text, 0, NS_MAX_RETRIES, &retries, error);
    setting->rule->spec.retries = (uint32_t)retries;
    return read;
}

static bool set_time(const Setting *setting, GError **error)
{
    double *cost = &setting->rule->spec.cost;
    return ns_parse_duration(setting->name, setting->text, cost, error) &&
           (*cost == 0 || (*cost >= NS_MIN_COST && *cost <= NS_MAX_COST) ||
            ns_fail(error, NS_ERROR_USAGE, ".time: that is out of range"));
}

static bool set_max_output(const Setting *setting, GError **error)
{
    return ns_parse_size(setting->name, setting->text, &setting->rule->spec.max_output, error);
}

static bool set_architecture(const Setting *setting, GError **error)
{
    bool any = g_str_equal(setting->text, "any");
    setting->rule->spec.architecture =
        any ? "" : rules_keep(setting->rules, ns_architecture_named(setting->text));
    return true;
}

static bool set_keep(const Setting *setting, GError **error)
{
    return setting->rule->keep = true;
}

static bool set_always(const Setting *setting, GError **error)
{
    return setting->rule->always = true;
}

/* The value may follow the output that it is about. */
static bool add_remark(const Setting *setting, GError **error)
{
    Rule *rule = setting->rule;
    Remark remark = { .line = setting->line, .is_size = g_str_equal(setting->name, ".size") };
    const char *value = setting->text;
    NS_FOR_EACH_TEXT (output, rule->outputs)
        if (ns_texts_count(setting->words) > 1 && g_str_equal(output, setting->words.data))
            remark.output = output;
    if (remark.output)
        value += strlen(remark.output) + 1;
    NsDataType type = NS_TYPE_BYTES;
    if (remark.is_size ? !ns_parse_size(setting->name, value, &remark.value, error)
                       : !ns_data_type_parse(setting->name, value, &type, error))
        return false;
    if (!remark.is_size)
        remark.value = type;
    if (!rule->remarks)
        rule->remarks = g_array_new(FALSE, FALSE, sizeof(Remark));
    g_array_append_val(rule->remarks, remark);
    return true;
}

static const struct {
    const char *name;
    bool (*set)(const Setting *setting, GError **error);
    bool bare;
} settings[] = {
    { ".range", set_range },       { ".block", set_block },
    { ".array", set_array },       { ".each", set_each },
    { ".type", add_remark },       { ".size", add_remark },
    { ".time", set_time },         { ".retries", set_retries },
    { ".arch", set_architecture }, { ".max-output", set_max_output },
    { ".keep", set_keep, true },   { ".always", set_always, true },
};

static bool apply(Setting *setting, const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        setting->name = settings[i].name;
        g_string_append_printf(known, "%s%s", i ? ", " : "", setting->name);
        if (g_ascii_strcasecmp(name, setting->name + 1) != 0)
            continue;
        if (settings[i].bare != !setting->words.size)
            return ns_fail(error, NS_ERROR_USAGE, "%s %s", setting->name,
                           settings[i].bare ? "takes no value" : "needs a value");
        return settings[i].set(setting, error);
    }
    g_autofree char *shown = ns_quote(name);
    return ns_fail(error, NS_ERROR_USAGE, "there is no setting .%s; there are %s", shown, known->str);
}

bool rules_set(Rules *rules, Rule *rule, const char *name, NsTexts words, uint32_t line, GError **error)
{
    g_autofree const char **vector = ns_texts_vector(words);
    g_autofree char *text = g_strjoinv(" ", (char **)vector);
    g_autoptr(GError) cause = NULL;
    if (apply(&(Setting){ rules, rule, .words = words, text, line }, name, &cause))
        return true;
    bool as_option = g_str_has_prefix(cause->message, "--");
    return ns_fail_at(error, rules->path, line, "%s%s", as_option ? "." : "", cause->message + 2 * as_option);
}
