/* Which nodes hold the heavy files of live jobs, and having one sent to the head. */
#include "daemon/flow/state.h"
#include "daemon/session.h"

#define MOST_KEYS (1U << 20) /* of a node */
#define SAVE_PATIENCE 5.0    /* seconds for a node to begin, before it is asked again */

static GHashTable *stock_of(const NsHead *head, NsNodeId node)
{
    return g_hash_table_lookup(head->jobs->stocks, GUINT_TO_POINTER(node));
}

bool stock_holds(const NsHead *head, NsNodeId node, uint64_t key)
{
    return stock_of(head, node) && g_hash_table_contains(stock_of(head, node), &key);
}

void ns_flows_node_caches(NsHead *head, NsNodeId node, uint64_t key, bool present)
{
    GHashTable *stock = stock_of(head, node);
    if (!stock || present == stock_holds(head, node, key) ||
        (present && g_hash_table_size(stock) >= MOST_KEYS))
        return;
    if (present)
        g_hash_table_add(stock, g_memdup2(&key, sizeof key));
    else
        g_hash_table_remove(stock, &key);
    const GQueue *watchers = g_hash_table_lookup(head->jobs->watchers, &key);
    for (const GList *each = watchers ? watchers->head : NULL; each; each = each->next) {
        const Watcher *watcher = each->data;
        uint32_t maker = ns_workflow_file(watcher->flow->workflow, watcher->file)->maker;
        if (!present && maker != NS_NO_STEP)
            flow_place(watcher->flow, maker)->evicted = true;
        ns_graph_file_at(watcher->flow->graph, IN_GRAPH(watcher->file), node, present);
    }
}

void ns_flows_node_has(NsHead *head, NsNodeId node, NsBytes keys)
{
    g_hash_table_replace(head->jobs->stocks, GUINT_TO_POINTER(node),
                         g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL));
    for (size_t i = 0; i < ns_numbers_count(keys); i++)
        ns_flows_node_caches(head, node, ns_numbers_at(keys, i), true);
}

static void watch(NsFlow *flow, uint32_t file, uint64_t key)
{
    GHashTable *all = flow->live->head->jobs->watchers;
    Watcher *watcher = flow_content(flow, file)->watcher = g_new(Watcher, 1);
    *watcher = (Watcher){ flow, file, key, .link.data = watcher };
    if (!g_hash_table_contains(all, &key))
        g_hash_table_insert(all, g_memdup2(&key, sizeof key), g_queue_new());
    g_queue_push_tail_link(g_hash_table_lookup(all, &key), &watcher->link);
}

void stock_unwatch(NsFlow *flow, uint32_t file)
{
    g_autofree Watcher *watcher = g_steal_pointer(&flow_content(flow, file)->watcher);
    if (!watcher)
        return;
    GHashTable *all = flow->live->head->jobs->watchers;
    GQueue *watchers = g_hash_table_lookup(all, &watcher->key);
    g_queue_unlink(watchers, &watcher->link);
    if (!watchers->length)
        g_hash_table_remove(all, &watcher->key);
}

static uint64_t heavy_key(const NsFlow *flow, uint32_t file)
{
    NsBytes bundle = ns_workflow_file(flow->workflow, file)->bundle;
    const Content *content = flow_content(flow, file);
    if (bundle.size)
        return ns_bundles_at(bundle, 0).heavy;
    bool heavy = content->count == 1 &&
                 (content->portions->size >= NS_HEAVY || ns_portion_is_on_nodes(content->portions));
    return heavy ? ns_digest_key(ns_digests_at(content->portions->digest, 0)) : 0;
}

static bool is_at_head(const NsFlow *flow, const Content *content)
{
    if (!content->count || !ns_portion_is_on_nodes(content->portions))
        return true;
    const Blob *blob = contents_blob(flow, ns_digests_at(content->portions->digest, 0));
    return blob->pack || blob->saved;
}

void stock_report(NsFlow *flow, uint32_t file, bool present)
{
    const Content *content = flow_content(flow, file);
    uint64_t key = heavy_key(flow, file);
    uint64_t size = 0;
    for (uint32_t i = 0; i < content->count; i++)
        size += content->portions[i].size;
    if (present && ns_workflow_file(flow->workflow, file)->maker != NS_NO_STEP)
        ns_graph_file_size(flow->graph, IN_GRAPH(file), size);
    if (is_at_head(flow, content))
        ns_graph_file_at(flow->graph, IN_GRAPH(file), NS_HEAD, present);
    stock_unwatch(flow, file);
    if (!key)
        return;
    if (present)
        watch(flow, file, key);
    GHashTableIter stocks;
    g_hash_table_iter_init(&stocks, flow->live->head->jobs->stocks);
    for (void *node, *stock; g_hash_table_iter_next(&stocks, &node, &stock);)
        if (g_hash_table_contains(stock, &key))
            ns_graph_file_at(flow->graph, IN_GRAPH(file), GPOINTER_TO_UINT(node), present);
}

void stock_save(NsFlow *flow, Blob *blob, NsNodeId node)
{
    NsHead *head = flow->live->head;
    NsSession *session = ns_members_get(head, node)->session;
    if (blob->pack || blob->saved) {
        stock_saved(flow, blob);
    } else if (session && !blob->receiving &&
               (blob->saver != node || ns_head_now(head) > blob->asked + SAVE_PATIENCE)) {
        blob->saver = node;
        blob->asked = ns_head_now(head);
        NsSave request = { flow->job->id, flow->job->user, ns_digest_bytes(&blob->digest) };
        ns_session_send(session, &(NsMessage){ NS_MSG_SAVE, .save = request });
    }
}

void stock_saved(NsFlow *flow, Blob *blob)
{
    for (guint i = 0; flow->open && blob->files && i < blob->files->len; i++) {
        uint32_t file = g_array_index(blob->files, uint32_t, i);
        if (is_at_head(flow, flow_content(flow, file)))
            ns_graph_file_at(flow->graph, IN_GRAPH(file), NS_HEAD, true);
    }
}
