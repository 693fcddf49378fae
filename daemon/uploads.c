#include "daemon/uploads.h"

#include "common/quantity.h"
#include "common/tree.h"
#include "daemon/bulk.h"
#include "daemon/jobs.h"
#include "daemon/paths.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    NsAttemptId attempt;
    uint64_t sizes[NS_PARTS];
    uint64_t checkpoint; /* the serial of the latest */
} Arrived;

struct NsUploads {
    GHashTable *arrived;
    double full_at;   /* when an upload last found no room */
    GMutex replacing; /* keeps a slow upload of an old checkpoint from replacing a newer one */
};

typedef struct {
    const NsBulk *bulk;
    NsUpload request;
    char *path; /* where it belongs; NULL if it is not wanted */
} Upload;

static void clear_upload(Upload *upload)
{
    g_free(upload->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Upload, clear_upload)

/* These three run on the loop. */
static void find_place(void *data)
{
    Upload *upload = data;
    NsHead *head = upload->bulk->head;
    const NsUpload *request = &upload->request;
    const NsAttempt *attempt = ns_bulk_awaited(upload->bulk, request->attempt);
    const Arrived *arrived = g_hash_table_lookup(head->uploads->arrived, &request->attempt);
    const NsStep *step = attempt ? ns_jobs_step(head, attempt->step) : NULL;
    g_clear_pointer(&upload->path, g_free);
    if (!step)
        return;
    const NsStepSpec *spec = &step->spec;
    if (request->stream == NS_CHECKPOINT && *spec->checkpoint &&
        request->serial > (arrived ? arrived->checkpoint : 0))
        upload->path = ns_path_of_checkpoint(head, step->job->id, attempt->span.end);
    else if (request->stream < (spec->sandbox ? NS_CHECKPOINT : NS_STREAMS) &&
             request->size <= spec->max_output)
        upload->path = ns_path_of_part(head, step->job->id, attempt->id, request->stream);
}

static void note_arrival(void *data)
{
    const Upload *upload = data;
    const NsUpload *request = &upload->request;
    GHashTable *all = upload->bulk->head->uploads->arrived;
    Arrived *arrived = g_hash_table_lookup(all, &request->attempt);
    if (!ns_bulk_awaited(upload->bulk, request->attempt))
        return;
    if (!arrived) {
        arrived = g_new0(Arrived, 1);
        arrived->attempt = request->attempt;
        g_hash_table_add(all, arrived);
    }
    arrived->sizes[request->stream] = request->size;
    if (request->stream == NS_CHECKPOINT)
        arrived->checkpoint = request->serial;
}

static void note_full(void *head)
{
    ((NsHead *)head)->uploads->full_at = ns_head_now(head);
}

static bool send_offset(const Upload *upload, uint64_t offset, GError **error)
{
    return ns_channel_send(upload->bulk->channel, &(NsMessage){ NS_MSG_OFFSET, .id = offset }, error);
}

static bool put_in_place(Upload *upload, const char *partial)
{
    NsHead *head = upload->bulk->head;
    if (upload->request.stream != NS_CHECKPOINT)
        return rename(partial, upload->path) == 0;
    g_mutex_lock(&head->uploads->replacing);
    ns_loop_call(head->loop, find_place, upload);
    bool placed = upload->path ? rename(partial, upload->path) == 0 : unlink(partial) == 0 || errno == ENOENT;
    if (placed && upload->path)
        ns_loop_call(head->loop, note_arrival, upload);
    g_mutex_unlock(&head->uploads->replacing);
    return placed;
}

static bool receive_file(Upload *upload, GError **error)
{
    const NsUpload *request = &upload->request;
    g_autofree char *partial = ns_path_of_partial(upload->bulk->head, request);
    g_auto(NsFd) fd = open(partial, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return ns_fail_errno(error, NS_ERROR_FAILED, "%s", partial);
    uint64_t offset = MIN((uint64_t)lseek(fd, 0, SEEK_END), request->size);
    /* The node keeps it and tries again. Reserving the space keeps several uploads from counting on the same.
     */
    struct stat status;
    if (fstat(fd, &status) == 0 &&
        !ns_has_room(partial, request->size - MIN((uint64_t)status.st_blocks * 512, request->size))) {
        ns_loop_call(upload->bulk->head->loop, note_full, upload->bulk->head);
        return ns_fail(error, NS_ERROR_FAILED, "there is no room for its %s",
                       ns_size_text(request->size).text);
    }
    fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)request->size);
    if (!send_offset(upload, offset, error) ||
        !ns_transfer_receive(&(NsTransfer){ .write_behind = true }, upload->bulk->channel,
                             (NsExtent){ fd, offset, request->size - offset }, error))
        return false;
    return (fdatasync(fd) == 0 && put_in_place(upload, partial)) ||
           ns_fail_errno(error, NS_ERROR_FAILED, "%s", partial);
}

static bool receive(Upload *upload, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(upload->path);
    struct stat status;
    bool present = upload->request.stream != NS_CHECKPOINT && stat(upload->path, &status) == 0 &&
                   (uint64_t)status.st_size == upload->request.size;
    return ns_make_folder(folder, 0700, error) &&
           (present ? send_offset(upload, upload->request.size, error) : receive_file(upload, error)) &&
           (ns_sync_folder(folder) || ns_fail_errno(error, NS_ERROR_FAILED, "%s", folder));
}

bool ns_bulk_upload(const NsBulk *bulk, NsUpload request, GError **error)
{
    g_auto(Upload) upload = { bulk, request, NULL };
    ns_loop_call(bulk->head->loop, find_place, &upload);
    if (!upload.path) /* as good as done */
        return send_offset(&upload, request.size, error) &&
               ns_channel_send(bulk->channel, &(NsMessage){ .type = NS_MSG_DONE }, error);
    if (!receive(&upload, error)) {
        g_prefix_error(error, "the head cannot store the %s of an attempt: ", ns_part_name(request.stream));
        return false;
    }
    if (request.stream != NS_CHECKPOINT)
        ns_loop_call(bulk->head->loop, note_arrival, &upload);
    return ns_channel_send(bulk->channel, &(NsMessage){ .type = NS_MSG_DONE }, error);
}

bool ns_uploads_start(NsHead *head, GError **error)
{
    head->uploads = g_new0(NsUploads, 1);
    head->uploads->arrived = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    /* What was never synced cannot be trusted after a power cut. */
    g_autofree char *partial = g_build_filename(head->folder, NS_FOLDER_PARTIAL, NULL);
    if (!ns_remove_tree(partial))
        return ns_fail_errno(error, NS_ERROR_FAILED, "cannot empty %s", partial);
    return ns_make_folder(partial, 0700, error);
}

bool ns_uploads_claim(const NsHead *head, const NsResult *result)
{
    const Arrived *arrived = g_hash_table_lookup(head->uploads->arrived, &result->attempt);
    for (NsStream stream = 0; stream <= NS_FILES; stream++) {
        const NsPart *part = &result->parts[stream];
        uint64_t here = part->spooled ? (arrived ? arrived->sizes[stream] : 0) : part->data.size;
        bool may_be_cut = !part->spooled && result->outcome != NS_OUTCOME_SUCCEEDED;
        if (may_be_cut ? here > part->size : here != part->size)
            return false;
    }
    return true;
}

void ns_uploads_forget(NsHead *head, NsAttemptId attempt)
{
    g_hash_table_remove(head->uploads->arrived, &attempt);
}

bool ns_uploads_lack_room(const NsHead *head)
{
    return ns_head_now(head) - head->uploads->full_at < NS_SILENT_BEATS * NS_BEAT_PERIOD;
}
