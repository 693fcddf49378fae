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

bool ns_draft_print(const NsDraft *draft, bool json, GError **error)
{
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
        g_autoptr(json_object) text = json ? json_object_new_string(line) : NULL;
        if (json)
            printf("%s%s", first ? "," : "", ns_json_print(text));
        else
            puts(line);
    }
    if (json)
        puts("]}");
    return true;
}
