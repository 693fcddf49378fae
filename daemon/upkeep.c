#include "daemon/upkeep.h"

#include "daemon/backup.h"

#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>

#define LONGEST_REST 600.0 /* seconds */

typedef struct {
    NsClient client;
    double keep_jobs, backup_period;
} Upkeep;

/* One at a time, by the path that users take, so that the same jobs are refused. */
static void delete_old_jobs(const Upkeep *upkeep)
{
    const NsClient *client = &upkeep->client;
    double cutoff = ns_head_now(client->head) - upkeep->keep_jobs;
    for (uint64_t job = 0; (job = ns_database_int(client->reader,
                                                  "SELECT job FROM standings WHERE job > ? AND finished < ? "
                                                  "AND NOT kept_files ORDER BY job LIMIT 1",
                                                  NS_VALUES(NS_INT(job), NS_REAL(cutoff))));) {
        g_autofree char *id = g_strdup_printf("%" PRIu64, job);
        json_object_put(ns_answer_delete(client, &(NsQuery){ .job = id }, NULL));
    }
}

static void back_up_if_due(const Upkeep *upkeep)
{
    NsHead *head = upkeep->client.head;
    g_autofree char *latest = ns_backup_latest(head->folder);
    struct stat status;
    if (latest && stat(latest, &status) == 0 &&
        fabs(difftime(time(NULL), status.st_mtime)) < upkeep->backup_period)
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *path = ns_backup_make(head, upkeep->client.reader, &error);
    if (!path)
        ns_log("%s", error->message);
}

static void *keep_up(void *data)
{
    const Upkeep *upkeep = data;
    for (;;) {
        double rest = fmin(fmin(upkeep->keep_jobs, upkeep->backup_period) / 4, LONGEST_REST);
        g_usleep((gulong)(fmax(rest, 0.25) * G_USEC_PER_SEC));
        g_autoptr(GError) error = NULL;
        if (isfinite(upkeep->backup_period))
            back_up_if_due(upkeep);
        if (isfinite(upkeep->keep_jobs))
            delete_old_jobs(upkeep);
        if (!ns_database_check(upkeep->client.reader, &error))
            ns_log("cannot delete old jobs: %s", error->message);
    }
    return NULL;
}

bool ns_upkeep_start(NsHead *head, const NsHeadOptions *options, GError **error)
{
    static Upkeep upkeep;
    upkeep = (Upkeep){ { head, .reader = ns_store_borrow_reader(head->store, error), .administrator = true },
                       options->keep_jobs,
                       options->backup_period };
    if (upkeep.client.reader)
        g_thread_unref(g_thread_new("upkeep", keep_up, &upkeep));
    return upkeep.client.reader != NULL;
}

json_object *ns_answer_backup(const NsClient *client, const NsQuery *query, GError **error)
{
    g_autofree char *path = ns_client_may_administer(client, "make a backup", error)
                                ? ns_backup_make(client->head, client->reader, error)
                                : NULL;
    json_object *answer = path ? json_object_new_object() : NULL;
    if (answer)
        ns_json_set_text(answer, "path", path);
    return answer;
}
