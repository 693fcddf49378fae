/* Takes a new job. */
#include "daemon/clients.h"

#include <pwd.h>

typedef struct {
    NsHead *head;
    NsJob *job;
    uint64_t key;
} Submission;

/* Nodes match users by name. One that has no name is matched by number. */
static char *name_user(uid_t uid)
{
    struct passwd entry;
    struct passwd *found = NULL;
    char buffer[16384];
    getpwuid_r(uid, &entry, buffer, sizeof buffer, &found);
    return found ? g_strdup(found->pw_name) : g_strdup_printf("#%u", uid);
}

static void add_job(void *data)
{
    Submission *submission = data;
    ns_jobs_submit(submission->head, submission->job, submission->key);
}

/* Keeps two requests with one key from both being taken as new. */
static bool claim_key(uint64_t key, bool claimed)
{
    static GMutex lock;
    static GHashTable *keys;
    g_mutex_lock(&lock);
    if (!keys)
        keys = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    bool changed =
        claimed ? g_hash_table_add(keys, g_memdup2(&key, sizeof key)) : g_hash_table_remove(keys, &key);
    g_mutex_unlock(&lock);
    return changed;
}

/* The client sends the job again if the head went away before it could answer. */
static uint64_t store_once(const NsClient *client, NsJob *job, uint64_t key, GError **error)
{
    if (!claim_key(key, true)) {
        ns_fail(error, NS_ERROR_NO_HEAD, "the same job is being stored");
        return 0;
    }
    uint64_t id = ns_database_int(client->reader, "SELECT id FROM jobs WHERE uid = ? AND key = ?",
                                  NS_VALUES(NS_INT(client->uid), NS_INT(key)));
    if (ns_database_check(client->reader, error) && !id) {
        ns_client_commit(client, add_job, &(Submission){ client->head, job, key });
        id = job->id;
    }
    claim_key(key, false);
    return id;
}

bool ns_client_submit(const NsClient *client, const NsSubmission *request, GError **error)
{
    g_autoptr(GBytes) job_spec = g_bytes_new(request->job_spec.data, request->job_spec.size);
    g_autoptr(GBytes) step_spec = g_bytes_new(request->step_spec.data, request->step_spec.size);
    g_autoptr(GByteArray) values = g_byte_array_new();
    if (!ns_channel_receive_data(client->channel, values, NS_MAX_TABLE, error))
        return false;
    g_autoptr(GBytes) table = g_byte_array_free_to_bytes(g_steal_pointer(&values));
    g_autofree char *user = name_user(client->uid);
    g_autoptr(NsJob) job =
        ns_job_new(client->uid, user, ns_bytes_of(job_spec), ns_bytes_of(step_spec), table, error);
    uint64_t id = job ? store_once(client, job, request->key, error) : 0;
    return id && ns_channel_send(client->channel, &(NsMessage){ NS_MSG_SUBMITTED, .id = id }, error);
}
