#include "daemon/watches.h"

#include <sys/eventfd.h>

struct NsWatches {
    GMutex lock;
    GHashTable *bells; /* job id -> GQueue of descriptors */
};

NsWatches *ns_watches_new(void)
{
    NsWatches *watches = g_new0(NsWatches, 1);
    watches->bells = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_queue_free);
    return watches;
}

void ns_watches_add(NsWatches *watches, uint64_t job, int bell)
{
    g_mutex_lock(&watches->lock);
    if (!g_hash_table_contains(watches->bells, &job))
        g_hash_table_insert(watches->bells, g_memdup2(&job, sizeof job), g_queue_new());
    g_queue_push_tail(g_hash_table_lookup(watches->bells, &job), GINT_TO_POINTER(bell));
    g_mutex_unlock(&watches->lock);
}

void ns_watches_remove(NsWatches *watches, uint64_t job, int bell)
{
    g_mutex_lock(&watches->lock);
    GQueue *bells = g_hash_table_lookup(watches->bells, &job);
    g_queue_remove(bells, GINT_TO_POINTER(bell));
    if (g_queue_is_empty(bells))
        g_hash_table_remove(watches->bells, &job);
    g_mutex_unlock(&watches->lock);
}

void ns_watches_notify(NsWatches *watches, uint64_t job)
{
    g_mutex_lock(&watches->lock);
    const GQueue *bells = g_hash_table_lookup(watches->bells, &job);
    for (const GList *each = bells ? bells->head : NULL; each; each = each->next)
        eventfd_write(GPOINTER_TO_INT(each->data), 1);
    g_mutex_unlock(&watches->lock);
}
