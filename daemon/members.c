#include "daemon/members.h"

#include <math.h>

struct NsMembers {
    GPtrArray *all; /* in the order of their ids */
    GHashTable *by_key, *by_name;
};

static NsMember *add(NsHead *head, const char *key, const char *name, const NsUptime *history)
{
    NsMembers *members = head->members;
    NsMember *member = g_new(NsMember, 1);
    *member = (NsMember){ .id = members->all->len + 1, .name = g_strdup(name) };
    g_strlcpy(member->key.text, key, sizeof member->key.text);
    g_ptr_array_add(members->all, member);
    g_hash_table_insert(members->by_key, member->key.text, member);
    g_hash_table_insert(members->by_name, member->name, member);
    ns_planner_add_node(head->planner, member->id, history);
    return member;
}

static void restore_one(NsHead *head, NsRows *rows)
{
    NsNodeId id = (NsNodeId)ns_rows_int(rows);
    const char *key = ns_rows_text(rows);
    const char *name = ns_rows_text(rows);
    NsUptime history;
    history.latest.time = ns_rows_real(rows);
    history.latest.cause = (NsCause)ns_rows_int(rows);
    history.closed = ns_rows_real(rows);
    history.failures = ns_rows_int(rows);
    if (history.latest.cause == NS_CAUSE_NONE || history.latest.cause == NS_CAUSE_UNOBSERVED)
        ns_planner_expect_nodes(head->planner, ns_head_now(head) + NS_SILENT_BEATS * NS_BEAT_PERIOD);
    if (history.latest.cause == NS_CAUSE_NONE) {
        NsEvent away = { fmax(head->alive, history.latest.time), NS_CAUSE_UNOBSERVED };
        ns_uptime_record(&(NsPoolUptime){ .up = 1 }, &history, away);
        ns_members_save_event(head, id, &history, false);
    }
    NsMember *member = add(head, key, name, &history);
    g_assert(member->id == id);
    member->cpus = (uint32_t)ns_rows_int(rows);
    head->remote |= (int)ns_rows_int(rows);
}

void ns_members_restore(NsHead *head, NsDatabase *reader)
{
    head->members = g_new(NsMembers, 1);
    *head->members = (NsMembers){ g_ptr_array_new(), g_hash_table_new(g_str_hash, g_str_equal),
                                  g_hash_table_new(g_str_hash, g_str_equal) };
    g_autoptr(NsRows) rows = ns_database_query(
        reader, "SELECT id, key, name, since, cause, uptime, failures, cpus, remote FROM nodes ORDER BY id",
        NS_NO_VALUES);
    while (ns_rows_next(rows))
        restore_one(head, rows);
}

NsMember *ns_members_enrol(NsHead *head, const NsFingerprint *key, const char *name)
{
    NsMember *member = ns_members_with_key(head, key);
    if (member)
        return member;
    g_autoptr(GString) unique = g_string_new(name);
    for (unsigned number = 2; g_hash_table_contains(head->members->by_name, unique->str); number++)
        g_string_printf(unique, "%s-%u", name, number);
    NsUptime history = { .latest = { ns_head_now(head), NS_CAUSE_STOPPED } };
    member = add(head, key->text, unique->str, &history);
    ns_store_write(head->store, "INSERT INTO nodes (id, name, key, since, cause) VALUES (?, ?, ?, ?, ?)",
                   NS_VALUES(NS_INT(member->id), NS_TEXT(member->name), NS_TEXT(key->text),
                             NS_REAL(history.latest.time), NS_INT(history.latest.cause)));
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

void ns_members_describe(NsHead *head, NsMember *member, uint32_t cpus, bool remote)
{
    member->cpus = cpus;
    if (remote)
        g_atomic_int_set(&head->remote, TRUE);
    ns_store_write(head->store, "UPDATE nodes SET cpus = ?, remote = ? WHERE id = ?",
                   NS_VALUES(NS_INT(cpus), NS_INT(remote), NS_INT(member->id)));
}

void ns_members_save_event(NsHead *head, NsNodeId id, const NsUptime *uptime, bool amends)
{
    NsEvent event = uptime->latest;
    ns_store_write(head->store,
                   amends ? "UPDATE events SET time = ?2, cause = ?3"
                            " WHERE id = (SELECT max(id) FROM events WHERE node = ?1)"
                          : "INSERT INTO events (node, time, cause) VALUES (?, ?, ?)",
                   NS_VALUES(NS_INT(id), NS_REAL(event.time), NS_INT(event.cause)));
    ns_store_write(head->store,
                   "UPDATE nodes SET since = ?, cause = ?, uptime = ?, failures = ? WHERE id = ?",
                   NS_VALUES(NS_REAL(event.time), NS_INT(event.cause), NS_REAL(uptime->closed),
                             NS_INT(uptime->failures), NS_INT(id)));
}
