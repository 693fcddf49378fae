#include "daemon/usage.h"

#include "daemon/clients.h"

#include <math.h>

#define HOUR 3600.0
#define LONGEST (366 * 24 * HOUR)

typedef struct {
    uint64_t key; /* the node, and below it the hour */
    double first, last;
    NsUsed used;
} Row;

struct NsUsage {
    GHashTable *rows;
};

NsUsage *ns_usage_new(void)
{
    NsUsage *usage = g_new(NsUsage, 1);
    usage->rows = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return usage;
}

static Row *row_for(NsUsage *usage, NsNodeId node, double time)
{
    Row wanted = { (uint64_t)node << 32 | (uint32_t)(time / HOUR), time, time };
    Row *row = g_hash_table_lookup(usage->rows, &wanted);
    if (!row)
        g_hash_table_add(usage->rows, row = g_memdup2(&wanted, sizeof wanted));
    return row;
}

void ns_usage_add(NsHead *head, NsNodeId node, double end, NsUsed used)
{
    double length = fmin(fabs(used.useful + used.lost + used.staging + used.copied), fmin(LONGEST, end));
    double from = end - length;
    while (from < end) {
        double to = fmin((floor(from / HOUR) + 1) * HOUR, end);
        double part = to == end && from == end - length ? 1 : (to - from) / length;
        Row *row = row_for(head->usage, node, from);
        row->first = fmin(row->first, from);
        row->last = fmax(row->last, to);
        row->used.useful += used.useful * part;
        row->used.lost += used.lost * part;
        row->used.staging += used.staging * part;
        row->used.copied += used.copied * part;
        from = to;
    }
}

static gboolean write_row(void *key, void *value, void *store)
{
    const Row *row = key;
    ns_store_write(store,
                   "INSERT INTO usage VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET"
                   " first = min(first, ?3), copied = copied + ?8,"
                   " last = max(last, ?4), useful = useful + ?5, lost = lost + ?6, staging = staging + ?7",
                   NS_VALUES(NS_INT(row->key & UINT32_MAX), NS_INT(row->key >> 32), NS_REAL(row->first),
                             NS_REAL(row->last), NS_REAL(row->used.useful), NS_REAL(row->used.lost),
                             NS_REAL(row->used.staging), NS_REAL(row->used.copied)));
    return TRUE;
}

void ns_usage_flush(NsHead *head)
{
    g_hash_table_foreach_remove(head->usage->rows, write_row, head->store);
}

/* An hour that a period cuts through counts by the part of its busy stretch that lies inside. Of the open
 * attempts of a node that is up, the oldest hold its slots. */
static void add_period(const NsClient *client, double from, double to, json_object *list)
{
    g_autoptr(NsRows) rows = ns_database_query(
        client->reader,
        "WITH closed AS (SELECT *, max(min(last, ?2) - max(first, ?1), 0) / (last - first) AS part"
        "  FROM usage WHERE hour BETWEEN ?1 / 3600 - 1 AND ?2 / 3600),"
        " open AS (SELECT node, assigned, row_number() OVER (PARTITION BY node ORDER BY id) AS place"
        "  FROM assignments),"
        " used (node, useful, lost, staging, copied, running) AS ("
        "  SELECT node, useful * part, lost * part, staging * part, copied * part, 0 FROM closed UNION ALL"
        "  SELECT node, 0, 0, 0, 0, max(?2 - max(assigned, ?1), 0)"
        "  FROM open JOIN nodes ON nodes.id = node"
        "  WHERE place <= cpus AND 0 = (SELECT cause FROM events WHERE events.node = open.node"
        "   ORDER BY time DESC, id DESC LIMIT 1))"
        " SELECT name, total(useful), max(total(lost), 0), total(staging), total(copied), total(running)"
        " FROM used JOIN nodes ON id = node WHERE NOT forgotten GROUP BY node",
        NS_VALUES(NS_REAL(from), NS_REAL(to)));
    while (ns_rows_next(rows)) {
        json_object *node = ns_json_add_item(list);
        ns_json_set_text(node, "name", ns_rows_text(rows));
        ns_json_set_real(node, "useful", ns_rows_real(rows));
        ns_json_set_real(node, "lost", ns_rows_real(rows));
        ns_json_set_real(node, "staging", ns_rows_real(rows));
        ns_json_set_real(node, "copied", ns_rows_real(rows));
        ns_json_set_real(node, "running", ns_rows_real(rows));
    }
}

/* The query's number is the period's length in milliseconds. It ends now. */
json_object *ns_answer_usage(const NsClient *client, const NsQuery *query, GError **error)
{
    double now = ns_head_now(client->head);
    double length = (double)query->number / 1000;
    json_object *answer = json_object_new_object();
    add_period(client, now - length, now, ns_json_add_list(answer, "period"));
    add_period(client, now - 2 * length, now - length, ns_json_add_list(answer, "before"));
    return answer;
}
