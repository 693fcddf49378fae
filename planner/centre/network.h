/* A network: vertices and two-way links. docs/placement.md describes the model.
 *
 * Nothing in planner/centre/ keeps state of its own, so any threads may share a network that none changes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NS_NO_VERTEX UINT32_MAX

typedef struct {
    char *name;
    double speed;        /* above 0, in any unit: only ratios count */
    double availability; /* above 0, at most 1 */
    bool works;          /* a node, which needs the data; a switch does not */
    bool may_serve;      /* only a node may */
} NsVertex;

typedef struct {
    uint32_t from, to;
    double latency;      /* seconds, one way */
    double bandwidth;    /* bytes a second in each direction, above 0; INFINITY for no limit */
    double availability; /* at most 1; no route takes a link of 0 */
} NsNetworkLink;

typedef struct {
    GArray *vertices; /* NsVertex */
    GArray *links;    /* NsNetworkLink */
    uint32_t head;    /* where the data starts, or NS_NO_VERTEX */
} NsNetwork;

NsNetwork *ns_network_new(void);
void ns_network_free(NsNetwork *network);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsNetwork, ns_network_free)

/* One that shares nothing with it, to extend or to give to another thread. */
NsNetwork *ns_network_copy(const NsNetwork *network);

/* Both copy the name and return the index of a vertex of speed and availability 1. The node may serve. */
uint32_t ns_network_add_node(NsNetwork *network, const char *name);
uint32_t ns_network_add_switch(NsNetwork *network, const char *name);

void ns_network_add_link(NsNetwork *network, NsNetworkLink link);

/* NS_NO_VERTEX if none has this name. It scans them all. */
uint32_t ns_network_find(const NsNetwork *network, const char *name);

static inline NsVertex *ns_network_vertex(const NsNetwork *network, uint32_t index)
{
    return &g_array_index(network->vertices, NsVertex, index);
}

static inline NsNetworkLink *ns_network_link(const NsNetwork *network, uint32_t index)
{
    return &g_array_index(network->links, NsNetworkLink, index);
}

/* An arc is one direction of a link: twice the link's index, plus 1 if it runs from `to` to `from`. */
#define NS_NO_ARC UINT32_MAX

static inline NsNetworkLink *ns_arc_link(const NsNetwork *network, uint32_t arc)
{
    return ns_network_link(network, arc / 2);
}

static inline uint32_t ns_arc_start(const NsNetwork *network, uint32_t arc)
{
    return arc % 2 ? ns_arc_link(network, arc)->to : ns_arc_link(network, arc)->from;
}
