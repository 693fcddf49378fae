/* The node's store of inputs: a file a blob, kept apart for each user.
 *
 * It holds at most --cache-size, except that nothing in use is evicted. A file is trusted only after it has
 * been hashed in this run of the agent, so none needs a sync, and one that was cut short is simply the start
 * of its next download. */
#pragma once

#include "agent/agent.h"
#include "common/digest.h"

typedef struct NsCached NsCached;

/* Takes stock of what earlier runs left. */
NsCache *ns_cache_open(NsAgent *agent, GError **error);

/* On the loop: adds the keys of its heavy blobs, as numbers. */
void ns_cache_list(const NsCache *cache, GByteArray *keys);

/* For any thread: takes in a blob that a runner has hashed and put into its place. It evicts nothing. */
void ns_cache_adopt(NsCache *cache, const char *user, const NsDigest *digest, uint64_t size);

/* For any thread: tells the head that the blob is not here, whatever it has heard before. */
void ns_cache_deny(NsCache *cache, const NsDigest *digest);

/* The rest is for other threads. What is pinned stays; `user` must be an interned string. */
NsCached *ns_cache_pin(NsCache *cache, const char *user, const NsDigest *digest);
void ns_cache_unpin(NsCache *cache, NsCached *blob);

typedef enum {
    NS_CACHED_READY,
    NS_CACHED_CLAIMED, /* by the caller, who must check or fetch it, and then settle it */
    NS_CACHED_BUSY,    /* with another thread */
} NsCachedState;

/* Waits up to this long for a blob that is busy. */
NsCachedState ns_cache_claim(NsCache *cache, NsCached *blob, double seconds);

/* The claimed blob is to take this many bytes. Evicts others to make room. */
void ns_cache_reserve(NsCache *cache, NsCached *blob, uint64_t size);
void ns_cache_settle(NsCache *cache, NsCached *blob, bool ready);

/* Evicts until it is within its size, or only pinned blobs are left. */
void ns_cache_trim(NsCache *cache);

/* Drops all that is unused, on a thread. */
void ns_cache_purge(NsCache *cache);
