#include "agent/supply.h"

#include "agent/cache.h"
#include "agent/download.h"
#include "agent/places.h"
#include "agent/spool.h"
#include "agent/uplink.h"
#include "common/flow/portion.h"
#include "common/host.h"

#include <unistd.h>

#define THREADS 256 /* most of them wait: for a blob that another is fetching, or for a connection */

struct NsSuppliers {
    GThreadPool *fetchers, *cleaner;
    GThreadPool
        *in_turn; /* for units' heavy inputs: what is fetched ahead must not slow what is needed now */
};

typedef struct {
    NsSupply shown;
    NsDownload download;
    GBytes *bundles, *portions;
    bool portions_apart;
    uint64_t resumed;
    int released; /* atomic */
    GError *error;
    NsCallback ended;
    void *data;
} Supply;

static bool add_blobs(const NsDownload *download, const NsDigest *manifest, GArray *needs, GError **error)
{
    g_autofree char *path = ns_place_of_blob(download->agent->settings->folder, download->user, manifest);
    g_autofree char *text = NULL;
    gsize size;
    if (!g_file_get_contents(path, &text, &size, error))
        return false;
    NsBytes rest = { (const uint8_t *)text, size };
    for (NsEntry entry; ns_entry_take(&rest, &entry);) {
        if (entry.type == NS_ENTRY_BLOB) {
            NsNeed need = { *ns_digests_at(entry.digest, 0), ns_entry_time(&entry) };
            g_array_append_val(needs, need);
        }
    }
    return true; /* the runner hashes the manifest again, and is the one to find it damaged */
}

static bool add_portions(Supply *supply, GArray *manifests, GArray *blobs, GArray *heavy, GError **error)
{
    g_autofree char *path = ns_spool_resume_path(supply->download.agent->settings->folder, supply->resumed);
    g_autoptr(GMappedFile) mapped = supply->portions_apart ? g_mapped_file_new(path, FALSE, error) : NULL;
    g_autoptr(GBytes) list = mapped ? g_mapped_file_get_bytes(mapped) : g_bytes_ref(supply->portions);
    NsBytes rest = ns_bytes_of(list);
    NsNeed made = { .modified = ns_entry_time(&(NsEntry){ .modified = NS_TIMELESS }) };
    for (NsPortion portion; ns_portion_take(&rest, &portion);) {
        if (portion.kind == NS_PORTION_SOURCE) {
            g_array_append_vals(manifests, &(NsNeed){ .digest = ns_bundles_at(portion.data, 0).manifest }, 1);
        } else if (!ns_portion_is_listed(&portion)) {
            made.digest = *ns_digests_at(portion.digest, 0);
            g_array_append_val(ns_portion_is_on_nodes(&portion) ? heavy : blobs, made);
        }
    }
    return mapped || !supply->portions_apart;
}

/* The node that holds one would not wait while those before it travel. */
static bool download_singly(Supply *supply, const GArray *needs, GError **error)
{
    g_autoptr(GArray) one = g_array_new(FALSE, FALSE, sizeof(NsNeed));
    for (guint i = 0; i < needs->len; i++) {
        g_array_append_val(g_array_set_size(one, 0), g_array_index(needs, NsNeed, i));
        if (!ns_download_blobs(&supply->download, one, error))
            return false;
    }
    return true;
}

static bool obtain(Supply *supply, GError **error)
{
    NsBytes bundles = ns_bytes_of(supply->bundles);
    g_autoptr(GArray) manifests = g_array_new(FALSE, FALSE, sizeof(NsNeed));
    g_autoptr(GArray) blobs = g_array_new(FALSE, FALSE, sizeof(NsNeed));
    g_autoptr(GArray) heavy = g_array_new(FALSE, FALSE, sizeof(NsNeed));
    for (size_t i = 0; i < ns_bundles_count(bundles); i++) {
        NsBundle bundle = ns_bundles_at(bundles, i);
        if (bundle.size)
            g_array_append_vals(manifests, &(NsNeed){ .digest = bundle.manifest }, 1);
    }
    if ((supply->resumed && !ns_download_checkpoint(&supply->download, supply->resumed, error)) ||
        !add_portions(supply, manifests, blobs, heavy, error) ||
        !ns_download_blobs(&supply->download, manifests, error))
        return false;
    for (guint i = 0; i < manifests->len; i++)
        if (!add_blobs(&supply->download, &g_array_index(manifests, NsNeed, i).digest, blobs, error))
            return false;
    return ns_download_blobs(&supply->download, blobs, error) && download_singly(supply, heavy, error);
}

