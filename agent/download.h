/* Brings blobs into the cache, and a checkpoint into the spool. It blocks, and goes on through cuts of the
 * connection until it has succeeded, has failed for good, or is cancelled. */
#pragma once

#include "agent/agent.h"
#include "common/transfer.h"

typedef struct {
    NsAgent *agent;
    const char *user; /* interned */
    uint64_t step;
    NsTransfer transfer; /* its `cancelled` must be set */
    GPtrArray *pins;     /* NsCached */
    GPtrArray *twins;    /* the paths of those that were made (see places.h); NULL if none is wanted */
    bool common;         /* other nodes will want the same, so it may come through a server */
    uint32_t failed;     /* as in NsFetch */
} NsDownload;

typedef struct {
    NsDigest digest;
    struct timespec modified; /* for its file to have, which is how a runner sees that it is untouched */
} NsNeed;

/* Pins each NsNeed, and returns when all are in the cache and verified. */
bool ns_download_blobs(NsDownload *download, const GArray *needs, GError **error);

/* Leaves no file if the subtask has no checkpoint. */
bool ns_download_checkpoint(NsDownload *download, uint64_t attempt, GError **error);
