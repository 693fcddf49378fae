#include "planner/centre/search.h"

#include "common/sort.h"

#include <math.h>

#define STRONG_RELIEF 64   /* those who gain this much choose first */
#define HINT_DECAY 0.7     /* for each hop between a busy vertex and a node that could serve in its stead */
#define PRESENT_BONUS 0.03 /* a server of the present placement wins against one that is this much better */

typedef struct {
    double rank; /* the least comes first */
    uint32_t node;
} Candidate;

NsSearch *ns_search_new(NsFlows *flows, uint32_t seed, const NsPlacement *present)
{
    NsSearch *search = g_new(NsSearch, 1);
    *search = (NsSearch){
        .flows = flows,
        .random = g_rand_new_with_seed(seed),
        .gains = g_array_new(FALSE, FALSE, sizeof(NsGain)),
        .candidates = g_array_new(FALSE, FALSE, sizeof(Candidate)),
        .waiting = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .path = g_new(uint32_t, flows->count),
        .hints = g_new(double, flows->count),
        .served = g_new0(bool, flows->count),
    };
    for (guint i = 0; present && i < present->servers->len; i++)
        search->served[ns_index_at(present->servers, i)] = true;
    return search;
}

void ns_search_free(NsSearch *search)
{
    g_rand_free(search->random);
    g_array_unref(search->gains);
    g_array_unref(search->candidates);
    g_array_unref(search->waiting);
    g_free(search->path);
    g_free(search->hints);
    g_free(search->served);
    g_free(search);
}

void ns_search_open(NsSearch *search, uint32_t server)
{
    NsFlows *flows = search->flows;
    ns_flows_switch_role(flows, server);
    g_array_set_size(search->waiting, 0);
    for (guint i = 0; i < flows->nodes->len; i++) {
        uint32_t node = ns_index_at(flows->nodes, i);
        double relief = node == server ? 0 : ns_flows_relief(flows, node, server);
        if (relief > STRONG_RELIEF)
            ns_flows_move(flows, node, server);
        else if (relief > 0)
            g_array_append_val(search->waiting, node);
    }
    for (guint i = 0; i < search->waiting->len; i++)
        if (ns_flows_relief(flows, ns_index_at(search->waiting, i), server) > 0)
            ns_flows_move(flows, ns_index_at(search->waiting, i), server);
    ns_flows_settle(flows, server, NS_NO_VERTEX);
}

void ns_flows_close(NsFlows *flows, uint32_t server)
{
    for (guint i = 0; i < flows->nodes->len && flows->members[server] > 0; i++, flows->steps++)
        if (flows->source[ns_index_at(flows->nodes, i)] == server)
            ns_flows_settle(flows, ns_index_at(flows->nodes, i), server);
    ns_flows_switch_role(flows, server);
}

/* Credits each vertex on the node's route with the strain that a server there would spare the arcs before it.
 */
static void leave_hints(NsSearch *search, uint32_t node)
{
    NsFlows *flows = search->flows;
    const uint32_t *tree = ns_flows_tree(flows, flows->source[node]);
    uint32_t *path = search->path, length = 0;
    for (uint32_t v = node; v != flows->source[node]; v = flows->arcs[tree[v]].start)
        path[length++] = v;
    double spared = 0, weight = 1 / ns_strain(flows->feeds[node].availability);
    for (flows->steps += 3 * length; length-- > 0;) {
        const NsArcLoad *arc = &flows->arcs[tree[path[length]]];
        if (arc->flows > 1)
            spared += ns_strain(arc->seconds / flows->scale) / arc->flows;
        search->hints[path[length]] += spared * weight;
    }
}

static double promise_of(NsSearch *search, uint32_t node)
{
    NsFlows *flows = search->flows;
    const uint32_t *tree = ns_flows_tree(flows, flows->source[node]);
    double best = 0, weight = ns_strain(ns_network_vertex(flows->network, node)->availability);
    for (uint32_t v = node; v != flows->source[node]; v = flows->arcs[tree[v]].start, flows->steps++) {
        best = MAX(best, search->hints[v] * weight);
        weight *= HINT_DECAY;
    }
    /* It must be able to send to a group, which a node at the end of a thin link cannot. */
    return best * (search->served[node] ? 4 : 1) / (1 + 8 * flows->arcs[tree[node]].flow / flows->scale);
}

/* Lists the nodes that could serve, the promising ones first, with some chance in the order. */
static void rank_candidates(NsSearch *search)
{
    NsFlows *flows = search->flows;
    memset(search->hints, 0, flows->count * sizeof *search->hints);
    for (guint i = 0; i < flows->nodes->len; i++)
        leave_hints(search, ns_index_at(flows->nodes, i));
    g_array_set_size(search->candidates, 0);
    for (guint i = 0; i < flows->nodes->len; i++) {
        Candidate candidate = { .node = ns_index_at(flows->nodes, i) };
        if (!ns_flows_is_candidate(flows, candidate.node))
            continue;
        candidate.rank =
            -promise_of(search, candidate.node) * pow(g_rand_double(search->random), 0.05 + search->idle);
        g_array_append_val(search->candidates, candidate);
    }
    ns_sort_by_number(search->candidates);
    flows->steps += 30 * flows->nodes->len;
}

static NsScore try_server(NsSearch *search, uint32_t node)
{
    ns_search_open(search, node);
    NsScore score = ns_flows_score(search->flows);
    if (search->served[node]) {
        score.strain *= 1 - PRESENT_BONUS;
        score.typical *= 1 - PRESENT_BONUS;
    }
    return score;
}

bool ns_search_add(NsSearch *search, int64_t limit, NsScoreOrder *precedes)
{
    NsFlows *flows = search->flows;
    NsScore start = ns_flows_score(flows), least = start;
    rank_candidates(search);
    guint before = flows->moves->len;
    uint32_t best = NS_NO_VERTEX;
    for (guint i = 0; i < search->candidates->len; i += flows->steps < limit ? 1 : i + 1) {
        uint32_t node = g_array_index(search->candidates, Candidate, i).node;
        NsScore score = try_server(search, node);
        if (i == 0 || precedes(score, least)) {
            least = score;
            best = node;
        }
        bool done = flows->steps >= limit && (precedes(least, start) || !ns_search_has_steps(search));
        if (done && best == node)
            return true;
        ns_flows_undo(flows, before);
        ns_flows_score(flows);
        if (done)
            break;
    }
    if (best != NS_NO_VERTEX)
        ns_search_open(search, best);
    return best != NS_NO_VERTEX;
}
