#include "agent/download.h"

#include "agent/bulk.h"
#include "agent/cache.h"
#include "agent/peer.h"
#include "agent/places.h"
#include "agent/spool.h"
#include "common/files.h"

#include <fcntl.h>
#include <unistd.h>

#define BATCH 256 /* blobs in one request */

/* A blob that this thread has claimed. */
typedef struct {
    const NsNeed *need;
    NsCached *cached;
    char *path;
    NsHasher *hasher; /* has had all that the file holds */
    uint64_t held;
    bool done;
} Claim;

/* A run of claims that the head has referred to another node. */
typedef struct {
    Claim *claims;
    GByteArray *frame; /* of the referral */
} Detour;

typedef struct {
    NsDownload *download;
    GArray *claims, *detours;
} Batch;

static void clear_detour(void *data)
{
    g_byte_array_unref(((Detour *)data)->frame);
}

static void clear_claim(void *data)
{
    Claim *claim = data;
    g_free(claim->path);
    g_clear_pointer(&claim->hasher, ns_hasher_free);
}

static void set_time(int fd, const Claim *claim)
{
    futimens(fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, claim->need->modified });
}

static void finish_claim(NsDownload *download, Claim *claim, int fd)
{
    set_time(fd, claim);
    claim->done = true;
    ns_cache_settle(download->agent->cache, claim->cached, true);
}

/* Sees what is there already: the whole blob, its start, or nothing. */
static void inspect(NsDownload *download, Claim *claim)
{
    struct stat status = { 0 };
    g_auto(NsFd) fd = open(claim->path, O_RDONLY | O_CLOEXEC);
    g_clear_pointer(&claim->hasher, ns_hasher_free);
    claim->hasher = ns_hasher_new();
    claim->held = 0;
    if (fd < 0 || fstat(fd, &status) != 0 ||
        !ns_hasher_add_file(claim->hasher, fd, (uint64_t)status.st_size)) {
        ns_hasher_free(claim->hasher);
        claim->hasher = ns_hasher_new();
        unlink(claim->path);
        return;
    }
    claim->held = (uint64_t)status.st_size;
    NsDigest digest = ns_hasher_digest(claim->hasher);
    if (ns_digest_equal(&digest, &claim->need->digest))
        finish_claim(download, claim, fd);
}

static bool fail_keeping(GError **error)
{
    if ((*error)->code == NS_ERROR_FAILED)
        g_prefix_error(error, "the node cannot keep an input: ");
    return false;
}

