#include "tests/unit/logs.h"

#include <unistd.h>

static const char *notes;

const char *test_import(NsBytes content, NsImportOptions options)
{
    const char *path = test_path("log");
    g_autoptr(GError) error = NULL;
    unlink(path);
    EXPECT(g_file_set_contents_full(path, (const char *)content.data, (gssize)content.size,
                                    G_FILE_SET_CONTENTS_NONE, 0600, NULL),
           "cannot write %s", path);
    g_autoptr(NsHistory) history = ns_import(path, &options, &error);
    GString *shown = g_string_new(NULL);
    notes = "";
    if (!history) {
        EXPECT(error && error->code == NS_ERROR_USAGE, "the refusal does not blame the input");
        g_string_replace(g_string_append(shown, error->message), path, "log", 0);
        return test_keep(g_string_free(shown, FALSE));
    }
    for (guint index = 0; index < history->timelines->len; index++) {
        const NsTimeline *timeline = history->timelines->pdata[index];
        g_string_append_printf(shown, "%s%s%s:", timeline->name, timeline->site ? "@" : "",
                               timeline->site ? timeline->site : "");
        const NsEvent *events = (const NsEvent *)timeline->events->data;
        EXPECT(timeline->events->len, "%s has no event", timeline->name);
        for (guint i = 0; i < timeline->events->len; i++) {
            EXPECT(events[i].time <= history->until && (!i || events[i - 1].time <= events[i].time),
                   "%s is out of order", timeline->name);
            g_string_append_printf(shown, "%s %s %.15g", i ? "," : "", ns_cause_name(events[i].cause),
                                   events[i].time);
        }
        g_string_append(shown, "; ");
    }
    g_string_append_printf(shown, "until %.15g", history->until);
    g_ptr_array_add(history->notes, NULL);
    notes = test_keep(g_strjoinv("\n", (char **)history->notes->pdata));
    return test_keep(g_string_free(shown, FALSE));
}

const char *test_import_notes(void)
{
    return notes;
}
