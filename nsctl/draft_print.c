/* --dry-run. */
#include "common/quote.h"
#include "common/units.h"
#include "nsctl/draft.h"

#include <inttypes.h>
#include <stdio.h>

bool ns_draft_print(const NsDraft *draft, bool json, GError **error)
{
    const NsStepSpec *step = &draft->step;
    g_autoptr(GBytes) table = g_bytes_new_static(draft->table->str, draft->table->len);
    g_autoptr(NsUnits) units = ns_units_new(step, table, error);
    if (!units)
        return false;
    bool sized = step->kind == NS_STEP_RANGE && !step->block;
    uint64_t size = sized ? step->units : MAX(step->block, 1);
    if (sized)
        ns_say("this shows the range whole; the pool cuts it as it runs");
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
