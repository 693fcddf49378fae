#include "logger/journal.h"

#include "common/files.h"
#include "common/host.h"

#include <fcntl.h>
#include <math.h>
#include <time.h>
#include <unistd.h>

#define RING 255
#define SHORTEST_SLEEP 1.0 /* seconds */
#define SHUTDOWN_TIME 600  /* seconds that a machine may take to go down after its agent has */

/* In the machine's own byte order: the file never leaves it. */
typedef struct {
    uint64_t mark; /* of this event, or in a sign of life, of the latest */
    double wall, since_boot, asleep;
    uint32_t boot, cause;
    uint8_t unused[16];
    uint64_t checksum;
} Record;

G_STATIC_ASSERT(512 % sizeof(Record) == 0);

struct NsJournal {
    NsFd fd;
    uint64_t mark;
    Record records[1 + RING]; /* the sign of life, and the ring */
};

NsMoment ns_moment_now(void)
{
    struct timespec awake;
    clock_gettime(CLOCK_MONOTONIC, &awake);
    double since_boot = ns_boot_clock();
    return (NsMoment){ (double)g_get_real_time() / G_USEC_PER_SEC, since_boot,
                       since_boot - (double)awake.tv_sec - (double)awake.tv_nsec * 1e-9,
                       g_str_hash(ns_boot_id()) };
}

/* FNV-1a. */
static uint64_t checksum_of(const Record *record)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < offsetof(Record, checksum); i++)
        hash = (hash ^ ((const uint8_t *)record)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static bool is_whole(const Record *record)
{
    return record->checksum == checksum_of(record);
}

static NsMoment moment_of(const Record *record)
{
    return (NsMoment){ record->wall, record->since_boot, record->asleep, record->boot };
}

static size_t place_of(uint64_t mark)
{
    return 1 + mark % RING;
}

/* NULL if it has been overwritten or damaged. */
static const Record *event_marked(const NsJournal *journal, uint64_t mark)
{
    const Record *record = &journal->records[place_of(mark)];
    return record->mark == mark && is_whole(record) ? record : NULL;
}

/* A disk that fails leaves the journal in memory, which still serves this run. */
static bool put(NsJournal *journal, size_t place, NsMoment moment, NsCause cause)
{
    Record *record = &journal->records[place];
    *record = (Record){ journal->mark, moment.wall, moment.since_boot, moment.asleep, moment.boot, cause };
    record->checksum = checksum_of(record);
    return pwrite(journal->fd, record, sizeof *record, (off_t)(place * sizeof *record)) == sizeof *record;
}

static void append(NsJournal *journal, NsMoment moment, NsCause cause)
{
    put(journal, place_of(++journal->mark), moment, cause);
}

void ns_journal_record(NsJournal *journal, NsMoment now, NsCause cause)
{
    append(journal, now, cause);
    put(journal, 0, now, NS_CAUSE_NONE);
    fdatasync(journal->fd);
}

/* The first time that the machine's own log has it going down after this. */
static const NsEvent *next_fall(const GArray *machine, double after)
{
    for (guint i = 0; i < machine->len; i++) {
        const NsEvent *event = &g_array_index(machine, NsEvent, i);
        if (event->time >= after - 1 && event->cause != NS_CAUSE_NONE)
            return event;
    }
    return NULL;
}

static void explain_last_run(NsJournal *journal, NsMoment now, const GArray *machine)
{
    const Record *last = event_marked(journal, journal->mark);
    if (!last)
        return;
    const Record *life = &journal->records[0];
    NsMoment end = moment_of(is_whole(life) && life->mark == journal->mark ? life : last);
    const NsEvent *fall = next_fall(machine, end.wall);
    bool machine_went_on = end.boot == now.boot || (fall && fall->time > end.wall + SHUTDOWN_TIME);
    if (ns_cause_kind(last->cause) == NS_SPELL_UP) {
        bool in_good_order = fall && fall->cause == NS_CAUSE_SHUTDOWN;
        append(journal, end, machine_went_on || in_good_order ? NS_CAUSE_AGENT : NS_CAUSE_CRASH);
    } else if (last->cause == NS_CAUSE_STOPPED && !machine_went_on) {
        put(journal, place_of(journal->mark), moment_of(last), NS_CAUSE_SHUTDOWN);
    }
}

NsJournal *ns_journal_open(const char *path, NsMoment now, const GArray *machine, GError **error)
{
    g_autoptr(NsJournal) journal = g_new0(NsJournal, 1);
    journal->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (journal->fd < 0 || read(journal->fd, journal->records, sizeof journal->records) < 0) {
        ns_fail_errno(error, NS_ERROR_FAILED, "cannot read %s", path);
        return NULL;
    }
    for (size_t place = 1; place <= RING; place++)
        if (event_marked(journal, journal->records[place].mark))
            journal->mark = MAX(journal->mark, journal->records[place].mark);
    if (journal->mark)
        explain_last_run(journal, now, machine);
    else
        journal->mark = ns_random_id() / 2 + RING;
    g_autofree char *folder = g_path_get_dirname(path);
    ns_journal_record(journal, now, NS_CAUSE_NONE);
    ns_sync_folder(folder);
    return g_steal_pointer(&journal);
}

void ns_journal_close(NsJournal *journal)
{
    ns_fd_close(&journal->fd);
    g_free(journal);
}

bool ns_journal_alive(NsJournal *journal, NsMoment now, double patience)
{
    NsMoment before = moment_of(&journal->records[0]);
    bool slept = now.asleep - before.asleep > SHORTEST_SLEEP;
    if (!slept && now.since_boot - before.since_boot <= patience) {
        put(journal, 0, now, NS_CAUSE_NONE);
        return false;
    }
    append(journal, before, slept ? NS_CAUSE_SUSPEND : NS_CAUSE_LOST);
    ns_journal_record(journal, now, NS_CAUSE_NONE);
    return true;
}

/* Within one boot, the boot clock gives the distance between two events. Only across a boot must the wall
 * clock be trusted. */
static double distance(NsMoment earlier, NsMoment later)
{
    if (earlier.boot == later.boot)
        return fmax(later.since_boot - earlier.since_boot, 0);
    return fmax(later.wall - earlier.wall, 0);
}

uint64_t ns_journal_recount(const NsJournal *journal, NsMoment now, GArray *events)
{
    guint first = events->len;
    double age = 0;
    const Record *record;
    for (uint64_t mark = journal->mark; (record = event_marked(journal, mark)); mark--) {
        age += distance(moment_of(record), now);
        now = moment_of(record);
        g_array_insert_vals(events, first, &(NsEvent){ -age, record->cause }, 1);
    }
    return journal->mark;
}
