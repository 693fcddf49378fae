/* Which nodes hold which heavy inputs. A node that is free never waits for one that holds them: it starts
 * to fetch, and recall.c moves the work if a holder comes free first. */
#include "planner/state.h"

#define MOST_CACHED 8192 /* keys a node */
#define NODES_LOOKED_AT 256
#define UNITS_LOOKED_AT 64

void locality_init(NsPlanner *planner)
{
    planner->holders =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_hash_table_unref);
}

static void add_holder(NsPlanner *planner, Node *node, uint64_t key)
{
    if (g_hash_table_size(node->cached) >= MOST_CACHED)
        return;
    if (!g_hash_table_contains(planner->holders, &key))
        g_hash_table_insert(planner->holders, g_memdup2(&key, sizeof key), planner_new_node_set());
    g_hash_table_add(g_hash_table_lookup(planner->holders, &key), node);
    g_hash_table_add(node->cached, g_memdup2(&key, sizeof key));
}

static void drop_holder(NsPlanner *planner, Node *node, uint64_t key)
{
    GHashTable *holders = g_hash_table_lookup(planner->holders, &key);
    if (holders && g_hash_table_remove(holders, node) && !g_hash_table_size(holders))
        g_hash_table_remove(planner->holders, &key);
}

void ns_planner_node_caches(NsPlanner *planner, NsNodeId id, uint64_t key, bool present)
{
    Node *node = planner_node(planner, id);
    if (present)
        add_holder(planner, node, key);
    else if (g_hash_table_remove(node->cached, &key))
        drop_holder(planner, node, key);
}

void locality_reset_node(NsPlanner *planner, Node *node, NsBytes cached)
{
    GHashTableIter keys;
    g_hash_table_iter_init(&keys, node->cached);
    for (void *key; g_hash_table_iter_next(&keys, &key, NULL); g_hash_table_iter_remove(&keys))
        drop_holder(planner, node, *(uint64_t *)key);
    for (size_t i = 0; i < ns_numbers_count(cached); i++)
        add_holder(planner, node, ns_numbers_at(cached, i));
}

/* The heavy bytes that a node lacks, and the largest piece of them. */
typedef struct {
    uint64_t bytes, key, largest;
} Lack;

static void count_lack(Lack *lack, const Node *node, uint64_t key, uint64_t size)
{
    if (!key || g_hash_table_contains(node->cached, &key))
        return;
    lack->bytes += size;
    if (size > lack->largest)
        *lack = (Lack){ lack->bytes, key, size };
}

static Lack lack_of_unit(const Step *step, const Node *node, uint64_t unit)
{
    Lack lack = { 0 };
    NsBytes bundles = ns_step_unit_inputs(step->spec, unit, 1);
    for (size_t i = 0; i < ns_bundles_count(bundles); i++) {
        NsBundle bundle = ns_bundles_at(bundles, i);
        count_lack(&lack, node, bundle.heavy, bundle.size);
    }
    return lack;
}

static Lack lack_of(const Step *step, const Node *node, uint64_t unit)
{
    Lack lack = lack_of_unit(step, node, unit);
    NsBytes heavy = step->spec->heavy;
    for (size_t i = 0; i + 1 < ns_numbers_count(heavy); i += 2)
        count_lack(&lack, node, ns_numbers_at(heavy, i), ns_numbers_at(heavy, i + 1));
    return lack;
}

uint64_t locality_missing(const Step *step, const Node *node, uint64_t unit)
{
    return lack_of(step, node, unit).bytes;
}

/* Whether the holder is so much slower that fetching would be made up for within one unit. */
static bool is_outrun(const Step *step, const Node *holder, const Node *node, uint64_t spared)
{
    const Pairing *slow = pairing_find(step, holder);
    const Pairing *fast = pairing_find(step, node);
    return slow && fast && slow->pace.settled && fast->pace.settled && node->bandwidth > 0 &&
           slow->pace.per_unit - fast->pace.per_unit > (double)spared / node->bandwidth;
}

Node *locality_better_node(const Step *step, Node *node, uint64_t unit)
{
    Lack lack = lack_of(step, node, unit);
    GHashTable *holders = lack.bytes ? g_hash_table_lookup(step->planner->holders, &lack.key) : NULL;
    if (!holders)
        return node;
    GHashTableIter each;
    void *key;
    g_hash_table_iter_init(&each, holders);
    for (int looked = 0; looked < NODES_LOOKED_AT && g_hash_table_iter_next(&each, &key, NULL); looked++) {
        Node *holder = key;
        uint64_t missing = locality_missing(step, holder, unit);
        if (holder->busy < holder->slots && holder->returning <= holder->slots &&
            pairing_may_run(step, holder) && missing < lack.bytes &&
            !is_outrun(step, holder, node, lack.bytes - missing))
            return holder;
    }
    return node;
}

/* Among the next few units: one whose inputs this node has; else one that no node has; else the first. */
uint64_t locality_best_unit(const Step *step, const Node *node)
{
    const NsSpan *span = ns_spans_from(&step->fresh, 0);
    uint64_t lowest = span->first;
    if (!step->spec->unit_width || step->spec->kind == NS_STEP_RANGE ||
        !g_hash_table_size(step->planner->holders))
        return lowest;
    uint64_t unclaimed = UINT64_MAX;
    uint64_t unit = lowest;
    for (int looked = 0; span && looked < UNITS_LOOKED_AT; looked++) {
        unit = MAX(unit, span->first);
        Lack lack = lack_of_unit(step, node, unit);
        if (!lack.bytes)
            return unit;
        if (!g_hash_table_contains(step->planner->holders, &lack.key))
            unclaimed = MIN(unclaimed, unit);
        span = ns_spans_from(&step->fresh, ++unit);
    }
    return unclaimed == UINT64_MAX ? lowest : unclaimed;
}
