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
    NsStepRecord *record; /* to revive it from, or NULL */
    bool failed_too;
    bool live;
} Order;

static void cancel(void *data)
{
    Order *order = data;
    if (ns_jobs_with_id(order->head, order->job->id))
        ns_planner_cancel_step(order->head->planner, order->job->step);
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
    order->live = ns_jobs_with_id(head, order->job->id) != NULL;
    if (!order->live && order->record)
        ns_jobs_revive(head, order->job, order->record);
    if (order->live || order->record)
        ns_planner_retry_step(head->planner, order->job->step, order->failed_too);
}

static bool has_waiting_units(const NsClient *client, const NsJob *job)
{
    return ns_database_int(client->reader, "SELECT 1 FROM spans WHERE step = ? AND NOT failed",
                           NS_VALUES(NS_INT(job->step)));
}

static bool retry_alone(const NsClient *client, NsJob *job, uint64_t flags, GError **error)
{
    NsStanding standing = ns_job_load_standing(client->reader, job);
    Order order = { .head = client->head,
                    .job = job,
                    .failed_too = (flags & NS_RETRY_FORCE) || !job->step_spec.once };
    if (standing.state == NS_STATE_DONE)
        return true;
    if (!order.failed_too && standing.state != NS_STATE_ACTIVE && !has_waiting_units(client, job))
        return ns_fail(error, NS_ERROR_USAGE,
                       "job %" PRIu64 " was submitted with --once, and the units that are not done "
                       "have been started; --force starts them again",
                       job->id);
    g_autofree char *checkpoints = ns_path_of_checkpoints(client->head, job->step);
    if ((flags & NS_RETRY_FRESH) && !ns_remove_tree(checkpoints))
        return ns_fail_errno(error, NS_ERROR_FAILED, "the head cannot remove %s", checkpoints);
    ns_head_commit(client->head, retry, &order);
    if (order.live)
        return true;
    g_autoptr(NsStepRecord) record = order.record = ns_job_load_record(client->reader, job);
    if (!ns_database_check(client->reader, error))
        return false;
    ns_head_commit(client->head, retry, &order);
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
    NsStanding standing = ns_job_load_standing(client->reader, job);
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
    if (!client->administrator) {
        ns_fail(error, NS_ERROR_USAGE, "only root and the head's own user may let nodes into the pool");
        return NULL;
    }
    TokenOrder order = { client->head, (double)query->number / 1000, json_object_new_object() };
    ns_head_commit(client->head, make_token, &order);
    return order.answer;
}
