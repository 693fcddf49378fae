#include "daemon/head.h"

#include "common/files.h"
#include "common/host.h"
#include "daemon/authority.h"
#include "daemon/backup.h"
#include "daemon/bulk.h"
#include "daemon/clients.h"
#include "daemon/collector.h"
#include "daemon/grants.h"
#include "daemon/ledger.h"
#include "daemon/lessons.h"
#include "daemon/listener.h"
#include "daemon/members.h"
#include "daemon/servers.h"
#include "daemon/session.h"
#include "daemon/upkeep.h"
#include "daemon/uploads.h"
#include "daemon/usage.h"
#include "daemon/watches.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#define EPOCH_SHIFT 40  /* an attempt's id is the head's epoch and then a count */
#define STALL 3.0       /* seconds without a beat of our own */
#define ALIVE_PERIOD 10 /* seconds between idle commits that say when the nodes were last watched */
/* Seconds for a node to return after the head has: it must notice the silence, and dial again. */
#define GRACE (1.5 * NS_SILENT_BEATS * NS_BEAT_PERIOD)

double ns_head_now(const NsHead *head)
{
    return head->clock_base + ns_boot_clock();
}

void ns_head_save_setting(NsHead *head, const char *name, NsValue value)
{
    ns_store_write(head->store, "REPLACE INTO settings VALUES (?, ?)", NS_VALUES(NS_TEXT(name), value));
}

NsRows *ns_head_query_setting(NsDatabase *reader, const char *name)
{
    return ns_database_query(reader, "SELECT value FROM settings WHERE name = ?", NS_VALUES(NS_TEXT(name)));
}

double ns_head_read_number(NsDatabase *reader, const char *name)
{
    g_autoptr(NsRows) rows = ns_head_query_setting(reader, name);
    return ns_rows_next(rows) ? ns_rows_real(rows) : 0;
}

void ns_head_react(NsHead *head, const NsResult *result)
{
    ns_ledger_apply(head, result);
    if (!ns_timer_is_set(head->turn))
        ns_timer_set(head->turn, 0);
}

typedef struct {
    NsHead *head;
    NsCallback change;
    void *data;
    NsGate durable;
} Change;

static void make_change(void *data)
{
    Change *change = data;
    change->change(change->data);
    ns_head_react(change->head, NULL);
    ns_store_after(change->head->store, ns_gate_open, &change->durable);
}

void ns_head_commit(NsHead *head, NsCallback change, void *data)
{
    Change call = { head, change, data, { 0 } };
    ns_loop_post(head->loop, make_change, &call);
    ns_gate_wait(&call.durable);
}

bool ns_head_is_observing(const NsHead *head)
{
    double now = ns_head_now(head);
    return !head->stopping && now - head->last_beat < STALL && now > head->recovering_until;
}

double ns_head_watched_until(const NsHead *head)
{
    double now = ns_head_now(head);
    if (now - head->last_beat >= STALL)
        return head->last_beat;
    return now > head->recovering_until ? now : head->stalled;
}

/* Planning waits for the store, since nothing that it decides could be sent before the next commit. */
static void take_turn(void *data)
{
    NsHead *head = data;
    if (!ns_store_is_idle(head->store))
        return;
    double now = ns_head_now(head);
    if (ns_ledger_plan(head, now))
        ns_timer_set(head->turn, 0);
    ns_ledger_flush(head);
    double unsaved = now - head->alive;
    if ((ns_store_has_writes(head->store) && unsaved > 1) ||
        (head->sessions.length && unsaved > ALIVE_PERIOD)) {
        ns_head_save_setting(head, "alive", NS_REAL(now));
        head->alive = now;
    }
    ns_store_commit(head->store);
    if (isfinite(ns_planner_deadline(head->planner)))
        ns_timer_set(head->deadline, fmax(ns_planner_deadline(head->planner) - now, 0.005));
}

static void on_committed(void *data, double seconds)
{
    NsHead *head = data;
    ns_planner_commit_took(head->planner, fmin(seconds, 1));
    ns_head_react(head, NULL);
}

