#include "daemon/members.h"

#include "common/host.h"
#include "common/quote.h"
#include "common/token.h"
#include "daemon/record.h"
#include "logger/encoding.h"

#include <math.h>

struct NsMembers {
    GPtrArray *all; /* in the order of their ids */
    GHashTable *by_key, *by_name;
    GHashTable *seeds; /* the set of the members' seeds */
};

static NsMember *add(NsHead *head, const char *name, bool forgotten)
{
    NsMembers *members = head->members;
    NsMember *member = g_new(NsMember, 1);
    *member = (NsMember){
        .id = members->all->len + 1, .name = g_strdup(name), .joined = INFINITY, .forgotten = forgotten
    };
    g_ptr_array_add(members->all, member);
    if (!forgotten)
        g_hash_table_insert(members->by_name, member->name, member);
    ns_planner_add_node(head->planner, member->id, &NS_NO_UPTIME);
    return member;
}

static void set_key(NsHead *head, NsMember *member, const char *key)
{
    g_strlcpy(member->key.text, key, sizeof member->key.text);
    if (*key)
        g_hash_table_insert(head->members->by_key, member->key.text, member);
}

/* False if another member has it. */
static bool claim_seed(NsHead *head, NsMember *member, const char *seed)
{
    if (!*seed)
        return true;
    if (!g_hash_table_add(head->members->seeds, (char *)g_intern_string(seed)))
        return false;
    member->seed = g_intern_string(seed);
    return true;
}

static bool ends_in_up_spell(const GArray *events)
{
    const NsEvent *end = (const NsEvent *)events->data + events->len;
    return events->len >= 2 && end[-1].cause == NS_CAUSE_UNOBSERVED &&
           ns_cause_kind(end[-2].cause) == NS_SPELL_UP;
}

static void restore_one(NsHead *head, NsRows *rows, NsHistory *history)
{
    const NsTimeline *timeline = g_ptr_array_index(history->timelines, ns_members_count(head));
    bool forgotten = ns_rows_int(rows);
    NsMember *member = add(head, ns_rows_text(rows), forgotten);
    claim_seed(head, member, ns_rows_text(rows));
    set_key(head, member, ns_rows_text(rows));
    member->site = timeline->site;
    member->cpus = timeline->cpus;
    member->joined = fmin(ns_rows_real(rows), INFINITY);
    member->journal = ns_rows_int(rows);
    member->left_up = ends_in_up_spell(timeline->events);
    head->remote |= (int)ns_rows_int(rows);
    member->token = g_intern_string(ns_rows_text(rows));
    member->revoked = ns_rows_int(rows);
    if (!isfinite(member->joined) || !timeline->events->len)
        return;
    NsEvent latest = g_array_index(timeline->events, NsEvent, timeline->events->len - 1);
    NsEvent away = { fmax(head->alive, latest.time), NS_CAUSE_UNOBSERVED };
    if (latest.cause == NS_CAUSE_NONE || latest.cause == NS_CAUSE_UNOBSERVED)
        ns_planner_expect_nodes(head->planner, ns_head_now(head) + NS_SILENT_BEATS * NS_BEAT_PERIOD);
    if (latest.cause == NS_CAUSE_NONE) {
        g_array_append_val(timeline->events, away);
        ns_record_add(head, member->id, away, NS_SOURCE_POOL);
    }
}

bool ns_members_restore(NsHead *head, NsDatabase *reader, GError **error)
{
    head->members = g_new(NsMembers, 1);
    *head->members = (NsMembers){ g_ptr_array_new(), g_hash_table_new(g_str_hash, g_str_equal),
                                  g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_new(NULL, NULL) };
    g_autoptr(NsHistory) history =
        ns_record_load(reader, fmax(ns_head_now(head), head->alive), NS_RECORD_BY_ID, error);
    if (!history)
        return false;
    g_autoptr(NsRows) rows = ns_database_query(
        reader,
        "SELECT forgotten, name, seed, key, joined, journal, remote, token, revoked FROM nodes ORDER BY id",
        NS_NO_VALUES);
    while (ns_rows_next(rows))
        restore_one(head, rows, history);
    ns_planner_relearn(head->planner, ns_experience_of(history));
    g_autoptr(NsRows) drained = ns_database_query(reader, "SELECT id FROM nodes WHERE drained", NS_NO_VALUES);
    while (ns_rows_next(drained))
        ns_planner_node_drained(head->planner, ns_head_now(head), (NsNodeId)ns_rows_int(drained), true);
    return true;
}

void ns_members_call_roll(NsHead *head)
{
    for (NsNodeId id = 1; id <= ns_members_count(head); id++)
        if (isfinite(ns_members_get(head, id)->joined))
            ns_planner_node_overdue(head->planner, id);
}

