/* Chooses the steps that the goals need, and puts them in order. */
#include "common/digest.h"
#include "common/flow/rules.h"
#include "common/policy.h"
#include "common/text.h"

typedef struct {
    Drafts *drafts;
    NsWorkflow *workflow;
    GArray *stack; /* Frame */
    GString *words;
    const Rule *hashed; /* the latest, and its signature */
    uint64_t signature;
} Builder;

typedef struct {
    Draft *draft;
    guint next; /* of its needs */
} Frame;

static Known *made_by(const Builder *builder, const Draft *draft, uint32_t index)
{
    return g_ptr_array_index(builder->drafts->known, draft->first_made + index);
}

static bool is_phony(const Builder *builder, const Draft *draft)
{
    return draft->made && made_by(builder, draft, 0)->phony;
}

/* Without the names of made files, and without the numbers in those of sources. */
static void add_without_names(const Builder *builder, const char *code, GString *text)
{
    while (*code) {
        size_t start = text->len;
        size_t length = MAX(strcspn(code, WORD_BREAKS), 1);
        g_string_append_len(text, code, (gssize)length);
        const Known *known = g_hash_table_lookup(builder->drafts->by_path, text->str + start);
        if (known)
            g_string_truncate(text, start);
        for (size_t i = 0; known && known->draft == NS_NO_STEP && i < length; i++)
            if (!g_ascii_isdigit(code[i]))
                g_string_append_c(text, code[i]);
        code += length;
    }
}

/* Steps learn their times from each other if they come from one rule, or from rules that differ in their
 * files. */
static uint64_t signature_of(Builder *builder, const Rule *rule)
{
    if (builder->hashed == rule)
        return builder->signature;
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < rule->commands->len; i++) {
        add_without_names(builder, g_array_index(rule->commands, Line, i).text, text);
        g_string_append_c(text, '\n');
    }
    NsDigest digest = ns_digest_of(ns_bytes_of_string(text));
    builder->hashed = rule;
    return builder->signature = ns_digest_key(&digest);
}

static NsFlowFile describe_file(const Builder *builder, const Draft *draft, const Known *known,
                                const char *word)
{
    NsFlowFile file = { known->path, builder->workflow->steps->len, known->unit };
    const GArray *remarks = draft->rule->remarks;
    for (guint i = 0; remarks && i < remarks->len; i++) {
        const Remark *remark = &g_array_index(remarks, Remark, i);
        if (remark->output && remark->output != word)
            continue;
        if (remark->is_size)
            file.size = remark->value;
        else
            file.type = (NsDataType)remark->value;
    }
    if (known->phony)
        file.type = NS_TYPE_NONE;
    return file;
}

static bool place_outputs(Builder *builder, const Draft *draft, NsFlowStep *step, GError **error)
{
    GString *outputs = g_string_truncate(builder->words, 0);
    const char *word = draft->rule->outputs.data;
    for (uint32_t i = 0; i < draft->made; i++) {
        Known *known = made_by(builder, draft, i);
        bool is_next = !i || known->output != made_by(builder, draft, i - 1)->output;
        word += i && is_next ? strlen(word) + 1 : 0;
        NsFlowFile file = describe_file(builder, draft, known, word);
        if (is_next)
            ns_texts_add(outputs, known->unit == NS_ALL_UNITS ? known->path : word);
        if (step->spec.kind == NS_STEP_RANGE &&
            (file.type == NS_TYPE_STEPS || (file.type == NS_TYPE_JSON && file.unit == NS_ALL_UNITS)))
            return ns_fail_at(error, builder->drafts->rules->path, step->line,
                              "%s is joined from the parts of a range, so its type cannot be %s", word,
                              ns_data_type_name(file.type));
        known->file = builder->workflow->files->len;
        step->always |= known->phony;
        g_array_append_val(builder->workflow->files, file);
    }
    step->spec.outputs = rules_keep_texts(builder->drafts->rules, outputs);
    return true;
}

static int compare_units(const void *left, const void *right)
{
    uint64_t a = ((const Need *)left)->unit;
    uint64_t b = ((const Need *)right)->unit;
    return (a > b) - (a < b);
}

