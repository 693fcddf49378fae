/* Large data over a channel, in chunks, with flat memory. A chunk is two 32-bit little-endian sizes, as it is
 * and as it travels, and then its bytes: compressed with zstd if the second size is the smaller. Two sizes
 * of 0 are a pause: the sender is alive, and is itself waiting for the data. */
#pragma once

#include "common/channel.h"
#include "common/digest.h"

/* Compresses what one connection sends, for as long as that is measured to save time. */
typedef struct NsPacker NsPacker;

NsPacker *ns_packer_new(void);
void ns_packer_free(NsPacker *packer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsPacker, ns_packer_free)

/* A part of a file. */
typedef struct {
    int fd;
    uint64_t offset, size;
} NsExtent;

/* Zeroed, it does nothing extra. */
typedef struct {
    NsPacker *packer;        /* sending */
    NsHasher *hasher;        /* receiving: is given all the bytes */
    const int *twin;         /* receiving: a second file to write them to, in step with the hasher; or NULL */
    bool write_behind;       /* receiving: keeps the disk close behind, so that a sync will be short */
    const int *cancelled;    /* receiving: atomic */
    int *pulse;              /* receiving: atomic, and raised for each chunk or pause; or NULL */
    uint64_t moved, on_wire; /* bytes, added to as they go */
} NsTransfer;

/* A file that cannot be read or written is an NS_ERROR_FAILED, and leaves the channel unusable. Sending
 * queues; flush the channel after it. */
bool ns_transfer_send(NsTransfer *transfer, NsChannel *channel, NsExtent from, GError **error);
bool ns_transfer_send_bytes(NsTransfer *transfer, NsChannel *channel, NsBytes data, GError **error);
bool ns_transfer_receive(NsTransfer *transfer, NsChannel *channel, NsExtent to, GError **error);

/* Queues a pause. A sender that waits does so every NS_PAUSE seconds. A receiver takes an hour of them. */
#define NS_PAUSE 0.25
bool ns_transfer_pause(NsChannel *channel, GError **error);
