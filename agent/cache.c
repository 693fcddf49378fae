#include "agent/cache.h"

#include "agent/places.h"
#include "agent/uplink.h"
#include "common/tree.h"

#include <fcntl.h>
#include <unistd.h>

#define BLOCK 4096 /* bytes that even the smallest file takes */

struct NsCached {
    NsDigest digest;
    const char *user;
    uint64_t size;
    unsigned pins;
    bool ready, busy;
    int64_t used; /* orders what earlier runs left */
    GList in_unused;
};

struct NsCache {
    NsAgent *agent;
    GHashTable *heavy; /* keys; the loop's own */
    GMutex lock;       /* for the rest */
    GCond settled;
    GHashTable *blobs;
    GQueue unused; /* those that are not pinned, the stalest first */
    uint64_t total;
};

typedef struct {
    NsCache *cache;
    NsCacheNews news;
} Bulletin;

static gboolean is_same(const void *left, const void *right)
{
    return ns_digest_equal(left, right) && ((const NsCached *)left)->user == ((const NsCached *)right)->user;
}

static void publish(void *data)
{
    g_autofree Bulletin *bulletin = data;
    GHashTable *heavy = bulletin->cache->heavy;
    uint64_t *key = &bulletin->news.key;
    if (bulletin->news.present ? g_hash_table_add(heavy, g_memdup2(key, sizeof *key))
                               : g_hash_table_remove(heavy, key))
        ns_uplink_send(bulletin->cache->agent, &(NsMessage){ NS_MSG_CACHE, .cache = bulletin->news });
}

static void announce(NsCache *cache, const NsCached *blob, bool present)
{
    Bulletin bulletin = { cache, { ns_digest_key(&blob->digest), present } };
    if (blob->size >= NS_HEAVY)
        ns_loop_post(cache->agent->loop, publish, g_memdup2(&bulletin, sizeof bulletin));
}

static uint64_t on_disk(uint64_t size)
{
    return (size + BLOCK - 1) / BLOCK * BLOCK;
}

static void resize(NsCache *cache, NsCached *blob, uint64_t size)
{
    cache->total += on_disk(size) - on_disk(blob->size);
    blob->size = size;
}

static NsCached *find_or_add(NsCache *cache, const char *user, const NsDigest *digest)
{
    NsCached wanted = { *digest, user };
    NsCached *blob = g_hash_table_lookup(cache->blobs, &wanted);
    if (!blob) {
        blob = g_memdup2(&wanted, sizeof wanted);
        blob->in_unused.data = blob;
        g_hash_table_add(cache->blobs, blob);
        g_queue_push_tail_link(&cache->unused, &blob->in_unused);
    }
    return blob;
}

static void pin(NsCache *cache, NsCached *blob)
{
    if (blob->pins++ == 0)
        g_queue_unlink(&cache->unused, &blob->in_unused);
}

static void unpin(NsCache *cache, NsCached *blob)
{
    if (--blob->pins > 0)
        return;
    if (blob->size)
        g_queue_push_tail_link(&cache->unused, &blob->in_unused);
    else
        g_hash_table_remove(cache->blobs, blob);
}

static char *path_of(const NsCache *cache, const NsCached *blob)
{
    return ns_place_of_blob(cache->agent->settings->folder, blob->user, &blob->digest);
}

NsCached *ns_cache_pin(NsCache *cache, const char *user, const NsDigest *digest)
{
    g_mutex_lock(&cache->lock);
    NsCached *blob = find_or_add(cache, user, digest);
    pin(cache, blob);
    /* A runner removes a file that it finds damaged. */
    g_autofree char *path = blob->ready ? path_of(cache, blob) : NULL;
    blob->ready = path && access(path, F_OK) == 0;
    g_mutex_unlock(&cache->lock);
    return blob;
}

void ns_cache_unpin(NsCache *cache, NsCached *blob)
{
    g_mutex_lock(&cache->lock);
    unpin(cache, blob);
    g_mutex_unlock(&cache->lock);
}

NsCachedState ns_cache_claim(NsCache *cache, NsCached *blob, double seconds)
{
    gint64 deadline = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
    g_mutex_lock(&cache->lock);
    while (blob->busy && seconds > 0 && g_cond_wait_until(&cache->settled, &cache->lock, deadline)) {
    }
    NsCachedState state = blob->ready ? NS_CACHED_READY : blob->busy ? NS_CACHED_BUSY : NS_CACHED_CLAIMED;
    blob->busy = state != NS_CACHED_READY;
    g_mutex_unlock(&cache->lock);
    return state;
}

void ns_cache_settle(NsCache *cache, NsCached *blob, bool ready)
{
    g_mutex_lock(&cache->lock);
    blob->busy = false;
    blob->ready = ready;
    announce(cache, blob, ready);
    g_cond_broadcast(&cache->settled);
    g_mutex_unlock(&cache->lock);
}

