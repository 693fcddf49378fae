#include "common/transfer.h"

#include "common/files.h"
#include "common/host.h"

#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#define LEAST_PACKED 512        /* bytes */
#define PROBE_PERIOD 64         /* chunks between tries, while compressing does not pay */
#define MEMORY 0.9              /* the weight that each chunk leaves to the ones before */
#define WRITE_BEHIND (8U << 20) /* bytes */
#define HASH_APART (4U << 20)   /* bytes from which hashing gets a thread */
#define BUFFERS 4
#define MOST_PAUSES (int)(3600 / NS_PAUSE) /* in a row */

struct NsPacker {
    ZSTD_CCtx *context;
    uint8_t packed[NS_CHUNK];
    double sent, send_time; /* sums over recent chunks: bytes and seconds */
    double saved, pack_time;
    unsigned rest; /* chunks until the next try */
};

NsPacker *ns_packer_new(void)
{
    return g_new0(NsPacker, 1);
}

void ns_packer_free(NsPacker *packer)
{
    ZSTD_freeCCtx(packer->context);
    g_free(packer);
}

/* Whether sending the bytes that compression saves would take longer than it does. Until the socket's
 * buffer is full a link's speed does not show, so a connection starts out compressing what shrinks. */
static bool pays(const NsPacker *packer)
{
    if (packer->sent < NS_CHUNK)
        return packer->pack_time == 0 || packer->saved > packer->sent / 8;
    return packer->saved * packer->send_time / packer->sent > packer->pack_time;
}

static NsBytes pack(NsPacker *packer, NsBytes chunk)
{
    if (!packer || chunk.size < LEAST_PACKED || (!pays(packer) && packer->rest-- > 0))
        return chunk;
    if (!packer->context)
        packer->context = ZSTD_createCCtx();
    double began = ns_boot_clock();
    size_t size =
        ZSTD_compressCCtx(packer->context, packer->packed, chunk.size - 1, chunk.data, chunk.size, 1);
    NsBytes smaller = ZSTD_isError(size) ? chunk : (NsBytes){ packer->packed, size };
    packer->saved = packer->saved * MEMORY + (double)(chunk.size - smaller.size);
    packer->pack_time = packer->pack_time * MEMORY + ns_boot_clock() - began;
    packer->rest = PROBE_PERIOD;
    return smaller;
}

static bool send_chunk(NsTransfer *transfer, NsChannel *channel, NsBytes chunk, GError **error)
{
    NsPacker *packer = transfer->packer;
    NsBytes body = pack(packer, chunk);
    uint32_t header[] = { GUINT32_TO_LE((uint32_t)chunk.size), GUINT32_TO_LE((uint32_t)body.size) };
    double began = ns_boot_clock();
    if (!ns_channel_write(channel, header, sizeof header, error) ||
        !ns_channel_write(channel, body.data, body.size, error))
        return false;
    if (packer) {
        packer->sent = packer->sent * MEMORY + (double)body.size;
        packer->send_time = packer->send_time * MEMORY + ns_boot_clock() - began;
    }
    transfer->moved += chunk.size;
    transfer->on_wire += body.size;
    return true;
}

bool ns_transfer_send_bytes(NsTransfer *transfer, NsChannel *channel, NsBytes data, GError **error)
{
    for (size_t done = 0; done < data.size; done += NS_CHUNK)
        if (!send_chunk(transfer, channel, (NsBytes){ data.data + done, MIN(data.size - done, NS_CHUNK) },
                        error))
            return false;
    return true;
}

bool ns_transfer_send(NsTransfer *transfer, NsChannel *channel, NsExtent from, GError **error)
{
    g_autofree uint8_t *buffer = g_malloc(MIN(from.size, NS_CHUNK));
    for (uint64_t done = 0; done < from.size;) {
        ssize_t count = pread(from.fd, buffer, MIN(from.size - done, NS_CHUNK), (off_t)(from.offset + done));
        if (count <= 0)
            return ns_fail(error, NS_ERROR_FAILED, "%s", count ? g_strerror(errno) : "it has been cut short");
        if (!send_chunk(transfer, channel, (NsBytes){ buffer, (size_t)count }, error))
            return false;
        done += (uint64_t)count;
    }
    return true;
}

bool ns_transfer_pause(NsChannel *channel, GError **error)
{
    return ns_channel_write(channel, (uint32_t[2]){ 0 }, 2 * sizeof(uint32_t), error);
}

/* Buffers go round: received and written here, hashed by a thread if there is one, and free again. */
typedef struct {
    size_t size;
    uint8_t data[];
} Buffer;

typedef struct {
    NsHasher *hasher;
    const int *twin;
    GAsyncQueue *free;
    GThreadPool *thread;
    uint8_t *packed;
} Receiver;

