#include "nsctl/courier.h"

#include "common/files.h"
#include "common/quote.h"
#include "common/transfer.h"

#include <fcntl.h>

#define BATCH_BLOBS 4096
#define BATCH_BYTES (4U << 20)

typedef struct {
    NsDigest digest;
    uint64_t size;
    GBytes *content;
    char *path;
} Parcel;

struct NsCourier {
    NsChannel *channel;
    GHashTable *seen;
    GArray *batch;
    uint64_t bytes;
};

static void clear_parcel(void *data)
{
    Parcel *parcel = data;
    g_clear_pointer(&parcel->content, g_bytes_unref);
    g_free(parcel->path);
}

NsCourier *ns_courier_new(NsChannel *channel)
{
    NsCourier *courier = g_new(NsCourier, 1);
    *courier = (NsCourier){ channel, g_hash_table_new_full(ns_digest_hash, ns_digest_equal, g_free, NULL),
                            g_array_new(FALSE, FALSE, sizeof(Parcel)), 0 };
    g_array_set_clear_func(courier->batch, clear_parcel);
    return courier;
}

void ns_courier_free(NsCourier *courier)
{
    g_hash_table_unref(courier->seen);
    g_array_unref(courier->batch);
    g_free(courier);
}

static bool send_parcel(NsChannel *channel, const Parcel *parcel, GError **error)
{
    if (parcel->content)
        return ns_transfer_send_bytes(&(NsTransfer){ 0 }, channel, ns_bytes_of(parcel->content), error);
    g_autofree char *shown = ns_quote(parcel->path);
    g_auto(NsFd) fd = open(parcel->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return ns_fail_errno(error, NS_ERROR_USAGE, "cannot read the input %s", shown);
    if (ns_transfer_send(&(NsTransfer){ 0 }, channel, (NsExtent){ fd, 0, parcel->size }, error))
        return true;
    if ((*error)->code == NS_ERROR_FAILED)
        g_prefix_error(error, "cannot read the input %s: ", shown);
    return false;
}

bool ns_courier_flush(NsCourier *courier, GError **error)
{
    const Parcel *parcels = (const Parcel *)courier->batch->data;
    g_autoptr(GByteArray) digests = g_byte_array_new();
    g_autoptr(GByteArray) sizes = g_byte_array_new();
    if (!courier->batch->len)
        return true;
    for (guint i = 0; i < courier->batch->len; i++) {
        g_byte_array_append(digests, parcels[i].digest.bytes, sizeof(NsDigest));
        ns_numbers_add(sizes, parcels[i].size);
    }
    NsMessage message = { NS_MSG_OFFER, .offer = { ns_bytes_of_array(digests), ns_bytes_of_array(sizes) } };
    if (!ns_channel_send(courier->channel, &message, error) ||
        !ns_channel_expect(courier->channel, NS_MSG_DATA, &message, error))
        return false;
    for (guint i = 0; i < MIN(courier->batch->len, message.data.size); i++)
        if (message.data.data[i] && !send_parcel(courier->channel, &parcels[i], error))
            return false;
    g_array_set_size(courier->batch, 0);
    courier->bytes = 0;
    return ns_channel_flush(courier->channel, error);
}

bool ns_courier_add(NsCourier *courier, const NsDigest *digest, uint64_t size, GBytes *content,
                    const char *path, GError **error)
{
    if (!g_hash_table_add(courier->seen, g_memdup2(digest, sizeof *digest)))
        return true;
    Parcel parcel = { *digest, size, content ? g_bytes_ref(content) : NULL, g_strdup(path) };
    g_array_append_val(courier->batch, parcel);
    courier->bytes += size;
    return (courier->batch->len < BATCH_BLOBS && courier->bytes < BATCH_BYTES) ||
           ns_courier_flush(courier, error);
}
