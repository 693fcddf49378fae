/* --dry-run. */
#include "common/policy.h"
#include "common/quote.h"
#include "common/units.h"
#include "nsctl/draft.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void show_cargo(const NsCargo *cargo)
{
    g_autoptr(GPtrArray) paths = ns_cargo_list(cargo->paths);
    g_autoptr(GString) common = g_string_new(NULL);
    if (cargo->program.source)
        ns_texts_add(common, cargo->program.source);
    for (guint i = 0; i < paths->len; i++)
        ns_texts_add(common, *(char *)g_ptr_array_index(paths, i) ? g_ptr_array_index(paths, i) : ".");
    g_autofree char *list = ns_quote_all(ns_texts_of(common));
    ns_say("every unit would get: %s", *list ? list : "no files");
    for (guint i = 0; i < cargo->unit_paths->len; i++) {
        const NsUnitPath *path = &g_array_index(cargo->unit_paths, NsUnitPath, i);
        ns_say("each unit would get its own %s%s", path->pattern,
               path->kind == NS_WORD_DECLARED ? "" : ", where that names a file or folder");
    }
}

static void show_planning(const NsStepSpec *step)
{
    NsPolicyId policy = ns_policy_find(step->policy);
    if (!isnan(ns_policy_survival(step)))
        ns_say("the policy would be %s, with survival %g", step->policy, ns_policy_survival(step));
    else if (policy != NS_POLICY_AUTO)
        ns_say("the policy would be %s%s", step->policy,
               ns_step_is_sized(step) ? "" : ", which hands these subtasks out in the order given");
    if (step->fresh)
        ns_say("speeds would be learned from this job alone");
    if (step->cost_column)
        ns_say("each unit's cost would be its {%s}", ns_step_cost_name(step));
    else if (step->cost > 0)
        ns_say("each unit's cost would be %g", step->cost);
}

/* A range is shown whole. Free with g_free. */
static char *quote_command(const NsStepSpec *step)
{
    g_autoptr(GString) words = g_string_new(NULL);
    ns_command_expand(step, &(NsSubtask){ 0, step->units }, words);
    return ns_quote_all(ns_texts_of(words));
}

static void print_command(const char *line, bool json, bool first)
{
    g_autoptr(json_object) text = json ? json_object_new_string(line) : NULL;
    if (json)
        printf("%s%s", first ? "" : ",", ns_json_print(text));
    else
        puts(line);
}

static json_object *describe_step(const NsWorkflow *workflow, const NsFlowStep *step)
{
    json_object *item = json_object_new_object();
    ns_json_set_text(item, "name", step->name);
    ns_json_set_count(item, "line", step->line);
    ns_json_set_count(item, "units", step->spec.units);
    json_object *inputs = ns_json_add_list(item, "inputs");
    json_object *outputs = ns_json_add_list(item, "outputs");
    json_object *finals = ns_json_add_list(item, "final");
    for (uint32_t i = 0; i < step->reads; i++)
        json_object_array_add(
            inputs,
            ns_json_new_text(ns_workflow_file(workflow, ns_workflow_input(workflow, step, i)->file)->path));
    for (uint32_t i = 0; i < step->files; i++) {
        const NsFlowFile *file = ns_workflow_file(workflow, step->first_file + i);
        json_object_array_add(outputs, ns_json_new_text(file->path));
        if (file->final)
            json_object_array_add(finals, ns_json_new_text(file->path));
    }
    return item;
}

void ns_workflow_print(const NsWorkflow *workflow, bool json)
{
    uint64_t units = 0;
    fputs(json ? "{\"commands\":[" : "", stdout);
    for (guint i = 0; i < workflow->steps->len; i++) {
        g_autofree char *line = quote_command(&ns_workflow_step(workflow, i)->spec);
        print_command(line, json, i == 0);
        units += ns_workflow_step(workflow, i)->spec.units;
    }
    if (!json)
        return;
    printf("],\"units\":%" PRIu64 ",\"steps\":[", units);
    for (guint i = 0; i < workflow->steps->len; i++) {
        g_autoptr(json_object) item = describe_step(workflow, ns_workflow_step(workflow, i));
        printf("%s%s", i ? "," : "", ns_json_print(item));
    }
    puts("]}");
}

bool ns_draft_print(const NsDraft *draft, bool json, GError **error)
{
    if (draft->job.workflow) {
        ns_say(
            "this shows every step; one whose command and inputs are as in an earlier run is not run again");
        ns_workflow_print(draft->workflow, json);
        return true;
    }
    const NsStepSpec *step = &draft->step;
    g_autoptr(GBytes) table = g_bytes_new_static(draft->table->str, draft->table->len);
    g_autoptr(NsUnits) units = ns_units_new(step, table, error);
    if (!units)
        return false;
    bool sized = ns_step_is_sized(step);
    uint64_t size = sized ? step->units : MAX(step->block, 1);
    if (sized)
        ns_say("this shows the range whole; the pool cuts it as it runs");
    show_planning(step);
    if (draft->cargo)
        show_cargo(draft->cargo);
    if (json)
        printf("{\"units\":%" PRIu64 ",\"commands\":[", step->units);
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) words = g_string_new(NULL);
    for (uint64_t first = 0; first < step->units && !ferror(stdout); first += size) {
        ns_units_values(units, first, values);
        ns_command_expand(step, &(NsSubtask){ first, MIN(size, step->units - first), ns_texts_of(values) },
                          words);
        g_autofree char *line = ns_quote_all(ns_texts_of(words));
        print_command(line, json, first == 0);
    }
    g_autofree char *reducer =
        draft->workflow ? quote_command(&ns_workflow_step(draft->workflow, 1)->spec) : NULL;
    if (reducer)
        print_command(reducer, json, false);
    if (json)
        puts("]}");
    return true;
}