static void hash_buffer(void *data, void *owner)
{
    Buffer *buffer = data;
    Receiver *receiver = owner;
    if (receiver->hasher)
        ns_hasher_add(receiver->hasher, buffer->data, buffer->size);
    if (receiver->twin && !ns_write_all(*receiver->twin, buffer->data, buffer->size))
        receiver->twin = NULL; /* its owner sees that it is short */
    g_async_queue_push(receiver->free, buffer);
}

static void clear_receiver(Receiver *receiver)
{
    if (receiver->thread)
        g_thread_pool_free(receiver->thread, FALSE, TRUE);
    g_async_queue_unref(receiver->free);
    g_free(receiver->packed);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Receiver, clear_receiver)

static bool read_header(const NsTransfer *transfer, NsChannel *channel, uint32_t header[2], GError **error)
{
    for (int pauses = 0; pauses <= MOST_PAUSES; pauses++) {
        if (transfer->cancelled && g_atomic_int_get(transfer->cancelled))
            return ns_fail(error, NS_ERROR_NO_HEAD, "it is no longer needed");
        if (!ns_channel_read(channel, header, 2 * sizeof *header, error))
            return false;
        if (transfer->pulse)
            g_atomic_int_inc(transfer->pulse);
        if (header[0] || header[1])
            return true;
    }
    return ns_fail(error, NS_ERROR_NO_HEAD, "the sender has had nothing to send for too long");
}

static bool read_chunk(NsTransfer *transfer, Receiver *receiver, NsChannel *channel, Buffer *buffer,
                       size_t most, GError **error)
{
    uint32_t header[2] = { 0 };
    if (!read_header(transfer, channel, header, error))
        return false;
    size_t on_wire = GUINT32_FROM_LE(header[1]);
    buffer->size = GUINT32_FROM_LE(header[0]);
    if (!buffer->size || buffer->size > most || on_wire > buffer->size)
        return ns_fail(error, NS_ERROR_FAILED, "received a malformed chunk");
    transfer->on_wire += on_wire;
    if (on_wire == buffer->size)
        return ns_channel_read(channel, buffer->data, on_wire, error);
    if (!receiver->packed)
        receiver->packed = g_malloc(NS_CHUNK);
    return ns_channel_read(channel, receiver->packed, on_wire, error) &&
           (ZSTD_decompress(buffer->data, buffer->size, receiver->packed, on_wire) == buffer->size ||
            ns_fail(error, NS_ERROR_FAILED, "received a malformed chunk"));
}

static void write_behind(int fd, uint64_t from, uint64_t to)
{
    if (from / WRITE_BEHIND == to / WRITE_BEHIND)
        return;
    if (to > 4 * WRITE_BEHIND)
        sync_file_range(fd, 0, (off_t)(to - 4 * WRITE_BEHIND), SYNC_FILE_RANGE_WAIT_BEFORE);
    sync_file_range(fd, 0, (off_t)to, SYNC_FILE_RANGE_WRITE);
}

bool ns_transfer_receive(NsTransfer *transfer, NsChannel *channel, NsExtent to, GError **error)
{
    g_auto(Receiver) receiver = { transfer->hasher, transfer->twin, g_async_queue_new_full(g_free), NULL,
                                  NULL };
    if (transfer->hasher && to.size >= HASH_APART)
        receiver.thread = g_thread_pool_new(hash_buffer, &receiver, 1, TRUE, NULL);
    for (int i = 0; i < (receiver.thread ? BUFFERS : 1); i++)
        g_async_queue_push(receiver.free, g_malloc(sizeof(Buffer) + MIN(to.size, NS_CHUNK)));
    if (lseek(to.fd, (off_t)to.offset, SEEK_SET) < 0)
        return ns_fail(error, NS_ERROR_FAILED, "%s", g_strerror(errno));
    for (uint64_t at = to.offset, end = to.offset + to.size; at < end;) {
        g_autofree Buffer *buffer = g_async_queue_pop(receiver.free);
        if (!read_chunk(transfer, &receiver, channel, buffer, MIN(end - at, NS_CHUNK), error))
            return false;
        if (!ns_write_all(to.fd, buffer->data, buffer->size))
            return ns_fail(error, NS_ERROR_FAILED, "%s", g_strerror(errno));
        if (transfer->write_behind)
            write_behind(to.fd, at, at + buffer->size);
        at += buffer->size;
        transfer->moved += buffer->size;
        if (receiver.thread)
            g_thread_pool_push(receiver.thread, g_steal_pointer(&buffer), NULL);
        else
            hash_buffer(g_steal_pointer(&buffer), &receiver);
    }
    return true;
}
