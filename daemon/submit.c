/* Takes a new job. */
#include "common/flow/workflow.h"
#include "daemon/clients.h"

#include <pwd.h>

typedef struct {
    NsHead *head;
    NsJobRecord *record;
    uint64_t key;
    NsIntake *intake; /* or NULL */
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
    if (ns_jobs_submit(submission->head, submission->record, submission->key) && submission->intake)
        ns_intake_claim(submission->intake, submission->record->job->id);
}

static bool store(const NsClient *client, NsJob *job, GBytes *workflow, uint64_t key, GError **error)
{
    for (size_t i = 0; i < ns_numbers_count(job->job_spec.after); i++) {
        g_autofree char *id = g_strdup_printf("%" G_GUINT64_FORMAT, ns_numbers_at(job->job_spec.after, i));
        g_autoptr(NsJob) earlier = ns_client_find_job(client, id, false, error);
        if (!earlier)
            return false;
    }
    if (client->intake && !ns_intake_store(client->intake, error))
        return false;
    while (!job->id) {
        g_autoptr(NsJobRecord) record = ns_job_record_new(client->reader, job, workflow, error);
        if (!record)
            return false;
        ns_head_commit(client->head, add_job, &(Submission){ client->head, record, key, client->intake });
    }
    return true;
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
static uint64_t store_once(const NsClient *client, NsJob *job, GBytes *workflow, uint64_t key, GError **error)
{
    if (!claim_key(key, true)) {
        ns_fail(error, NS_ERROR_NO_HEAD, "the same job is being stored");
        return 0;
    }
    uint64_t id = ns_database_int(client->reader, "SELECT id FROM jobs WHERE uid = ? AND key = ?",
                                  NS_VALUES(NS_INT(client->uid), NS_INT(key)));
    if (ns_database_check(client->reader, error) && !id && store(client, job, workflow, key, error))
        id = job->id;
    claim_key(key, false);
    return id;
}

static GBytes *receive_table(const NsClient *client, GError **error)
{
    g_autoptr(GByteArray) data = g_byte_array_new();
    if (!ns_channel_receive_data(client->channel, data, NS_MAX_TABLE, error))
        return NULL;
    return g_byte_array_free_to_bytes(g_steal_pointer(&data));
}

NsJob *ns_client_receive_job(const NsClient *client, NsBytes job_spec, NsBytes step_spec, GError **error)
{
    g_autofree char *user = name_user(client->uid);
    g_autoptr(NsJob) job = ns_job_new(client->uid, user, job_spec, step_spec, error);
    g_autoptr(GBytes) table = job ? receive_table(client, error) : NULL;
    g_autoptr(GBytes) unit_inputs = table ? receive_table(client, error) : NULL;
    if (!unit_inputs || !ns_job_take_tables(job, table, unit_inputs, error))
        return NULL;
    return g_steal_pointer(&job);
}

bool ns_client_submit(NsClient *client, const NsSubmission *request, GError **error)
{
    g_autoptr(NsJob) job = ns_client_receive_job(client, request->job_spec, request->step_spec, error);
    g_autoptr(GByteArray) data = g_byte_array_new();
    if (!job || !ns_channel_receive_data(client->channel, data, NS_MAX_ENCODED, error))
        return false;
    g_autoptr(GBytes) workflow = g_byte_array_free_to_bytes(g_steal_pointer(&data));
    /* It keeps the collector from what earlier jobs have made, while that is being read. */
    if (*job->job_spec.workflow && !client->intake)
        client->intake = ns_intake_new(client->head, client->uid);
    uint64_t id = store_once(client, job, workflow, request->key, error);
    g_clear_pointer(&client->intake, ns_intake_free);
    return id && ns_channel_send(client->channel, &(NsMessage){ NS_MSG_SUBMITTED, .id = id }, error);
}
