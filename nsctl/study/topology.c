/* A network in place of the star, and the servers in it. The head runs nothing, as in the star. */
#include "common/quantity.h"
#include "nsctl/study/state.h"

#include <math.h>

static bool is_node(const NsNetwork *network, const NsRoute *routes, uint32_t vertex)
{
    return ns_network_vertex(network, vertex)->works && routes[vertex].arc != NS_NO_ARC;
}

/* For the bound and the planner: that of all its links together. */
static double bandwidth_of_head(const NsNetwork *network)
{
    double sum = 0;
    for (uint32_t arc = 0; arc < 2 * network->links->len; arc++)
        sum += ns_arc_start(network, arc) == network->head ? ns_arc_link(network, arc)->bandwidth : 0;
    return isfinite(sum) ? sum : 0;
}

/* A network's speeds are only ratios, but a workflow's work is flop. */
static void scale_speeds(NsStudy *study)
{
    double mean = 0;
    for (uint32_t i = 0; i < study->scenario.node_count; i++)
        mean += study->nodes[i].speed / study->scenario.node_count;
    for (uint32_t i = 0; i < study->scenario.node_count; i++)
        study->nodes[i].speed *= NS_DAG_SPEED / mean;
}

static bool take_nodes(NsStudy *study, GError **error)
{
    const NsNetwork *network = study->topology->network;
    g_autoptr(NsRouter) router = ns_router_new(network);
    const NsRoute *routes = ns_routes_from(router, network->head);
    size_t count = 0;
    size_t apart = 0;
    for (uint32_t v = 0; v < network->vertices->len; v++) {
        count += is_node(network, routes, v);
        apart += ns_network_vertex(network, v)->works && isinf(routes[v].latency);
    }
    if (!count)
        return ns_fail(error, NS_ERROR_USAGE, "%s: the head reaches no node", study_given.topology);
    if (apart)
        ns_say("%s: the head cannot reach %zu of the nodes, so they are left out", study_given.topology,
               apart);
    if (!study_make_nodes(study, study_given.topology, count, error))
        return false;
    NsSimNode *node = study->nodes;
    for (uint32_t v = 0; v < network->vertices->len; v++)
        if (is_node(network, routes, v))
            *node++ =
                (NsSimNode){ ns_network_vertex(network, v)->name, 1, ns_network_vertex(network, v)->speed,
                             isfinite(routes[v].bandwidth) ? routes[v].bandwidth : 0, .vertex = v };
    if (study_given.workflow)
        scale_speeds(study);
    study->scenario.network = network;
    study->scenario.head_bandwidth = bandwidth_of_head(network);
    return true;
}

bool study_read_topology(NsStudy *study, GError **error)
{
    uint64_t common = 0;
    study->topology = ns_topology_read(study_given.topology, error);
    if (!study->topology ||
        (study_given.common && !ns_parse_size("--common", study_given.common, &common, error)) ||
        !ns_topology_choose_head(study->topology, study_given.head, (NsDemand){ (double)common }, error))
        return false;
    for (guint i = 0; i < study->topology->assumed->len; i++)
        ns_say("%s", (const char *)g_ptr_array_index(study->topology->assumed, i));
    return take_nodes(study, error);
}

typedef struct {
    uint32_t vertex;
    double rank, tie; /* the highest come first */
} Candidate;

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    return a->rank != b->rank ? (a->rank < b->rank) - (a->rank > b->rank)
                              : (a->tie < b->tie) - (a->tie > b->tie);
}

/* At random or, if `connected`, those with the most links, and among those the most bandwidth. */
static void place_by_rank(NsStudy *study, bool connected, uint64_t seed)
{
    const NsNetwork *network = study->topology->network;
    g_autofree Candidate *all = g_new0(Candidate, network->vertices->len);
    g_autoptr(GArray) ranked = g_array_new(FALSE, FALSE, sizeof(Candidate));
    NsChance chance = ns_chance_new(seed, NS_CHANCE_SERVERS, 0);
    for (uint32_t arc = 0; arc < 2 * network->links->len; arc++) {
        all[ns_arc_start(network, arc)].rank++;
        all[ns_arc_start(network, arc)].tie += ns_arc_link(network, arc)->bandwidth;
    }
    for (uint32_t i = 0; i < study->scenario.node_count; i++) {
        uint32_t v = study->nodes[i].vertex;
        Candidate candidate = { v, connected ? all[v].rank : ns_chance_uniform(&chance), all[v].tie };
        if (ns_network_vertex(network, v)->may_serve)
            g_array_append_val(ranked, candidate);
    }
    g_array_sort(ranked, compare_candidates);
    uint32_t count = (uint32_t)MIN(study->servers, ranked->len);
    g_autofree uint32_t *servers = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        servers[i] = g_array_index(ranked, Candidate, i).vertex;
    g_clear_pointer(&study->placement, ns_placement_free);
    study->placement = ns_place_at(network, (NsDemand){ (double)study->scenario.job.common }, servers, count);
}

bool study_place(NsStudy *study, GError **error)
{
    static const char *const names[] = { "centre", "none", "random", "connected", NULL };
    const char *how = study_given.placement ? study_given.placement : "centre";
    if (!g_strv_contains(names, how))
        return ns_fail(error, NS_ERROR_USAGE,
                       "--placement: '%s' is not one of centre, none, random and connected", how);
    if (study_given.servers && !ns_parse_count("--servers", study_given.servers, 1,
                                               study->scenario.node_count, &study->servers, error))
        return false;
    if (!study->scenario.job.common || g_str_equal(how, "none"))
        return study_refuse_if(study_given.servers, "--servers: there is nothing for them to carry", error);
    if (!study_given.servers || g_str_equal(how, "centre")) {
        NsPlaceQuery query = { { (double)study->scenario.job.common }, (uint32_t)study->servers };
        study->placement = ns_place(study->topology->network, &query);
        study->servers = study->placement->servers->len;
    }
    if (g_str_equal(how, "connected"))
        place_by_rank(study, true, 0);
    return true;
}

void study_draw_servers(NsStudy *study, uint64_t seed)
{
    if (!g_strcmp0(study_given.placement, "random"))
        place_by_rank(study, false, seed);
    study->scenario.placement = study->placement;
}
