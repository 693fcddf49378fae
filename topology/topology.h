/* A network on paper: GraphML, GML or CSV. docs/placement.md describes the files. Any thread may read one. */
#pragma once

#include "common/error.h"
#include "planner/centre/placement.h"

#define NS_MAX_VERTICES 20000
#define NS_MAX_LINKS 500000
#define NS_MAX_TOPOLOGY (64U << 20) /* bytes */

typedef struct {
    double latitude, longitude; /* degrees; NaN if unknown */
} NsPosition;

typedef struct {
    NsNetwork *network; /* with at least one node; names are printable and unique; it may lack a head */
    GArray *positions;  /* NsPosition, for each vertex */
    GPtrArray *assumed; /* sentences: what the file left open, and what was taken instead */
    bool has_bandwidth; /* the file gives some link's */
    uint32_t parts;     /* groups of nodes that no route joins */
    uint32_t *part;     /* for each vertex; 0 is the part with the most nodes */
} NsTopology;

/* The content decides the format, and "-" is stdin. For GraphML and GML it runs nsctl-graph, which must lie
 * beside this program, and waits for it. */
NsTopology *ns_topology_read(const char *path, GError **error);

void ns_topology_free(NsTopology *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsTopology, ns_topology_free)

/* Sets the network's head to the vertex of this name. With NULL it keeps the file's, or else takes the flow
 * centre of the largest part, and adds that to `assumed`. */
bool ns_topology_choose_head(NsTopology *topology, const char *name, NsDemand demand, GError **error);
