/* The answer to `check`: whether the database is sound, and the files that it names are whole. */
#include "common/files.h"
#include "daemon/collector.h"
#include "daemon/paths.h"
#include "daemon/upkeep.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_LISTED 100

typedef struct {
    const NsClient *client;
    json_object *faults;
    uint64_t files;
} Check;

G_GNUC_PRINTF(2, 3) static void complain(const Check *check, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (ns_json_length(check->faults) < MOST_LISTED)
        json_object_array_add(check->faults, json_object_new_string(text));
}

/* A row at a time, since a long read would keep the log from being checkpointed. */
static void check_inputs(Check *check)
{
    NsDigest digest = { { 0 } };
    for (uint64_t uid = 0;; check->files++) {
        NsDigest after = digest;
        NsRows *rows = ns_database_query(check->client->reader,
                                         "SELECT uid, digest, segment, offset, size FROM content WHERE (uid, "
                                         "digest) > (?, ?) ORDER BY uid, digest LIMIT 1",
                                         NS_VALUES(NS_INT(uid), NS_BLOB(ns_digest_bytes(&after))));
        if (!ns_rows_next(rows)) {
            ns_rows_end(rows);
            return;
        }
        uid = ns_rows_int(rows);
        digest = *ns_digests_at(ns_rows_blob(rows), 0);
        g_autofree char *path = ns_path_of_segment(check->client->head, ns_rows_int(rows));
        uint64_t offset = ns_rows_int(rows);
        uint64_t size = ns_rows_int(rows);
        ns_rows_end(rows);
        g_auto(NsFd) fd = open(path, O_RDONLY | O_CLOEXEC);
        if (!ns_digest_matches_part(&digest, fd, offset, size))
            complain(check, "an input at byte %" PRIu64 " of %s is damaged or missing", offset, path);
    }
}

static void check_outputs(Check *check)
{
    g_autoptr(NsRows) rows =
        ns_database_query(check->client->reader,
                          "SELECT * FROM (SELECT job, attempts.id, 0, stdout_size FROM attempts JOIN steps "
                          "ON steps.id = step WHERE outcome = 0 AND stdout IS NULL AND stdout_size"
                          " UNION ALL SELECT job, attempt, 2, size FROM returns WHERE data IS NULL AND "
                          "attempt) WHERE job IN (SELECT id FROM jobs)",
                          NS_NO_VALUES);
    for (; ns_rows_next(rows); check->files++) {
        uint64_t job = ns_rows_int(rows);
        NsAttemptId attempt = ns_rows_int(rows);
        g_autofree char *path =
            ns_path_of_part(check->client->head, job, attempt, (NsStream)ns_rows_int(rows));
        struct stat status;
        if (stat(path, &status) != 0 || (uint64_t)status.st_size != ns_rows_int(rows))
            complain(check, "output of job %" PRIu64 " in %s is cut short or missing", job, path);
    }
}

json_object *ns_answer_check(const NsClient *client, const NsQuery *query, GError **error)
{
    if (!ns_client_may_administer(client, "check the head's state", error))
        return NULL;
    json_object *answer = json_object_new_object();
    Check check = { client, ns_json_add_list(answer, "faults") };
    g_autoptr(GError) damage = NULL;
    ns_collector_pause(client->head);
    if (ns_database_verify(client->reader, &damage)) {
        check_inputs(&check);
        check_outputs(&check);
    } else {
        complain(&check, "%s", damage->message);
    }
    ns_collector_resume(client->head);
    ns_json_set_count(answer, "files", check.files);
    return answer;
}
