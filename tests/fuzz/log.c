/* Logs of outages, in every format. */
#include "tests/fuzz/fuzz.h"

#include "logger/import.h"

#include <math.h>

void fuzz_log(NsBytes input)
{
    GError *error = NULL;
    g_autoptr(NsHistory) history = ns_import(fuzz_file(input), &(NsImportOptions){ 0 }, &error);
    if (!fuzz_verdict(history, &error))
        return;
    for (guint i = 0; i < history->timelines->len; i++) {
        const NsTimeline *timeline = g_ptr_array_index(history->timelines, i);
        g_assert(timeline->events->len);
        NsSpell spell;
        for (NsSpells spells = ns_spells_of(timeline, history->until); ns_spells_next(&spells, &spell);)
            g_assert(isfinite(spell.start) && spell.start <= spell.end && spell.end <= history->until);
    }
}