NsMember *ns_members_find(const NsHead *head, const char *name)
{
    return g_hash_table_lookup(head->members->by_name, name);
}

NsMember *ns_members_require(const NsHead *head, const char *name, GError **error)
{
    NsMember *member = ns_members_find(head, name);
    g_autofree char *shown = ns_quote(name);
    if (!member)
        ns_fail(error, NS_ERROR_USAGE, "there is no node %s; `nsctl nodes` lists them", shown);
    return member;
}

NsMember *ns_members_named(NsHead *head, const char *name)
{
    NsMember *member = ns_members_find(head, name);
    if (!member) {
        member = add(head, name, false);
        ns_store_write(head->store, "INSERT INTO nodes (id, name) VALUES (?, ?)",
                       NS_VALUES(NS_INT(member->id), NS_TEXT(name)));
    }
    return member;
}

NsMember *ns_members_enrol(NsHead *head, const NsFingerprint *key, const char *name, const char *token)
{
    NsMember *member = ns_members_with_key(head, key);
    if (member)
        return member;
    g_autoptr(GString) unique = g_string_new(name);
    /* Only the name that it asked for may claim an imported past. */
    if (*ns_members_named(head, name)->key.text)
        for (unsigned number = 2; ns_members_find(head, unique->str); number++)
            g_string_printf(unique, "%s-%u", name, number);
    member = ns_members_named(head, unique->str);
    set_key(head, member, key->text);
    member->token = g_intern_string(token);
    member->revoked = false;
    ns_store_write(head->store, "UPDATE nodes SET key = ?, token = ?, revoked = 0 WHERE id = ?",
                   NS_VALUES(NS_TEXT(key->text), NS_TEXT(token), NS_INT(member->id)));
    return member;
}

NsMember *ns_members_with_key(const NsHead *head, const NsFingerprint *key)
{
    return g_hash_table_lookup(head->members->by_key, key->text);
}

NsMember *ns_members_get(const NsHead *head, NsNodeId id)
{
    return g_ptr_array_index(head->members->all, id - 1);
}

NsNodeId ns_members_count(const NsHead *head)
{
    return head->members->all->len;
}

static void set_site(NsHead *head, NsMember *member, const char *site)
{
    if (!site || !*site || g_intern_string(site) == member->site)
        return;
    member->site = g_intern_string(site);
    ns_store_write(head->store, "UPDATE nodes SET site = ? WHERE id = ?",
                   NS_VALUES(NS_TEXT(site), NS_INT(member->id)));
}

void ns_members_replace_past(NsHead *head, NsMember *member, const GArray *events, const char *site)
{
    if (events) {
        ns_record_replace_past(head, member->id, events);
        member->left_up = ends_in_up_spell(events);
    }
    if (!member->site)
        set_site(head, member, site);
}

void ns_members_forget(NsHead *head, NsMember *member)
{
    g_hash_table_remove(head->members->by_name, member->name);
    g_hash_table_remove(head->members->by_key, member->key.text);
    g_hash_table_remove(head->members->seeds, member->seed);
    g_free(member->complaint);
    *member = (NsMember){ .id = member->id, .name = member->name, .joined = INFINITY, .forgotten = true };
    ns_store_write(head->store, "REPLACE INTO nodes (id, name, forgotten) VALUES (?, ?, 1)",
                   NS_VALUES(NS_INT(member->id), NS_TEXT(member->name)));
    ns_record_erase(head, member->id);
}

void ns_members_set_drained(NsHead *head, NsMember *member, bool drained)
{
    ns_planner_node_drained(head->planner, ns_head_now(head), member->id, drained);
    ns_store_write(head->store, "UPDATE nodes SET drained = ? WHERE id = ?",
                   NS_VALUES(NS_INT(drained), NS_INT(member->id)));
}

void ns_members_set_complaint(NsHead *head, NsMember *member, const char *complaint)
{
    if (!*complaint && !member->complaint)
        return;
    g_free(member->complaint);
    member->complaint = *complaint ? g_strndup(complaint, NS_MAX_COMPLAINT) : NULL;
    ns_planner_node_unhealthy(head->planner, ns_head_now(head), member->id, member->complaint != NULL);
    ns_head_react(head, NULL);
}

NsCause ns_members_hold(const NsHead *head, NsNodeId id)
{
    return ns_members_get(head, id)->session
               ? ns_planner_node_outlook(head->planner, ns_head_now(head), id).held
               : NS_CAUSE_NONE;
}

