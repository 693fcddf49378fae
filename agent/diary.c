#include "agent/diary.h"

#include "agent/uplink.h"
#include "logger/encoding.h"
#include "logger/journal.h"
#include "logger/wtmp.h"

#include <math.h>

#define PATIENCE (NS_SILENT_BEATS * NS_BEAT_PERIOD)
#define BOOT_LOGGED 600 /* seconds within which a machine logs its boot */

struct NsDiary {
    NsAgent *agent;
    NsJournal *journal; /* the thread's own */
    GThreadPool *thread;
    GArray *machine; /* NsEvent, from its wtmp */
    double booted;   /* on the same wall clock */
};

typedef struct {
    NsMoment moment;
    NsCause cause;                /* NS_CAUSES for a sign of life alone */
    NsRecollection *recollection; /* to fill, or NULL */
    NsGate *done;                 /* or NULL */
} Entry;

static void on_absence(void *agent)
{
    ns_uplink_renounce(agent, "this machine has been asleep or held up");
}

static void recollect(NsDiary *diary, NsMoment now, NsRecollection *recollection)
{
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(NsEvent));
    *recollection = (NsRecollection){ g_byte_array_new(), g_byte_array_new(),
                                      ns_journal_recount(diary->journal, now, events) };
    ns_events_put(recollection->journal, events);
    g_array_set_size(events, 0);
    for (guint i = diary->machine->len - MIN(diary->machine->len, NS_MAX_RECALLED); i < diary->machine->len;
         i++) {
        NsEvent event = g_array_index(diary->machine, NsEvent, i);
        event.time -= diary->booted + now.since_boot;
        g_array_append_val(events, event);
    }
    ns_events_put(recollection->machine, events);
}

static void write_entry(void *data, void *owner)
{
    g_autofree Entry *entry = data;
    NsDiary *diary = owner;
    /* The head may not have noticed. A new link is how it gets to hear. */
    if (ns_journal_alive(diary->journal, entry->moment, PATIENCE) && !entry->done)
        ns_loop_post(diary->agent->loop, on_absence, diary->agent);
    if (entry->cause < NS_CAUSES)
        ns_journal_record(diary->journal, entry->moment, entry->cause);
    if (entry->recollection)
        recollect(diary, entry->moment, entry->recollection);
    if (entry->done)
        ns_gate_open(entry->done);
}

static void enter(NsDiary *diary, NsCause cause, NsRecollection *recollection, NsGate *done)
{
    Entry entry = { ns_moment_now(), cause, recollection, done };
    g_thread_pool_push(diary->thread, g_memdup2(&entry, sizeof entry), NULL);
    if (done)
        ns_gate_wait(done);
}

/* A log that does not end with this boot is an old one, as in an image. It says nothing of the time since. */
static void read_machine(NsDiary *diary, const char *path)
{
    g_autoptr(GError) error = NULL;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !ns_wtmp_read(path, diary->machine, &error)) {
        ns_log("the machine's own history is left out: %s", error->message);
        g_array_set_size(diary->machine, 0);
    }
    if (!diary->machine->len)
        return;
    NsEvent last = g_array_index(diary->machine, NsEvent, diary->machine->len - 1);
    if (last.cause != NS_CAUSE_NONE || fabs(last.time - diary->booted) > BOOT_LOGGED)
        g_array_append_vals(diary->machine, &(NsEvent){ last.time, NS_CAUSE_UNOBSERVED }, 1);
}

NsDiary *ns_diary_open(NsAgent *agent, GError **error)
{
    NsMoment now = ns_moment_now();
    NsDiary *diary = g_new(NsDiary, 1);
    *diary = (NsDiary){ agent, .machine = g_array_new(FALSE, FALSE, sizeof(NsEvent)),
                        .booted = now.wall - now.since_boot };
    read_machine(diary, agent->settings->wtmp);
    g_autofree char *path = g_build_filename(agent->settings->folder, "journal", NULL);
    if (!(diary->journal = ns_journal_open(path, now, diary->machine, error))) {
        g_array_unref(diary->machine);
        g_free(diary);
        return NULL;
    }
    diary->thread = g_thread_pool_new(write_entry, diary, 1, TRUE, NULL);
    return diary;
}

void ns_diary_note(NsDiary *diary, NsCause cause)
{
    enter(diary, cause, NULL, NULL);
}

void ns_diary_alive(NsDiary *diary)
{
    enter(diary, NS_CAUSES, NULL, NULL);
}

void ns_diary_close(NsDiary *diary, NsCause cause)
{
    enter(diary, cause, NULL, &(NsGate){ 0 });
}

NsRecollection ns_diary_recollect(NsDiary *diary)
{
    NsRecollection recollection;
    enter(diary, NS_CAUSES, &recollection, &(NsGate){ 0 });
    return recollection;
}

void ns_recollection_clear(NsRecollection *recollection)
{
    g_clear_pointer(&recollection->journal, g_byte_array_unref);
    g_clear_pointer(&recollection->machine, g_byte_array_unref);
}
