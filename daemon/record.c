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

void ns_record_add_size(NsHead *head, NsNodeId node, NsFormerSize size)
{
    ns_store_write(head->store, "INSERT INTO former_sizes VALUES (?, ?, ?)",
                   NS_VALUES(NS_INT(node), NS_REAL(size.until), NS_INT(size.cpus)));
}

void ns_record_erase(NsHead *head, NsNodeId node)
{
    ns_store_write(head->store, "DELETE FROM events WHERE node = ?", NS_VALUES(NS_INT(node)));
    ns_store_write(head->store, "DELETE FROM former_sizes WHERE node = ?", NS_VALUES(NS_INT(node)));
}

/* Returns the timelines by id, with NULL for those that the view leaves out. */
static GPtrArray *load_nodes(NsDatabase *reader, NsHistory *history, NsRecordView view)
{
    GPtrArray *by_id = g_ptr_array_new();
    g_autoptr(NsRows) rows = ns_database_query(
        reader, "SELECT forgotten, iif(forgotten, char(1) || id, name), site, cpus FROM nodes ORDER BY id",
        NS_NO_VALUES);
    while (ns_rows_next(rows)) {
        bool left_out = ns_rows_int(rows) && view != NS_RECORD_BY_ID;
        NsTimeline *timeline = left_out ? NULL : ns_history_timeline(history, ns_rows_text(rows));
        g_ptr_array_add(by_id, timeline);
        if (left_out)
            continue;
        const char *site = ns_rows_text(rows);
        timeline->site = *site ? g_intern_string(site) : NULL;
        timeline->cpus = (uint32_t)ns_rows_int(rows);
    }
    return by_id;
}

static void load_events(NsDatabase *reader, NsHistory *history, const GPtrArray *by_id, bool imported_only)
{
    g_autoptr(NsRows) rows = ns_database_query(
        reader, "SELECT node, time, cause FROM events WHERE NOT ? OR source = ? ORDER BY node, time, id",
        NS_VALUES(NS_INT(imported_only), NS_INT(NS_SOURCE_IMPORTED)));
    while (ns_rows_next(rows)) {
        const NsTimeline *timeline = g_ptr_array_index(by_id, ns_rows_int(rows) - 1);
        if (!timeline)
            continue;
        NsEvent event = { .time = ns_rows_real(rows) };
        event.cause = (NsCause)ns_rows_int(rows);
        g_array_append_val(timeline->events, event);
        history->until = MAX(history->until, event.time);
    }
}

static void load_sizes(NsDatabase *reader, const GPtrArray *by_id)
{
    g_autoptr(NsRows) rows =
        ns_database_query(reader, "SELECT node, until, cpus FROM former_sizes ORDER BY until", NS_NO_VALUES);
    while (ns_rows_next(rows)) {
        NsTimeline *timeline = g_ptr_array_index(by_id, ns_rows_int(rows) - 1);
        NsFormerSize size = { .until = ns_rows_real(rows) };
        size.cpus = (uint32_t)ns_rows_int(rows);
        ns_timeline_add_size(timeline, size);
    }
}

NsHistory *ns_record_load(NsDatabase *reader, double until, NsRecordView view, GError **error)
{
    g_autoptr(NsHistory) history = ns_history_new();
    history->until = until;
    ns_database_begin_reading(reader);
    g_autoptr(GPtrArray) by_id = load_nodes(reader, history, view);
    load_events(reader, history, by_id, view == NS_RECORD_IMPORTED);
    load_sizes(reader, by_id);
    return ns_database_end_reading(reader, error) ? g_steal_pointer(&history) : NULL;
}

typedef struct {
    NsPlanner *planner;
    NsExperience experience;
} Lesson;

static void teach(void *data)
{
    Lesson *lesson = data;
    ns_planner_relearn(lesson->planner, lesson->experience);
}

bool ns_record_relearn(NsHead *head, NsDatabase *reader, GError **error)
{
    g_autoptr(NsHistory) all = ns_record_load(reader, ns_head_now(head), NS_RECORD_BY_ID, error);
    if (all)
        ns_loop_call(head->loop, teach, &(Lesson){ head->planner, ns_experience_of(all) });
    return all != NULL;
}
