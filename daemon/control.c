/* The queries that change something: cancel, retry, delete and token. Each answers once that is durable. */
#include "common/quantity.h"
#include "common/tree.h"
#include "daemon/authority.h"
#include "daemon/collector.h"
#include "daemon/paths.h"
#include "daemon/progress.h"

#include <inttypes.h>

/* Only `retry` and `delete` change a job that is not live, so one at a time keeps what each reads current. */
static GMutex one_at_a_time;

typedef struct {
    NsHead *head;
    NsJob *job;
    NsJobRecord *record; /* to revive it from, or NULL */
    NsRenewal renewal;
    bool live;
} Order;

static void cancel(void *data)
{
    Order *order = data;
    ns_jobs_cancel(order->head, order->job->id);
}

json_object *ns_answer_cancel(const NsClient *client, const NsQuery *query, GError **error)
{
    g_autoptr(NsJob) job = ns_client_find_job(client, query->job, false, error);
    if (!job)
        return NULL;
    ns_head_commit(client->head, cancel, &(Order){ .head = client->head, .job = job });
    return ns_answer_status(client, query, error);
}

static void retry(void *data)
{
    Order *order = data;
    NsHead *head = order->head;
    bool revived =
        order->record && !ns_jobs_with_id(head, order->job->id) && ns_jobs_revive(head, order->record);
    order->live = ns_jobs_retry(head, order->job->id, order->renewal) || revived;
}

static bool drop_checkpoints(const NsClient *client, const NsJob *job, GError **error)
{
    g_autofree char *checkpoints = ns_path_of_checkpoints(client->head, job->id);
    return ns_remove_tree(checkpoints) ||
           ns_fail_errno(error, NS_ERROR_FAILED, "the head cannot remove %s", checkpoints);
}

static bool retry_alone(const NsClient *client, NsJob *job, uint64_t flags, GError **error)
{
    NsStanding standing = ns_job_load_standing(client->reader, job->id);
    bool failed_too = (flags & NS_RETRY_FORCE) || !job->step_spec.once;
    Order order = { client->head, job, .renewal = failed_too ? NS_RENEW_ALL : NS_RENEW_UNSTARTED };
    if (standing.state == NS_STATE_DONE)
        return true;
    if (!failed_too && standing.state != NS_STATE_ACTIVE && standing.done + standing.failed == standing.units)
        return ns_fail(error, NS_ERROR_USAGE,
                       "job %" PRIu64 " was submitted with --once, and the units that are not done "
                       "have been started; --force starts them again",
                       job->id);
    if ((flags & NS_RETRY_FRESH) && !drop_checkpoints(client, job, error))
        return false;
    for (ns_head_commit(client->head, retry, &order); !order.live;) {
        g_autoptr(NsJobRecord) record = order.record = ns_job_record_load(client->reader, job, error);
        if (!record || record->standing.state == NS_STATE_DONE)
            return record != NULL;
        ns_head_commit(client->head, retry, &order);
    }
    return true;
}

json_object *ns_answer_retry(const NsClient *client, const NsQuery *query, GError **error)
{
    g_mutex_lock(&one_at_a_time);
    g_autoptr(NsJob) job = ns_client_find_job(client, query->job, true, error);
    bool retried = job && retry_alone(client, job, query->number, error);
    g_mutex_unlock(&one_at_a_time);
    return retried ? ns_answer_status(client, query, error) : NULL;
}

static void delete_unless_live(void *data)
{
    Order *order = data;
    order->live = ns_jobs_with_id(order->head, order->job->id) != NULL;
    if (!order->live)
        ns_jobs_delete(order->head, order->job);
}

static bool delete_alone(const NsClient *client, NsJob *job, bool forced, GError **error)
{
    NsStanding standing = ns_job_load_standing(client->reader, job->id);
    Order order = { .head = client->head, .job = job };
    if (standing.state == NS_STATE_ACTIVE)
        return ns_fail(error, NS_ERROR_USAGE, "job %" PRIu64 " has not ended; cancel it first", job->id);
    if (standing.kept_files && !forced)
        return ns_fail(error, NS_ERROR_USAGE,
                       "job %" PRIu64 " has %s returned file%s that nobody has fetched; fetch "
                       "them, or give --force",
                       job->id, ns_count_text(standing.kept_files).text, ns_plural(standing.kept_files));
    ns_head_commit(client->head, delete_unless_live, &order);
    ns_collector_wake(client->head);
    return !order.live || ns_fail(error, NS_ERROR_FAILED,
                                  "job %" PRIu64 " has subtasks that are still stopping; try again", job->id);
}

/* The query's number allows the loss of files that were never fetched. */
json_object *ns_answer_delete(const NsClient *client, const NsQuery *query, GError **error)
{
    g_mutex_lock(&one_at_a_time);
    g_autoptr(NsJob) job = ns_client_find_job(client, query->job, false, error);
    g_autoptr(json_object) answer = job ? ns_describe_job(client, job) : NULL;
    bool deleted = job && delete_alone(client, job, query->number, error);
    g_mutex_unlock(&one_at_a_time);
    return deleted ? g_steal_pointer(&answer) : NULL;
}

typedef struct {
    NsHead *head;
    double seconds;
    json_object *answer;
} TokenOrder;

static void make_token(void *data)
{
    TokenOrder *order = data;
    double expires = ns_head_now(order->head) + order->seconds;
    g_autofree char *token = ns_authority_new_token(order->head, expires);
    ns_json_set_text(order->answer, "token", token);
    ns_json_set_real(order->answer, "expires", expires);
    json_object *addresses = ns_json_add_list(order->answer, "addresses");
    for (char **address = order->head->addresses; *address; address++)
        json_object_array_add(addresses, json_object_new_string(*address));
}

/* The query's number is the token's life in milliseconds. */
json_object *ns_answer_token(const NsClient *client, const NsQuery *query, GError **error)
{
    if (!ns_client_may_administer(client, "let nodes into the pool", error))
        return NULL;
    TokenOrder order = { client->head, (double)query->number / 1000, json_object_new_object() };
    ns_head_commit(client->head, make_token, &order);
    return order.answer;
}