/* Down to its size, and until the disk has room for what is coming. */
static void make_room(NsCache *cache, uint64_t coming)
{
    const NsAgentSettings *settings = cache->agent->settings;
    g_mutex_lock(&cache->lock);
    while (cache->unused.head &&
           (cache->total > settings->cache_size || (coming && !ns_has_room(settings->folder, coming)))) {
        NsCached *blob = cache->unused.head->data;
        g_autofree char *path = path_of(cache, blob);
        pin(cache, blob);
        announce(cache, blob, false);
        resize(cache, blob, 0);
        blob->ready = false;
        blob->busy = true;
        g_mutex_unlock(&cache->lock); /* removing a large file takes a while */
        unlink(path);
        g_mutex_lock(&cache->lock);
        blob->busy = false;
        unpin(cache, blob);
        g_cond_broadcast(&cache->settled);
    }
    g_mutex_unlock(&cache->lock);
}

void ns_cache_trim(NsCache *cache)
{
    make_room(cache, 0);
}

void ns_cache_reserve(NsCache *cache, NsCached *blob, uint64_t size)
{
    g_mutex_lock(&cache->lock);
    resize(cache, blob, size);
    g_mutex_unlock(&cache->lock);
    make_room(cache, 2 * size); /* a sandbox gets a copy */
}

static void *empty(void *cache)
{
    make_room(cache, UINT64_MAX);
    return NULL;
}

void ns_cache_purge(NsCache *cache)
{
    g_thread_unref(g_thread_new("purge", empty, cache));
}

void ns_cache_adopt(NsCache *cache, const char *user, const NsDigest *digest, uint64_t size)
{
    g_mutex_lock(&cache->lock);
    NsCached *blob = find_or_add(cache, user, digest);
    pin(cache, blob);
    resize(cache, blob, size);
    blob->ready = !blob->busy;
    announce(cache, blob, true);
    unpin(cache, blob);
    g_mutex_unlock(&cache->lock);
}

static void publish_denial(void *data)
{
    Bulletin *bulletin = data;
    g_hash_table_add(bulletin->cache->heavy, g_memdup2(&bulletin->news.key, sizeof(uint64_t)));
    publish(bulletin);
}

void ns_cache_deny(NsCache *cache, const NsDigest *digest)
{
    Bulletin bulletin = { cache, { ns_digest_key(digest), false } };
    ns_loop_post(cache->agent->loop, publish_denial, g_memdup2(&bulletin, sizeof bulletin));
}

void ns_cache_list(const NsCache *cache, GByteArray *keys)
{
    ns_numbers_add_keys(keys, cache->heavy);
    g_byte_array_set_size(keys, MIN(keys->len, NS_CHUNK));
}

static void take_stock(NsCache *cache, int all, const char *name)
{
    g_autofree char *user = g_uri_unescape_string(name, NULL);
    g_auto(NsFd) folder = user ? ns_open_folder_at(all, name) : -1;
    g_autoptr(GPtrArray) files = folder < 0 ? NULL : ns_list_folder(folder);
    for (guint i = 0; files && i < files->len; i++) {
        NsDigest digest;
        struct stat status;
        if (!ns_digest_parse(g_ptr_array_index(files, i), &digest) ||
            fstatat(folder, g_ptr_array_index(files, i), &status, 0) != 0)
            continue;
        NsCached *blob = find_or_add(cache, g_intern_string(user), &digest);
        blob->used = ns_nanoseconds(status.st_ctim);
        resize(cache, blob, (uint64_t)status.st_size);
        if (blob->size >= NS_HEAVY)
            g_hash_table_add(cache->heavy,
                             g_memdup2(&(uint64_t){ ns_digest_key(&digest) }, sizeof(uint64_t)));
    }
}

static int compare_use(const void *left, const void *right, void *unused)
{
    int64_t a = ((const NsCached *)left)->used;
    int64_t b = ((const NsCached *)right)->used;
    return (a > b) - (a < b);
}

NsCache *ns_cache_open(NsAgent *agent, GError **error)
{
    g_autofree char *path = g_build_filename(agent->settings->folder, NS_PLACE_CACHE, NULL);
    if (!ns_make_folder(path, 0700, error))
        return NULL;
    NsCache *cache = g_new0(NsCache, 1);
    cache->agent = agent;
    cache->heavy = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    cache->blobs = g_hash_table_new_full(ns_digest_hash, is_same, g_free, NULL);
    g_auto(NsFd) all = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC); /* it may be a link to a larger disk */
    g_autoptr(GPtrArray) users = all < 0 ? NULL : ns_list_folder(all);
    for (guint i = 0; users && i < users->len; i++)
        take_stock(cache, all, g_ptr_array_index(users, i));
    g_queue_sort(&cache->unused, compare_use, NULL);
    ns_cache_trim(cache);
    return cache;
}