static void place_inputs(Builder *builder, const Draft *draft, NsFlowStep *step)
{
    NsWorkflow *workflow = builder->workflow;
    step->first_read = workflow->reads->len;
    step->reads = draft->needs->len;
    if (step->spec.kind == NS_STEP_RANGE)
        g_array_sort(draft->needs, compare_units);
    for (guint i = 0; i < draft->needs->len; i++) {
        const Need *need = &g_array_index(draft->needs, Need, i);
        if (need->known->file == UINT32_MAX) {
            need->known->file = workflow->files->len;
            g_array_append_vals(workflow->files, &(NsFlowFile){ need->known->path, NS_NO_STEP, NS_ALL_UNITS },
                                1);
        }
        step->always |= need->known->phony;
        need->known->wanted |= draft->wanted && !need->implied;
        g_array_append_vals(workflow->reads, &(NsFlowRead){ need->known->file, need->unit }, 1);
    }
}

static bool check_step(const NsWorkflow *workflow, const NsFlowStep *step, GError **error)
{
    uint64_t largest = step->spec.block ? step->spec.block : NS_MAX_UNITS_WITH_PATHS;
    uint32_t at_once = 0;
    uint32_t additions = 0;
    for (uint32_t i = 0; i < step->files; i++) {
        const NsFlowFile *file = ns_workflow_file(workflow, step->first_file + i);
        at_once += file->unit == NS_ALL_UNITS || file->unit < largest;
        additions += file->type == NS_TYPE_STEPS;
    }
    if (at_once > NS_MAX_MADE_AT_ONCE || step->spec.outputs.size > NS_MAX_DESCRIPTION / 4)
        return ns_fail(error, NS_ERROR_USAGE, "the command has too many outputs; name a folder for them");
    if (additions > 1)
        return ns_fail(error, NS_ERROR_USAGE, "only one output can hold steps; write `.type OUTPUT steps`");
    return ns_policy_check(&step->spec, error);
}

static bool place(Builder *builder, Draft *draft, GError **error)
{
    const Rules *rules = builder->drafts->rules;
    const Rule *rule = draft->rule;
    NsFlowStep step = { .line = rule->line, rule->spec, rule->always || !draft->made, .files = draft->made };
    const Known *first = draft->made ? made_by(builder, draft, 0) : NULL;
    g_autofree char *nameless = first ? NULL : g_strdup_printf("line %u", rule->line);
    step.name = !first                        ? rules_keep(rules, nameless)
                : first->unit == NS_ALL_UNITS ? first->path
                                              : rule->outputs.data;
    if (!expand_command(rules, &(Instance){ rule, draft->subtask, step.name, draft->named }, builder->words,
                        error))
        return false;
    step.spec.command = rules_keep_texts(rules, builder->words);
    step.spec.signature = signature_of(builder, rule);
    if (step.spec.kind != NS_STEP_RANGE) {
        step.spec.kind = NS_STEP_SINGLE;
        step.spec.units = 1;
        step.spec.shape = (NsBytes){ NULL, 0 };
    }
    if (!ns_step_is_sized(&step.spec))
        step.spec.survival = 0;
    NsPolicyId policy = ns_policy_find(step.spec.policy);
    if (ns_step_is_sized(&step.spec) && policy != NS_POLICIES && ns_policies[policy].heuristic)
        step.spec.policy = NULL; /* it places the steps, and auto cuts this one */
    mentions_add(builder->drafts, draft, step.spec.command);
    if (!inputs_check_count(builder->drafts, rule->line, error))
        return false;
    place_inputs(builder, draft, &step);
    step.first_file = builder->workflow->files->len;
    if (!place_outputs(builder, draft, &step, error))
        return false;
    g_array_append_val(builder->workflow->steps, step);
    draft->visit = PLACED;
    g_autoptr(GError) cause = NULL;
    return check_step(builder->workflow, &step, &cause) ||
           ns_fail_at(error, rules->path, rule->line, "%s", cause->message);
}

static bool fail_cycle(const Builder *builder, const Draft *again, const Known *needed, GError **error)
{
    const Frame *frames = (const Frame *)builder->stack->data;
    guint at = builder->stack->len - 1;
    while (frames[at].draft != again)
        at--;
    g_autoptr(GString) text = g_string_new(needed->path);
    for (; at < builder->stack->len && text->len < 1000; at++)
        g_string_append_printf(text, "%s needs %s", frames[at].draft == again ? "" : ", which",
                               g_array_index(frames[at].draft->needs, Need, frames[at].next - 1).known->path);
    return ns_fail_at(error, builder->drafts->rules->path, again->rule->line, "a cycle: %s%s", text->str,
                      at < builder->stack->len ? ", and so on" : "");
}

