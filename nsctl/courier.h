/* Offers blobs to the head in batches, and sends those that it lacks. */
#pragma once

#include "common/channel.h"

typedef struct NsCourier NsCourier;

NsCourier *ns_courier_new(NsChannel *channel);
void ns_courier_free(NsCourier *courier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsCourier, ns_courier_free)

/* The blob is `content`, or if that is NULL, the file at `path`. One that was added before is passed over. */
bool ns_courier_add(NsCourier *courier, const NsDigest *digest, uint64_t size, GBytes *content,
                    const char *path, GError **error);

/* Returns when the head has been sent all of them. */
bool ns_courier_flush(NsCourier *courier, GError **error);
