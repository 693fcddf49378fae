#include "daemon/uploads.h"

#include "common/files.h"
#include "common/tls.h"
#include "daemon/jobs.h"
#include "daemon/members.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define THREADS 64
#define MOST_WAITING 4096
#define WRITE_BEHIND (8 << 20) /* bytes that may be on their way to the disk */

typedef struct {
    NsAttemptId attempt;
    uint64_t sizes[NS_STREAMS];
} Arrived;

struct NsUploads {
    GThreadPool *threads;
    GHashTable *arrived;
    char *partial; /* the folder of incomplete uploads */
};

typedef struct {
    NsHead *head;
    NsFingerprint sender;
    NsUpload request;
    bool complete;
    uint64_t job; /* 0 if the upload is not wanted */
} Transfer;

static char *file_in(const char *folder, NsAttemptId attempt, NsStream stream)
{
    return g_strdup_printf("%s/%" PRIx64 ".%s", folder, attempt, stream == NS_STDOUT ? "out" : "err");
}

char *ns_uploads_path(const NsHead *head, uint64_t job, NsAttemptId attempt, NsStream stream)
{
    g_autofree char *folder = g_strdup_printf("%s/output/%" PRIu64, head->folder, job);
    return file_in(folder, attempt, stream);
}

/* On the loop, before and after the bytes come. A node may upload only for its own attempts. */
static void consult(void *data)
{
    Transfer *transfer = data;
    NsHead *head = transfer->head;
    const NsUpload *request = &transfer->request;
    const NsMember *member = ns_members_with_key(head, &transfer->sender);
    const NsAttempt *attempt =
        member ? ns_planner_awaited(head->planner, member->id, request->attempt) : NULL;
    const NsJob *job = attempt ? ns_jobs_with_step(head, attempt->step) : NULL;
    transfer->job = job && request->size <= job->step_spec.max_output ? job->id : 0;
    if (!transfer->job || !transfer->complete)
        return;
    Arrived *arrived = g_hash_table_lookup(head->uploads->arrived, &request->attempt);
    if (!arrived) {
        arrived = g_new0(Arrived, 1);
        arrived->attempt = request->attempt;
        g_hash_table_add(head->uploads->arrived, arrived);
    }
    arrived->sizes[request->stream] = request->size;
}

static bool receive_rest(NsChannel *channel, int fd, uint64_t offset, uint64_t size, GError **error)
{
    g_autofree uint8_t *buffer = g_malloc(NS_CHUNK);
    uint64_t flushed = offset;
    while (offset < size) {
        size_t count = MIN(size - offset, NS_CHUNK);
        if (!ns_channel_read(channel, buffer, count, error))
            return false;
        if (!ns_write_all(fd, buffer, count))
            return ns_fail_errno(error, NS_ERROR_FAILED, "the head cannot store output");
        offset += count;
        if (offset - flushed >= WRITE_BEHIND) { /* so that the final sync is short */
            sync_file_range(fd, 0, (off_t)flushed, SYNC_FILE_RANGE_WAIT_BEFORE);
            sync_file_range(fd, (off_t)flushed, 0, SYNC_FILE_RANGE_WRITE);
            flushed = offset;
        }
    }
    return true;
}

static bool send_offset(NsChannel *channel, uint64_t offset, GError **error)
{
    return ns_channel_send(channel, &(NsMessage){ NS_MSG_OFFSET, .id = offset }, error);
}

static bool receive_file(const Transfer *transfer, NsChannel *channel, const char *path, GError **error)
{
    const NsUpload *request = &transfer->request;
    g_autofree char *partial = file_in(transfer->head->uploads->partial, request->attempt, request->stream);
    g_auto(NsFd) fd = open(partial, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return ns_fail_errno(error, NS_ERROR_FAILED, "the head cannot store output");
    uint64_t offset = (uint64_t)lseek(fd, 0, SEEK_END);
    if (!send_offset(channel, offset, error) || !receive_rest(channel, fd, offset, request->size, error))
        return false;
    return (fdatasync(fd) == 0 && rename(partial, path) == 0) ||
           ns_fail_errno(error, NS_ERROR_FAILED, "the head cannot store output");
}

static bool receive(Transfer *transfer, NsChannel *channel, GError **error)
{
    const NsUpload *request = &transfer->request;
    transfer->complete = false;
    ns_loop_call(transfer->head->loop, consult, transfer);
    if (!transfer->job)
        return ns_fail(error, NS_ERROR_USAGE, "the output is not wanted");
    g_autofree char *path = ns_uploads_path(transfer->head, transfer->job, request->attempt, request->stream);
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat status;
    bool present = stat(path, &status) == 0 && (uint64_t)status.st_size == request->size;
    if (!ns_make_folder(folder, 0700, error) || !(present ? send_offset(channel, request->size, error)
                                                          : receive_file(transfer, channel, path, error)))
        return false;
    if (!ns_sync_folder(folder))
        return ns_fail_errno(error, NS_ERROR_FAILED, "the head cannot store output");
    transfer->complete = true;
    ns_loop_call(transfer->head->loop, consult, transfer);
    return ns_channel_send(channel, &(NsMessage){ .type = NS_MSG_DONE }, error);
}

static void serve(void *connection, void *head)
{
    Transfer transfer = { .head = head,
                          .sender = ns_certificate_fingerprint(SSL_get0_peer_certificate(connection)) };
    g_autoptr(NsChannel) channel = ns_tls_channel(connection, NS_TLS_TIMEOUT);
    g_autoptr(GError) error = NULL;
    NsMessage message;
    while (!error && ns_channel_expect(channel, NS_MSG_UPLOAD, &message, NULL)) {
        transfer.request = message.upload;
        receive(&transfer, channel, &error);
    }
    if (error && error->code == NS_ERROR_FAILED)
        ns_log("%s", error->message);
    if (error) {
        message = ns_wire_refusal(error);
        ns_channel_send(channel, &message, NULL);
    }
}

bool ns_uploads_start(NsHead *head, GError **error)
{
    NsUploads *uploads = head->uploads = g_new(NsUploads, 1);
    *uploads = (NsUploads){ g_thread_pool_new(serve, head, THREADS, FALSE, NULL),
                            g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                            g_build_filename(head->folder, "partial", NULL) };
    /* What was never synced cannot be trusted after a power cut. */
    if (!ns_remove_tree(uploads->partial))
        return ns_fail_errno(error, NS_ERROR_FAILED, "cannot empty %s", uploads->partial);
    return ns_make_folder(uploads->partial, 0700, error);
}

void ns_uploads_accept(NsHead *head, SSL *connection)
{
    if (g_thread_pool_unprocessed(head->uploads->threads) < MOST_WAITING)
        g_thread_pool_push(head->uploads->threads, connection, NULL);
    else
        ns_tls_close(connection);
}

bool ns_uploads_claim(const NsHead *head, const NsResult *result)
{
    const Arrived *arrived = g_hash_table_lookup(head->uploads->arrived, &result->attempt);
    for (NsStream stream = 0; stream < NS_STREAMS; stream++) {
        const NsPrinted *printed = &result->printed[stream];
        uint64_t here = printed->spooled ? (arrived ? arrived->sizes[stream] : 0) : printed->data.size;
        bool may_be_cut = !printed->spooled && result->outcome != NS_OUTCOME_SUCCEEDED;
        if (may_be_cut ? here > printed->size : here != printed->size)
            return false;
    }
    return true;
}

void ns_uploads_forget(NsHead *head, NsAttemptId attempt)
{
    g_hash_table_remove(head->uploads->arrived, &attempt);
}