static bool enter(Builder *builder, Draft *draft, GError **error)
{
    draft->visit = ENTERED;
    g_array_append_vals(builder->stack, &(Frame){ draft, 0 }, 1);
    return inputs_resolve(builder->drafts, draft, error);
}

static Draft *maker_of(const Builder *builder, const Known *known)
{
    return known->draft == NS_NO_STEP ? NULL : &g_array_index(builder->drafts->drafts, Draft, known->draft);
}

/* With a stack of its own, since a chain may be a million steps deep. */
static bool visit(Builder *builder, Draft *goal, GError **error)
{
    if (goal->visit == UNSEEN && !enter(builder, goal, error))
        return false;
    while (builder->stack->len) {
        Frame *frame = &g_array_index(builder->stack, Frame, builder->stack->len - 1);
        if (frame->next == frame->draft->needs->len) {
            if (!place(builder, frame->draft, error))
                return false;
            g_array_set_size(builder->stack, builder->stack->len - 1);
            continue;
        }
        const Known *needed = g_array_index(frame->draft->needs, Need, frame->next++).known;
        Draft *maker = maker_of(builder, needed);
        if (maker && maker->visit == ENTERED)
            return fail_cycle(builder, maker, needed, error);
        if (maker && maker->visit == UNSEEN) {
            maker->wanted |= frame->draft->wanted && needed->phony;
            if (!enter(builder, maker, error))
                return false;
        }
    }
    return true;
}

/* The targets that were named; else the first rule if it makes no file; else none, which stands for all. */
static void list_goals(const Builder *builder, GString *goals, bool *only)
{
    const Rules *rules = builder->drafts->rules;
    const Rule *first = rules->all->len ? &g_array_index(rules->all, Rule, 0) : NULL;
    const char *name = first && first->outputs.size ? first->outputs.data : "";
    for (guint i = 0; i < rules->goals->len; i++)
        ns_texts_add(goals, g_ptr_array_index(rules->goals, i));
    if (!goals->len && (g_hash_table_contains(builder->drafts->groups, name) ||
                        (g_hash_table_contains(rules->phony, name) &&
                         g_hash_table_contains(builder->drafts->by_path, name))))
        ns_texts_add(goals, name);
    *only = goals->len > 0;
    if (!*only && g_hash_table_contains(builder->drafts->groups, "all"))
        ns_texts_add(goals, "all");
}

static bool visit_goals(Builder *builder, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    bool only;
    list_goals(builder, names, &only);
    Draft goals = { &(Rule){ .inputs = ns_texts_of(names) } };
    bool visited = inputs_resolve(builder->drafts, &goals, error);
    for (guint i = 0; visited && i < goals.needs->len; i++) {
        Known *known = g_array_index(goals.needs, Need, i).known;
        Draft *maker = maker_of(builder, known);
        known->wanted = true;
        if (maker)
            maker->wanted |= known->phony;
        visited = !maker || visit(builder, maker, error);
    }
    g_array_unref(goals.needs);
    g_ptr_array_unref(goals.named);
    for (guint i = 0; visited && !only && i < builder->drafts->drafts->len; i++) {
        Draft *draft = &g_array_index(builder->drafts->drafts, Draft, i);
        visited = is_phony(builder, draft) || visit(builder, draft, error);
    }
    return visited;
}

static void mark_finals(const Builder *builder)
{
    for (uint32_t i = 0; i < builder->drafts->made; i++) {
        const Known *known = g_ptr_array_index(builder->drafts->known, i);
        NsFlowFile *file =
            known->file == UINT32_MAX ? NULL : ns_workflow_file(builder->workflow, known->file);
        if (file && !known->phony)
            file->final = maker_of(builder, known)->rule->keep ||
                          (file->type != NS_TYPE_STEPS && (known->wanted || !known->read));
    }
}

NsWorkflow *rules_build(Rules *rules, GError **error)
{
    g_auto(Drafts) drafts = { 0 };
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(Frame));
    g_autoptr(GString) words = g_string_new(NULL);
    Builder builder = { &drafts, rules->workflow, stack, words };
    if (!drafts_make(&drafts, rules, error) || !visit_goals(&builder, error))
        return NULL;
    if (!rules->workflow->steps->len && rules->options->sources != NS_SOURCES_OF_JOB) {
        ns_fail(error, NS_ERROR_USAGE, "%s has no command to run; a rule's commands are indented below it",
                rules->path);
        return NULL;
    }
    mark_finals(&builder);
    return g_steal_pointer(&rules->workflow);
}