static void on_beat(void *data)
{
    NsHead *head = data;
    double now = ns_head_now(head);
    if (now - head->last_beat >= STALL) {
        head->stalled = head->last_beat;
        head->roll_call = now + GRACE;
        head->recovering_until = now + 2 * NS_BEAT_PERIOD;
        ns_planner_expect_nodes(head->planner, now + NS_SILENT_BEATS * NS_BEAT_PERIOD);
    }
    if (now >= head->roll_call) {
        head->roll_call = INFINITY;
        ns_members_call_roll(head);
    }
    head->last_beat = now;
    ns_sessions_beat(head);
    ns_head_react(head, NULL);
    ns_timer_set(head->beat, NS_BEAT_PERIOD);
}

static void quit(void *loop)
{
    ns_loop_quit(loop);
}

static void on_stop(void *data)
{
    NsHead *head = data;
    ns_log("stopping");
    head->stopping = true;
    ns_store_lose_patience(head->store);
    ns_sessions_close_all(head);
    ns_store_after(head->store, quit, head->loop);
    ns_head_react(head, NULL);
}

static bool restore(NsHead *head, NsDatabase *reader, const NsHeadOptions *options, GError **error)
{
    uint64_t epoch = (uint64_t)ns_head_read_number(reader, "epoch") + 1;
    ns_head_save_setting(head, "epoch", NS_INT(epoch));
    head->alive = ns_head_read_number(reader, "alive");
    head->planner = ns_planner_new(epoch << EPOCH_SHIFT | 1);
    head->ledger = ns_ledger_new();
    head->watches = ns_watches_new();
    head->grants = ns_grants_new();
    ns_servers_start(head, options);
    ns_bulk_start(head);
    head->usage = ns_usage_new();
    if (!ns_members_restore(head, reader, error))
        return false;
    ns_lessons_restore(head, reader);
    if (!ns_jobs_restore(head, reader, error) || !ns_authority_restore(head, reader, error) ||
        !ns_uploads_start(head, error) || !ns_listener_start(head, reader, options, error) ||
        !ns_database_check(reader, error))
        return false;
    ns_backup_mind_jobs(head, reader);
    head->alive = fmin(head->alive, ns_head_now(head));
    return true;
}

static bool claim_folder(const char *folder, GError **error)
{
    if (ns_is_on_network(folder))
        return ns_fail(error, NS_ERROR_USAGE,
                       "%s is on a network file system, where the database is not safe; "
                       "give --state-dir a local folder",
                       folder);
    /* Root's head serves every user of the machine, who must be able to reach its socket. */
    return ns_make_folder(folder, geteuid() == 0 ? 0711 : 0700, error) && ns_state_claim(folder, error);
}

bool ns_head_restore(const char *folder, const char *backup, GError **error)
{
    if (ns_state_holder(folder) > 0)
        return ns_fail(error, NS_ERROR_USAGE, "the head in %s is running; stop it first", folder);
    g_autofree char *path = g_str_equal(backup, "latest") ? ns_backup_latest(folder) : g_strdup(backup);
    if (!path)
        return ns_fail(error, NS_ERROR_USAGE, "%s has no backup of its own; name one", folder);
    return claim_folder(folder, error) && ns_backup_restore(folder, path, error);
}

bool ns_head_run(const NsHeadOptions *options, GError **error)
{
    static NsHead head; /* threads may use it until the process ends */
    if (!claim_folder(options->folder, error) || !ns_backup_check_whole(options->folder, error))
        return false;
    head.folder = options->folder;
    head.clock_base = (double)g_get_real_time() / 1e6 - ns_boot_clock();
    head.loop = ns_loop_new(on_stop, &head);
    head.turn = ns_timer_new(head.loop, take_turn, &head);
    head.deadline = ns_timer_new(head.loop, take_turn, &head);
    head.beat = ns_timer_new(head.loop, on_beat, &head);
    head.store = ns_store_open(head.folder, head.loop, on_committed, &head, error);
    g_autoptr(NsDatabase) reader = head.store ? ns_store_borrow_reader(head.store, error) : NULL;
    if (!reader || !restore(&head, reader, options, error) ||
        !ns_collector_start(&head, options->keep_content, error) || !ns_upkeep_start(&head, options, error) ||
        !ns_clients_start(&head, error))
        return false;
    ns_store_return_reader(head.store, g_steal_pointer(&reader));
    head.last_beat = ns_head_now(&head);
    head.roll_call = head.last_beat + GRACE;
    on_beat(&head);
    ns_loop_run(head.loop);
    return true;
}
