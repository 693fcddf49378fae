#include "daemon/intake.h"

#include "common/files.h"
#include "common/host.h"
#include "common/quantity.h"
#include "common/transfer.h"
#include "daemon/collector.h"
#include "daemon/paths.h"

#include <fcntl.h>
#include <unistd.h>

#define MOST_BLOBS (2 * NS_MAX_UNIT_BUNDLES + 1000000)
#define ROWS_A_COMMIT 8192 /* so that a huge submission does not hold up others' commits */

typedef struct {
    NsDigest digest;
    uint64_t offset, size;
    bool is_new;
} Blob;

struct NsIntake {
    NsHead *head;
    uid_t uid;
    uint64_t id;
    char *path;
    NsFd segment; /* -1 until a blob is new */
    uint64_t length;
    GArray *blobs;
    guint stored;
};

NsIntake *ns_intake_new(NsHead *head, uid_t uid)
{
    NsIntake *intake = g_new(NsIntake, 1);
    *intake = (NsIntake){ head, uid, ns_random_id(), .segment = -1,
                          .blobs = g_array_new(FALSE, FALSE, sizeof(Blob)) };
    intake->path = ns_path_of_segment(head, intake->id);
    ns_collector_hold(head, intake->id, uid);
    return intake;
}

void ns_intake_free(NsIntake *intake)
{
    if (intake->segment >= 0 && !intake->stored)
        unlink(intake->path);
    ns_collector_release(intake->head, intake->id);
    ns_fd_close(&intake->segment);
    g_array_unref(intake->blobs);
    g_free(intake->path);
    g_free(intake);
}

static bool receive(NsIntake *intake, NsChannel *channel, Blob *blob, GError **error)
{
    if (intake->segment < 0 &&
        (intake->segment = open(intake->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0)
        return ns_fail_errno(error, NS_ERROR_FAILED, "the head cannot store the inputs");
    g_autoptr(NsHasher) hasher = ns_hasher_new();
    blob->offset = intake->length;
    if (!ns_transfer_receive(&(NsTransfer){ .hasher = hasher, .write_behind = true }, channel,
                             (NsExtent){ intake->segment, blob->offset, blob->size }, error)) {
        g_prefix_error(error, "the head cannot store the inputs: ");
        return false;
    }
    intake->length += blob->size;
    NsDigest digest = ns_hasher_digest(hasher);
    return ns_digest_equal(&digest, &blob->digest) ||
           ns_fail(error, NS_ERROR_USAGE, "an input changed while it was being read");
}

bool ns_intake_take(NsIntake *intake, NsChannel *channel, NsDatabase *reader, const NsOffer *offer,
                    GError **error)
{
    guint first = intake->blobs->len;
    size_t count = ns_numbers_count(offer->sizes);
    if (first + count > MOST_BLOBS)
        return ns_fail(error, NS_ERROR_USAGE,
                       "the inputs are in more than %d pieces; split them between jobs", MOST_BLOBS);
    g_autofree uint8_t *wanted = g_malloc(count);
    uint64_t needed = 0;
    ns_database_begin_reading(reader);
    for (size_t i = 0; i < count; i++) {
        Blob blob = { *ns_digests_at(offer->digests, i),
                      .size = MIN(ns_numbers_at(offer->sizes, i), INT64_MAX / 2) };
        wanted[i] = blob.is_new =
            !ns_database_int(reader, "SELECT 1 FROM content WHERE uid = ? AND digest = ?",
                             NS_VALUES(NS_INT(intake->uid), NS_BLOB(ns_digest_bytes(&blob.digest))));
        g_array_append_val(intake->blobs, blob);
        needed = MIN(needed + (blob.is_new ? blob.size : 0), INT64_MAX / 2);
    }
    if (!ns_database_end_reading(reader, error))
        return false;
    if (!ns_has_room(intake->head->folder, needed))
        return ns_fail(error, NS_ERROR_FAILED, "the head has no room in %s for %s of inputs",
                       intake->head->folder, ns_size_text(intake->length + needed).text);
    if (!ns_channel_send(channel, &(NsMessage){ NS_MSG_DATA, .data = { wanted, count } }, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (wanted[i] && !receive(intake, channel, &g_array_index(intake->blobs, Blob, first + i), error))
            return false;
    return true;
}

static void write_rows(void *data)
{
    NsIntake *intake = data;
    NsStore *store = intake->head->store;
    if (!intake->stored)
        ns_store_write(store, "INSERT INTO intakes (id, uid) VALUES (?, ?)",
                       NS_VALUES(NS_INT(intake->id), NS_INT(intake->uid)));
    for (guint end = MIN(intake->stored + ROWS_A_COMMIT, intake->blobs->len); intake->stored < end;
         intake->stored++) {
        const Blob *blob = &g_array_index(intake->blobs, Blob, intake->stored);
        NsValue digest = NS_BLOB(ns_digest_bytes(&blob->digest));
        ns_store_write(store, "INSERT OR IGNORE INTO uses VALUES (?, ?, ?)",
                       NS_VALUES(NS_INT(intake->id), digest, NS_INT(intake->uid)));
        if (blob->is_new) /* unless another submission has just brought it too */
            ns_store_write(store, "INSERT OR IGNORE INTO content VALUES (?, ?, ?, ?, ?)",
                           NS_VALUES(NS_INT(intake->uid), digest, NS_INT(intake->id), NS_INT(blob->offset),
                                     NS_INT(blob->size)));
    }
}

bool ns_intake_store(NsIntake *intake, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(intake->path);
    if (intake->segment >= 0 && (fdatasync(intake->segment) != 0 || !ns_sync_folder(folder)))
        return ns_fail_errno(error, NS_ERROR_FAILED, "the head cannot store the inputs");
    while (intake->blobs->len - intake->stored > ROWS_A_COMMIT)
        ns_head_commit(intake->head, write_rows, intake);
    return true;
}

/* The last rows share the job's own commit. */
void ns_intake_claim(NsIntake *intake, uint64_t job)
{
    write_rows(intake);
    ns_store_write(intake->head->store, "UPDATE intakes SET job = ? WHERE id = ?",
                   NS_VALUES(NS_INT(job), NS_INT(intake->id)));
}
