/* The answer to `nodes`. */
#include "daemon/clients.h"
#include "daemon/servers.h"

#include <math.h>

#define LEAST_BROKEN 2 /* one may be chance */

typedef struct {
    const char *name, *site; /* neither is ever freed */
    bool up;
    uint32_t cpus;
    NsNodeOutlook outlook;
    const char *server; /* or NULL */
    unsigned group;
    bool revoked;
    char *complaint;
} Row;

typedef struct {
    NsHead *head;
    double now;
    GArray *rows;
} Census;

static void take_census(void *data)
{
    Census *census = data;
    census->now = ns_head_now(census->head);
    for (NsNodeId id = 1; id <= ns_members_count(census->head); id++) {
        const NsMember *member = ns_members_get(census->head, id);
        if (member->forgotten)
            continue;
        NsNodeId server = ns_servers_source(census->head, id);
        Row row = { member->name,
                    member->site,
                    member->session != NULL,
                    member->cpus,
                    ns_planner_node_outlook(census->head->planner, census->now, id),
                    server ? ns_members_get(census->head, server)->name : NULL,
                    ns_servers_group_size(census->head, id),
                    member->revoked,
                    g_strdup(member->complaint) };
        g_array_append_val(census->rows, row);
    }
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(((const Row *)left)->name, ((const Row *)right)->name);
}

static void clear_row(void *row)
{
    g_free(((Row *)row)->complaint);
}

static const char *state_of(const Row *row)
{
    if (row->revoked)
        return "revoked";
    return row->up ? ns_cause_name(row->outlook.held) : "down";
}

static char *note_of(const Row *row)
{
    uint32_t broken = row->outlook.broken;
    if (row->complaint || broken < LEAST_BROKEN)
        return g_strdup(row->complaint);
    return g_strdup_printf("%u subtasks in a row failed here and succeeded elsewhere", broken);
}

static void describe(const Row *row, double now, json_object *node)
{
    const NsUptime *uptime = &row->outlook.uptime;
    NsCause cause = uptime->latest.cause;
    double up = ns_uptime_total(uptime, now);
    ns_json_set_text(node, "name", row->name);
    ns_json_set_text(node, "state", state_of(row));
    g_autofree char *note = note_of(row);
    ns_json_set_text(node, "note", note);
    ns_json_set_count(node, "broken", row->outlook.broken);
    ns_json_set_text(node, "site", row->site);
    ns_json_set_text(node, "cause", row->up ? NULL : ns_cause_name(cause));
    ns_json_set_real(node, "since", uptime->latest.time != 0 ? uptime->latest.time : NAN);
    ns_json_set_count(node, "cpus", row->cpus);
    ns_json_set_count(node, "running", row->outlook.running);
    ns_json_set_real(node, "uptime", up);
    ns_json_set_count(node, "failures", uptime->failures);
    ns_json_set_real(node, "mtbf", up / (double)uptime->failures);
    ns_json_set_real(node, "hazard", row->outlook.hazard);
    ns_json_set_text(node, "architecture", row->outlook.architecture);
    ns_json_set_real(node, "latency", row->outlook.round_trip / 2);
    ns_json_set_real(node, "bandwidth", row->outlook.bandwidth);
    ns_json_set_text(node, "server", row->server);
    ns_json_set_count(node, "serves", row->group);
}

json_object *ns_answer_nodes(const NsClient *client, const NsQuery *query, GError **error)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_array_set_clear_func(rows, clear_row);
    Census census = { client->head, 0, rows };
    ns_loop_call(client->head->loop, take_census, &census);
    g_array_sort(rows, compare_names);
    json_object *answer = json_object_new_array();
    for (guint i = 0; i < rows->len; i++)
        describe(&g_array_index(rows, Row, i), census.now, ns_json_add_item(answer));
    return answer;
}