static void remove_twin(void *path)
{
    unlink(path);
    g_free(path);
}

static void clean_up(void *data, void *unused)
{
    Supply *supply = data;
    NsAgent *agent = supply->download.agent;
    for (guint i = 0; i < supply->download.pins->len; i++)
        ns_cache_unpin(agent->cache, g_ptr_array_index(supply->download.pins, i));
    ns_cache_trim(agent->cache);
    if (supply->resumed) {
        g_autofree char *path = ns_spool_resume_path(agent->settings->folder, supply->resumed);
        unlink(path);
    }
    g_ptr_array_unref(supply->download.pins);
    g_clear_pointer(&supply->download.twins, g_ptr_array_unref);
    g_bytes_unref(supply->bundles);
    g_bytes_unref(supply->portions);
    g_clear_error(&supply->error);
    g_free(supply);
}

static void report(void *data)
{
    Supply *supply = data;
    NsAgent *agent = supply->download.agent;
    supply->shown.ended = true;
    supply->shown.error = supply->error;
    ns_uplink_share_bandwidth(agent);
    if (g_atomic_int_get(&supply->released))
        g_thread_pool_push(agent->suppliers->cleaner, supply, NULL);
    else
        supply->ended(supply->data);
}

static void fetch(void *data, void *unused)
{
    Supply *supply = data;
    double began = ns_boot_clock();
    if (!g_atomic_int_get(&supply->released))
        obtain(supply, &supply->error);
    supply->shown.seconds = ns_boot_clock() - began;
    supply->shown.bytes = supply->download.transfer.moved;
    ns_loop_post(supply->download.agent->loop, report, supply);
}

NsSuppliers *ns_suppliers_new(uint32_t slots)
{
    NsSuppliers *suppliers = g_new(NsSuppliers, 1);
    *suppliers = (NsSuppliers){ g_thread_pool_new(fetch, NULL, THREADS, FALSE, NULL),
                                g_thread_pool_new(clean_up, NULL, 1, FALSE, NULL),
                                g_thread_pool_new(fetch, NULL, (int)slots, FALSE, NULL) };
    return suppliers;
}

bool ns_supply_is_needed(const NsSupplyOrder *order)
{
    NsBytes rest = order->portions;
    for (NsPortion portion; ns_portion_take(&rest, &portion);)
        if (portion.kind == NS_PORTION_SOURCE || !ns_portion_is_listed(&portion))
            return true;
    return order->bundles.size || order->resumed;
}

NsSupply *ns_supply_start(NsAgent *agent, const NsSupplyOrder *order, NsCallback ended, void *data)
{
    Supply *supply = g_new(Supply, 1);
    *supply = (Supply){
        .download = { agent,
                      g_intern_string(order->user),
                      order->step,
                      { .cancelled = &supply->released },
                      g_ptr_array_new(),
                      order->for_one ? g_ptr_array_new_with_free_func(remove_twin) : NULL,
                      .common = !order->for_one },
        .bundles = g_bytes_new(order->bundles.data, order->bundles.size),
        .portions = g_bytes_new(order->portions.data, order->portions.size),
        .portions_apart = order->portions_apart,
        .resumed = order->resumed,
        .ended = ended,
        .data = data,
    };
    bool heavy = false;
    for (size_t i = 0; order->of_attempt && i < ns_bundles_count(order->bundles); i++)
        heavy |= ns_bundles_at(order->bundles, i).size >= NS_HEAVY;
    g_thread_pool_push(heavy ? agent->suppliers->in_turn : agent->suppliers->fetchers, supply, NULL);
    return &supply->shown;
}

void ns_supply_release(NsSupply *supply)
{
    Supply *whole = (Supply *)supply;
    g_atomic_int_set(&whole->released, TRUE);
    if (supply->ended)
        g_thread_pool_push(whole->download.agent->suppliers->cleaner, whole, NULL);
}