void ns_members_revoke(NsHead *head, NsMember *member)
{
    g_hash_table_remove(head->members->by_key, member->key.text);
    member->key = (NsFingerprint){ "" };
    member->revoked = true;
    ns_store_write(head->store, "UPDATE nodes SET key = NULL, revoked = 1 WHERE id = ?",
                   NS_VALUES(NS_INT(member->id)));
}

/* A wtmp is known by its first spell: the hour of its start, and its exact length. Neither a reboot nor a new
 * enrolment changes those. The name is empty if no spell has ended. */
static char *name_seed(const GArray *machine)
{
    const NsEvent *events = (const NsEvent *)machine->data;
    for (guint i = 1; i < machine->len; i++)
        if (events[i].time > events[0].time)
            return g_strdup_printf("%.0f+%.3f", events[0].time / 3600, events[i].time - events[0].time);
    return g_strdup("");
}

/* An imported log outranks the machine's own, and of several agents on a machine only the first brings it. */
static void seed(NsHead *head, NsMember *member, GArray *machine, double now)
{
    if (!machine->len || ns_planner_node_outlook(head->planner, now, member->id).uptime.latest.time != 0)
        return;
    g_autofree char *name = name_seed(machine);
    if (!claim_seed(head, member, name))
        return;
    ns_store_write(head->store, "UPDATE nodes SET seed = ? WHERE id = ?",
                   NS_VALUES(NS_TEXT(name), NS_INT(member->id)));
    g_array_append_vals(machine, &(NsEvent){ now, NS_CAUSE_UNOBSERVED }, 1);
    member->left_up = ends_in_up_spell(machine);
    for (guint i = 0; i < machine->len; i++) {
        NsEvent event = g_array_index(machine, NsEvent, i);
        ns_planner_node_recalls(head->planner, member->id, (NsEvent){ fmin(event.time, now), event.cause });
    }
    ns_head_react(head, NULL);
}

/* The events of its journal that are not in the record yet. */
static NsAccountOfNode news_in(const NsMember *member, const GArray *journal, uint64_t mark)
{
    uint64_t unread = mark - member->journal;
    guint count = (guint)MIN(unread, journal->len);
    return (NsAccountOfNode){ count ? &g_array_index(journal, NsEvent, journal->len - count) : NULL, count,
                              journal->len && unread <= journal->len };
}

bool ns_members_admit(NsHead *head, NsMember *member, const NsHello *hello, GError **error)
{
    double now = ns_head_now(head);
    g_autoptr(GArray) journal = g_array_new(FALSE, FALSE, sizeof(NsEvent));
    g_autoptr(GArray) machine = g_array_new(FALSE, FALSE, sizeof(NsEvent));
    if (hello->cpus < 1 || hello->cpus > NS_MAX_CPUS || !hello->incarnation ||
        strlen(hello->architecture) > NS_MAX_NODE_NAME || strlen(hello->site) > NS_MAX_NODE_NAME ||
        !ns_events_take(hello->journal, now, journal) || !ns_events_take(hello->machine, now, machine) ||
        MAX(journal->len, machine->len) > NS_MAX_RECALLED)
        return ns_fail(error, NS_ERROR_USAGE, "the agent's greeting is malformed");
    NsArrival arrival = { hello->cpus,
                          hello->incarnation,
                          hello->ended,
                          hello->attempts,
                          hello->architecture,
                          hello->cached,
                          .first = !isfinite(member->joined) };
    if (arrival.first)
        seed(head, member, machine, now);
    arrival.account = arrival.first ? (NsAccountOfNode){ .whole = member->left_up }
                                    : news_in(member, journal, hello->journal_mark);
    bool remote = !g_str_equal(hello->boot, ns_boot_id());
    if (remote)
        g_atomic_int_set(&head->remote, TRUE);
    if (member->cpus && member->cpus != hello->cpus)
        ns_record_add_size(head, member->id, (NsFormerSize){ now, member->cpus });
    member->cpus = hello->cpus;
    member->joined = fmin(member->joined, now);
    member->journal = hello->journal_mark;
    set_site(head, member, hello->site);
    ns_store_write(head->store, "UPDATE nodes SET cpus = ?, remote = ?, joined = ?, journal = ? WHERE id = ?",
                   NS_VALUES(NS_INT(member->cpus), NS_INT(remote), NS_REAL(member->joined),
                             NS_INT(member->journal), NS_INT(member->id)));
    ns_patience_return(&member->patience, (now - member->parted) / NS_BEAT_PERIOD,
                       hello->incarnation == member->incarnation);
    member->incarnation = hello->incarnation;
    ns_planner_node_up(head->planner, now, member->id, &arrival);
    ns_members_set_complaint(head, member, hello->complaint);
    return true;
}