static int open_twin(NsDownload *download, const Claim *claim, uint64_t size)
{
    if (!download->twins || size < NS_VERY_LARGE)
        return -1;
    char *path = ns_place_of_twin(download->agent->settings->folder, download->step, &claim->need->digest);
    g_ptr_array_add(download->twins, path);
    return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

/* A blob whose old start turns out to be wrong is removed and left unfinished, for the next round. */
static bool receive(NsDownload *download, NsChannel *channel, Claim *claim, uint64_t size, const char *owner,
                    GError **error)
{
    uint64_t offset = MIN(claim->held, size);
    ns_cache_reserve(download->agent->cache, claim->cached, size);
    g_auto(NsFd) fd = offset < size ? open(claim->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (fd < 0 && offset < size) {
        ns_fail_errno(error, claim->held ? NS_ERROR_NO_HEAD : NS_ERROR_FAILED,
                      "the node cannot keep an input");
        unlink(claim->path);
        return false;
    }
    g_auto(NsFd) twin = offset == 0 ? open_twin(download, claim, size) : -1;
    download->transfer.hasher = claim->hasher;
    download->transfer.twin = twin >= 0 ? &twin : NULL;
    bool received = offset == size || ns_transfer_receive(&download->transfer, channel,
                                                          (NsExtent){ fd, offset, size - offset }, error);
    download->transfer.twin = NULL;
    if (!received)
        return fail_keeping(error);
    NsDigest digest = ns_hasher_digest(claim->hasher);
    if (ns_digest_equal(&digest, &claim->need->digest)) {
        if (twin >= 0)
            set_time(twin, claim);
        finish_claim(download, claim, fd);
        return true;
    }
    unlink(claim->path);
    return claim->held || ns_fail(error, NS_ERROR_FAILED, "%s copy of an input is damaged", owner);
}

static bool ask_for(const NsDownload *download, NsChannel *channel, const Claim *claims, size_t count,
                    GError **error)
{
    g_autoptr(GByteArray) digests = g_byte_array_new();
    g_autoptr(GByteArray) offsets = g_byte_array_new();
    g_autoptr(GByteArray) times = g_byte_array_new();
    for (size_t i = 0; i < count; i++) {
        g_byte_array_append(digests, claims[i].need->digest.bytes, sizeof(NsDigest));
        ns_numbers_add(offsets, claims[i].held);
        ns_numbers_add(times, (uint64_t)ns_nanoseconds(claims[i].need->modified));
    }
    NsFetch request = { download->step,           ns_bytes_of_array(digests), ns_bytes_of_array(offsets),
                        ns_bytes_of_array(times), download->common,           download->failed };
    return ns_channel_send(channel, &(NsMessage){ NS_MSG_FETCH, .fetch = request }, error);
}

static bool ask_head(NsChannel *channel, NsTransfer *transfer, void *data, GError **error)
{
    const Batch *batch = data;
    Claim *claims = (Claim *)batch->claims->data;
    if (!ask_for(batch->download, channel, claims, batch->claims->len, error))
        return false;
    for (size_t i = 0, count = 1; i < batch->claims->len; i += count) {
        NsMessage message;
        if (!ns_channel_receive(channel, &message, error))
            return false;
        count = message.type == NS_MSG_REFERRAL ? ns_numbers_count(message.referral.sizes)
                                                : message.type == NS_MSG_BLOB;
        if (!count || count > batch->claims->len - i)
            return ns_fail(error, NS_ERROR_FAILED, "the head has sent what was not asked for");
        if (message.type == NS_MSG_REFERRAL) {
            Detour detour = { &claims[i], g_byte_array_new() };
            ns_wire_put(detour.frame, &message);
            g_array_append_val(batch->detours, detour);
        } else if (!receive(batch->download, channel, &claims[i], message.blob.size, "the head's", error)) {
            return false;
        }
    }
    batch->download->failed = 0;
    return true;
}

static bool ask_peer(NsDownload *download, const NsReferral *referral, Claim *claims, GError **error)
{
    size_t count = ns_numbers_count(referral->sizes);
    g_autoptr(NsChannel) channel = ns_peer_visit(download->agent, referral, NS_PEER_TIMEOUT, error);
    if (!channel || !ask_for(download, channel, claims, count, error))
        return false;
    NsMessage message;
    for (size_t i = 0; i < count; i++) /* the sizes are taken from the head */
        if (!ns_channel_expect(channel, NS_MSG_BLOB, &message, error) ||
            !receive(download, channel, &claims[i], ns_numbers_at(referral->sizes, i), "its", error))
            return false;
    return true;
}

/* Whatever goes wrong with another node, the head is asked again at once. */
static void take_detour(NsDownload *download, const Detour *detour)
{
    NsMessage message;
    g_autoptr(GError) error = NULL;
    ns_wire_take(ns_bytes_of_array(detour->frame), &message);
    if (ask_peer(download, &message.referral, detour->claims, &error) ||
        g_atomic_int_get(download->transfer.cancelled))
        return;
    ns_log("a download from the node at %s was cut, and will go on: %s", message.referral.address,
           error->message);
    download->failed = message.referral.node;
}

/* Whether to go on after this failure, which may be NULL. A refusal can pass too: the head may not have heard
 * from this node yet. If it lasts, the head ends the attempt. */
static bool persevere(const NsDownload *download, GError *failure, unsigned *failures, GError **error)
{
    if (failure && failure->code == NS_ERROR_FAILED) {
        g_propagate_error(error, failure);
        return false;
    }
    if (failure && !g_atomic_int_get(download->transfer.cancelled)) {
        if ((*failures)++ == 0)
            ns_log("a download was cut, and will go on: %s", failure->message);
        g_usleep((gulong)(ns_redial_delay(*failures) * G_USEC_PER_SEC));
    }
    g_clear_error(&failure);
    return !g_atomic_int_get(download->transfer.cancelled) ||
           ns_fail(error, NS_ERROR_FAILED, "it is no longer needed");
}

/* Claims the next blobs that nobody has, and moves *first past those that are ready. */
static void claim_batch(Batch *batch, const GArray *needs, NsCached **pinned, guint *first)
{
    NsDownload *download = batch->download;
    for (guint i = *first; i < needs->len && batch->claims->len < BATCH; i++) {
        NsCachedState state =
            ns_cache_claim(download->agent->cache, pinned[i], i == *first && !batch->claims->len ? 0.05 : 0);
        Claim claim = { &g_array_index(needs, NsNeed, i), pinned[i], .done = state == NS_CACHED_READY };
        if (state == NS_CACHED_CLAIMED) {
            claim.path =
                ns_place_of_blob(download->agent->settings->folder, download->user, &claim.need->digest);
            inspect(download, &claim);
        }
        *first += claim.done && i == *first;
        if (state == NS_CACHED_CLAIMED && !claim.done)
            g_array_append_val(batch->claims, claim);
        else
            clear_claim(&claim);
    }
}

static void fetch_batch(Batch *batch, GError **error)
{
    NsDownload *download = batch->download;
    g_autofree char *folder = g_path_get_dirname(g_array_index(batch->claims, Claim, 0).path);
    g_mkdir_with_parents(folder, 0700);
    ns_bulk_download(download->agent->bulk, &download->transfer, ask_head, batch, error);
    for (guint i = 0; i < batch->detours->len && !download->failed; i++)
        take_detour(download, &g_array_index(batch->detours, Detour, i));
    for (guint i = 0; i < batch->claims->len; i++)
        if (!g_array_index(batch->claims, Claim, i).done)
            ns_cache_settle(download->agent->cache, g_array_index(batch->claims, Claim, i).cached, false);
}

bool ns_download_blobs(NsDownload *download, const GArray *needs, GError **error)
{
    guint pinned = download->pins->len;
    download->transfer.pulse = &download->agent->pulse;
    for (guint i = 0; i < needs->len; i++)
        g_ptr_array_add(download->pins, ns_cache_pin(download->agent->cache, download->user,
                                                     &g_array_index(needs, NsNeed, i).digest));
    unsigned failures = 0;
    for (guint first = 0; first < needs->len;) {
        g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(Claim));
        g_array_set_clear_func(claims, clear_claim);
        g_autoptr(GArray) detours = g_array_new(FALSE, FALSE, sizeof(Detour));
        g_array_set_clear_func(detours, clear_detour);
        Batch batch = { download, claims, detours };
        GError *failure = NULL;
        claim_batch(&batch, needs, (NsCached **)download->pins->pdata + pinned, &first);
        if (claims->len)
            fetch_batch(&batch, &failure);
        if (!persevere(download, failure, &failures, error))
            return false;
    }
    return true;
}

typedef struct {
    NsResume request;
    const char *path;
} Resumption;

static bool ask_for_checkpoint(NsChannel *channel, NsTransfer *transfer, void *data, GError **error)
{
    Resumption *resumption = data;
    NsResume *request = &resumption->request;
    struct stat status;
    request->offset = stat(resumption->path, &status) == 0 ? (uint64_t)status.st_size : 0;
    NsMessage message = { NS_MSG_RESUME, .resume = *request };
    if (!ns_channel_send(channel, &message, error) ||
        !ns_channel_expect(channel, NS_MSG_BLOB, &message, error))
        return false;
    if (message.blob.version != request->version) {
        unlink(resumption->path);
        *request = (NsResume){ request->attempt, message.blob.version, 0 };
    }
    if (!request->version)
        return true;
    g_auto(NsFd) fd = open(resumption->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return ns_fail_errno(error, NS_ERROR_FAILED, "the node cannot keep the checkpoint");
    transfer->hasher = NULL;
    return ns_transfer_receive(transfer, channel,
                               (NsExtent){ fd, request->offset, message.blob.size - request->offset },
                               error) ||
           fail_keeping(error);
}

bool ns_download_checkpoint(NsDownload *download, uint64_t attempt, GError **error)
{
    g_autofree char *path = ns_spool_resume_path(download->agent->settings->folder, attempt);
    Resumption resumption = { { .attempt = attempt }, path };
    for (unsigned failures = 0;;) {
        GError *failure = NULL;
        if (ns_bulk_download(download->agent->bulk, &download->transfer, ask_for_checkpoint, &resumption,
                             &failure))
            return true;
        if (!persevere(download, failure, &failures, error))
            return false;
    }
}
