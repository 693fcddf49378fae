#include "daemon/record.h"

#define LATEST "(SELECT id FROM events WHERE node = ?1 ORDER BY time DESC, id DESC LIMIT 1)"

void ns_record_add(NsHead *head, NsNodeId node, NsEvent event, NsSource source)
{
    ns_store_write(head->store, "INSERT INTO events VALUES (NULL, ?, ?, ?, ?)",
                   NS_VALUES(NS_INT(node), NS_REAL(event.time), NS_INT(event.cause), NS_INT(source)));
}

void ns_record_amend(NsHead *head, NsNodeId node, NsCause cause)
{
    if (cause == NS_CAUSE_NONE)
        ns_store_write(head->store, "DELETE FROM events WHERE id = " LATEST, NS_VALUES(NS_INT(node)));
    else
        ns_store_write(head->store, "UPDATE events SET cause = ?2 WHERE id = " LATEST,
                       NS_VALUES(NS_INT(node), NS_INT(cause)));
}

void ns_record_replace_past(NsHead *head, NsNodeId node, const GArray *events)
{
    ns_store_write(head->store, "DELETE FROM events WHERE node = ? AND source != ?",
                   NS_VALUES(NS_INT(node), NS_INT(NS_SOURCE_POOL)));
    for (guint i = 0; i < events->len; i++)
        ns_record_add(head, node, g_array_index(events, NsEvent, i), NS_SOURCE_IMPORTED);
}

static void load_nodes(NsDatabase *reader, NsHistory *history)
{
    g_autoptr(NsRows) rows =
        ns_database_query(reader, "SELECT name, site, cpus FROM nodes ORDER BY id", NS_NO_VALUES);
    while (ns_rows_next(rows)) {
        NsTimeline *timeline = ns_history_timeline(history, ns_rows_text(rows));
        const char *site = ns_rows_text(rows);
        timeline->site = *site ? g_intern_string(site) : NULL;
        timeline->cpus = (uint32_t)ns_rows_int(rows);
    }
}

static void load_events(NsDatabase *reader, NsHistory *history, bool imported_only)
{
    g_autoptr(NsRows) rows = ns_database_query(
        reader, "SELECT node, time, cause FROM events WHERE NOT ? OR source = ? ORDER BY node, time, id",
        NS_VALUES(NS_INT(imported_only), NS_INT(NS_SOURCE_IMPORTED)));
    while (ns_rows_next(rows)) {
        const NsTimeline *timeline = g_ptr_array_index(history->timelines, ns_rows_int(rows) - 1);
        NsEvent event = { .time = ns_rows_real(rows) };
        event.cause = (NsCause)ns_rows_int(rows);
        g_array_append_val(timeline->events, event);
        history->until = MAX(history->until, event.time);
    }
}

NsHistory *ns_record_load(NsDatabase *reader, double until, bool imported_only, GError **error)
{
    g_autoptr(NsHistory) history = ns_history_new();
    history->until = until;
    ns_database_begin_reading(reader);
    load_nodes(reader, history);
    load_events(reader, history, imported_only);
    return ns_database_end_reading(reader, error) ? g_steal_pointer(&history) : NULL;
}
