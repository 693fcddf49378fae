/* The requests about nodes' timelines: giving them out, and importing a log. */
#include "daemon/clients.h"
#include "daemon/members.h"
#include "daemon/record.h"
#include "logger/encoding.h"

#include <math.h>

#define EVENTS_A_COMMIT 16384 /* so that others' commits go on */

static void change_nothing(void *unused)
{
}

bool ns_client_send_history(const NsClient *client, GError **error)
{
    ns_head_commit(client->head, change_nothing, NULL); /* so that it holds all that `nodes` has shown */
    g_autoptr(NsHistory) history = ns_record_load(client->reader, ns_head_now(client->head), false, error);
    g_autoptr(GBytes) bytes = history ? ns_history_encode(history) : NULL;
    return bytes && ns_channel_send_data(client->channel, ns_bytes_of(bytes), error);
}

typedef struct {
    NsHead *head;
    NsHistory *log, *before;
    guint next;
    uint64_t changed, events, left_out;
    NsExperience experience;
} Import;

static bool is_same(const GArray *left, const GArray *right)
{
    for (guint i = 0; i < left->len && left->len == right->len; i++)
        if (g_array_index(left, NsEvent, i).time != g_array_index(right, NsEvent, i).time ||
            g_array_index(left, NsEvent, i).cause != g_array_index(right, NsEvent, i).cause)
            return false;
    return left->len == right->len;
}

static void import_timeline(Import *import, const NsTimeline *timeline)
{
    NsMember *member = ns_members_named(import->head, timeline->name);
    const GArray *before = ns_history_timeline(import->before, timeline->name)->events;
    g_autoptr(GArray) merged = ns_merge_import(before, timeline->events, import->log->until, member->joined);
    bool changed = !is_same(before, merged);
    ns_members_replace_past(import->head, member, changed ? merged : NULL, timeline->site);
    import->changed += changed;
    for (guint i = 0; i < timeline->events->len; i++) {
        double time = g_array_index(timeline->events, NsEvent, i).time;
        ++*(time <= import->log->until && time < member->joined ? &import->events : &import->left_out);
    }
}

static void import_some(void *data)
{
    Import *import = data;
    for (guint work = 0; work < EVENTS_A_COMMIT && import->next < import->log->timelines->len;
         import->next++) {
        const NsTimeline *timeline = g_ptr_array_index(import->log->timelines, import->next);
        import_timeline(import, timeline);
        work += timeline->events->len + 1;
    }
}

static void relearn(void *data)
{
    Import *import = data;
    ns_planner_relearn(import->head->planner, import->experience);
}

static bool carry_out(const NsClient *client, Import *import, GError **error)
{
    g_autoptr(NsHistory) before = import->before = ns_record_load(client->reader, 0, true, error);
    if (!before)
        return false;
    while (import->next < import->log->timelines->len)
        ns_head_commit(client->head, import_some, import);
    if (!import->changed)
        return true;
    g_autoptr(NsHistory) all = ns_record_load(client->reader, ns_head_now(client->head), false, error);
    if (!all)
        return false;
    import->experience = ns_experience_of(all);
    ns_loop_call(client->head->loop, relearn, import);
    return true;
}

static NsHistory *receive_log(const NsClient *client, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    if (!ns_channel_receive_data(client->channel, bytes, NS_MAX_HISTORY, error))
        return NULL;
    NsHistory *log = ns_history_decode(ns_bytes_of_array(bytes));
    if (!log)
        ns_fail(error, NS_ERROR_USAGE, "the log is malformed");
    return log;
}

/* The head first says that it may be sent, and then the log follows as data. */
json_object *ns_answer_import(const NsClient *client, const NsQuery *query, GError **error)
{
    static GMutex one_at_a_time;
    if (!client->administrator) {
        ns_fail(error, NS_ERROR_USAGE, "only root and the head's own user may change the pool's record");
        return NULL;
    }
    bool invited = ns_channel_send(client->channel, &(NsMessage){ .type = NS_MSG_DONE }, error);
    g_autoptr(NsHistory) log = invited ? receive_log(client, error) : NULL;
    if (!log)
        return NULL;
    log->until = fmin(log->until, ns_head_now(client->head));
    Import import = { .head = client->head, .log = log };
    g_mutex_lock(&one_at_a_time);
    bool imported = carry_out(client, &import, error);
    g_mutex_unlock(&one_at_a_time);
    if (!imported)
        return NULL;
    json_object *answer = json_object_new_object();
    ns_json_set_count(answer, "nodes", log->timelines->len);
    ns_json_set_count(answer, "changed", import.changed);
    ns_json_set_count(answer, "events", import.events);
    ns_json_set_count(answer, "left_out", import.left_out);
    return answer;
}
