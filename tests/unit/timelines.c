#include "tests/unit/timelines.h"

#include "tests/unit/test.h"

GArray *events_from(const char *text)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(NsEvent));
    g_auto(GStrv) parts = g_strsplit(text, ", ", -1);
    for (char **part = parts; *part; part++) {
        char *name;
        NsEvent event = { .time = g_ascii_strtod(*part, &name) };
        event.cause = ns_cause_named(name + 1);
        ck_assert_uint_lt(event.cause, NS_CAUSES);
        g_array_append_val(events, event);
    }
    return events;
}

const char *events_text(const GArray *events)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < events->len; i++) {
        NsEvent event = g_array_index(events, NsEvent, i);
        g_string_append_printf(text, "%s%.10g %s", i ? ", " : "", event.time + 0.0,
                               ns_cause_name(event.cause));
    }
    return test_keep(g_string_free(text, FALSE));
}
