/* The requests about nodes' timelines: giving them out, importing a log, and forgetting. */
#include "common/token.h"
#include "daemon/duty.h"
#include "daemon/members.h"
#include "daemon/record.h"
#include "logger/encoding.h"

#include <math.h>

#define EVENTS_A_COMMIT 16384 /* so that others' commits go on */

static GMutex one_change_at_a_time;

static void change_nothing(void *unused)
{
}

bool ns_client_send_history(const NsClient *client, GError **error)
{
    ns_head_commit(client->head, change_nothing, NULL); /* so that it holds all that `nodes` has shown */
    g_autoptr(NsHistory) history =
        ns_record_load(client->reader, ns_head_now(client->head), NS_RECORD_LISTED, error);
    g_autoptr(GBytes) bytes = history ? ns_history_encode(history) : NULL;
    return bytes && ns_channel_send_data(client->channel, ns_bytes_of(bytes), error);
}

typedef struct {
    NsHead *head;
    NsHistory *log, *before;
    guint next;
    uint64_t changed, events, left_out;
    uint64_t added, unfit; /* names that no node has, and those of them that no agent may take */
    bool dry_run;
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
    const NsMember *known = ns_members_find(import->head, timeline->name);
    double joined = known ? known->joined : INFINITY;
    import->added += !known;
    import->unfit += !known && !ns_node_name_check(timeline->name, NULL);
    const GArray *before = ns_history_timeline(import->before, timeline->name)->events;
    g_autoptr(GArray) merged = ns_merge_import(before, timeline->events, import->log->until, joined);
    bool changed = !is_same(before, merged);
    if (!import->dry_run)
        ns_members_replace_past(import->head, ns_members_named(import->head, timeline->name),
                                changed ? merged : NULL, timeline->site);
    import->changed += changed;
    for (guint i = 0; i < timeline->events->len; i++) {
        double time = g_array_index(timeline->events, NsEvent, i).time;
        ++*(time <= import->log->until && time < joined ? &import->events : &import->left_out);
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

static bool carry_out(const NsClient *client, Import *import, GError **error)
{
    g_autoptr(NsHistory) before = import->before =
        ns_record_load(client->reader, 0, NS_RECORD_IMPORTED, error);
    if (!before)
        return false;
    while (import->next < import->log->timelines->len)
        ns_head_commit(client->head, import_some, import);
    return import->dry_run || !import->changed || ns_record_relearn(client->head, client->reader, error);
}

static bool may_change(const NsClient *client, GError **error)
{
    return ns_client_may_administer(client, "change the pool's record", error);
}

/* A log that reaches into the future ends with its last event that does not, whenever it is imported. */
static void cut_off_future(NsHistory *log, double now)
{
    if (log->until <= now)
        return;
    log->until = -INFINITY;
    for (guint i = 0; i < log->timelines->len; i++) {
        const GArray *events = ((const NsTimeline *)g_ptr_array_index(log->timelines, i))->events;
        for (guint k = 0; k < events->len && g_array_index(events, NsEvent, k).time <= now; k++)
            log->until = fmax(log->until, g_array_index(events, NsEvent, k).time);
    }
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

/* The head first says that it may be sent, and then the log follows as data. The query's number is 1 for a
 * dry run. */
json_object *ns_answer_import(const NsClient *client, const NsQuery *query, GError **error)
{
    if (!may_change(client, error))
        return NULL;
    bool invited = ns_channel_send(client->channel, &(NsMessage){ .type = NS_MSG_DONE }, error);
    g_autoptr(NsHistory) log = invited ? receive_log(client, error) : NULL;
    if (!log)
        return NULL;
    cut_off_future(log, ns_head_now(client->head));
    Import import = { .head = client->head, .log = log, .dry_run = query->number != 0 };
    g_mutex_lock(&one_change_at_a_time);
    bool imported = carry_out(client, &import, error);
    g_mutex_unlock(&one_change_at_a_time);
    if (!imported)
        return NULL;
    json_object *answer = json_object_new_object();
    ns_json_set_count(answer, "nodes", log->timelines->len);
    ns_json_set_count(answer, "changed", import.changed);
    ns_json_set_count(answer, "events", import.events);
    ns_json_set_count(answer, "left_out", import.left_out);
    ns_json_set_count(answer, "added", import.added);
    ns_json_set_count(answer, "unfit", import.unfit);
    return answer;
}

typedef struct {
    NsHead *head;
    char **names;
    bool past_only, refused;
    GError **error;
} Forgetting;

static bool may_forget(const Forgetting *forgetting, const char *name)
{
    const NsMember *member = ns_members_require(forgetting->head, name, forgetting->error);
    if (!member)
        return false;
    return forgetting->past_only || !member->session ||
           ns_fail(forgetting->error, NS_ERROR_USAGE,
                   "%s is up; stop its agent first, or forget only its --past", name);
}

static void forget(void *data)
{
    Forgetting *forgetting = data;
    for (char **name = forgetting->names; *name && !forgetting->refused; name++)
        forgetting->refused = !may_forget(forgetting, *name);
    g_autoptr(GArray) nothing = g_array_new(FALSE, FALSE, sizeof(NsEvent));
    for (char **name = forgetting->names; *name && !forgetting->refused; name++) {
        NsMember *member = ns_members_find(forgetting->head, *name); /* NULL if it was named twice */
        if (member && forgetting->past_only)
            ns_members_replace_past(forgetting->head, member, nothing, NULL);
        else if (member)
            ns_members_forget(forgetting->head, member);
    }
}

/* The number is 1 for only their past. */
json_object *ns_answer_forget(const NsClient *client, const NsQuery *query, GError **error)
{
    if (!may_change(client, error))
        return NULL;
    g_auto(GStrv) names = ns_query_node_names(query);
    Forgetting forgetting = { client->head, names, query->number != 0, .error = error };
    g_mutex_lock(&one_change_at_a_time);
    ns_head_commit(client->head, forget, &forgetting);
    bool done = !forgetting.refused && ns_record_relearn(client->head, client->reader, error);
    g_mutex_unlock(&one_change_at_a_time);
    return done ? json_object_new_object() : NULL;
}
