/* The steps that the search for a plan is made of. Each can be taken back with ns_flows_undo. */
#pragma once

#include "planner/centre/flows.h"

typedef struct {
    NsFlows *flows;
    GRand *random;
    GArray *gains;
    GArray *candidates;
    GArray *waiting; /* uint32_t: nodes with a weak wish to move */
    uint32_t *path;  /* scratch */
    double *hints;   /* for each vertex, the strain that a server there might spare */
    bool *served;    /* in the present placement */
    uint32_t idle;   /* servers that were added since one helped; the more, the more chance decides */
    int64_t limit;   /* of flows->steps, for this stage */
} NsSearch;

/* Whether the left is to be preferred. */
typedef bool NsScoreOrder(NsScore left, NsScore right);

/* The flows must outlive it. `present` may be NULL. */
NsSearch *ns_search_new(NsFlows *flows, uint32_t seed, const NsPlacement *present);
void ns_search_free(NsSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsSearch, ns_search_free)

static inline bool ns_search_has_steps(const NsSearch *search)
{
    return search->flows->steps < search->limit;
}

static inline bool ns_flows_is_candidate(const NsFlows *flows, uint32_t node)
{
    return !flows->serves[node] && ns_vertex_may_serve(ns_network_vertex(flows->network, node));
}

/* Appoints a server, and gives it the nodes that gain by it. */
void ns_search_open(NsSearch *search, uint32_t server);

/* Finds other sources for its group, and dismisses it. */
void ns_flows_close(NsFlows *flows, uint32_t server);

/* Tries candidates until `limit`, and appoints the best. If none has helped by then, it looks further down
 * the list in growing strides, as neighbours in it tend to be alike. False if there is no candidate. */
bool ns_search_add(NsSearch *search, int64_t limit, NsScoreOrder *precedes);
