/* A site as a network for the search of planner/centre/, and the plan that was found for it. Sites are
 * planned apart: no path between two has been measured, and one's change must not move another's servers. */
#pragma once

#include "planner/centre/placement.h"
#include "planner/nearness/atlas.h"

/* Bytes. Plans are made for this input, so that they do not change with each job. */
#define NS_NOMINAL_INPUT (1U << 30)
#define NS_NOMINAL_DEMAND ((NsDemand){ NS_NOMINAL_INPUT, 0, NS_RELAY_DELAY })

/* A member of the site. */
typedef struct {
    NsNodeId node;
    const char *name;
    NsNodeId source; /* that it has now; 0 for the head */
    bool placed;     /* if not, it has no source yet */
    bool may_serve;
    bool favoured;   /* as a server, whatever its hazard */
    double hazard;   /* failures a second */
    uint32_t vertex; /* in the topology: its own, or that of its label */
} NsResident;

typedef struct {
    uint32_t site;
    uint64_t changes; /* the site's, when it was drawn */
    NsNetwork *network;
    GArray *nodes;     /* NsNodeId for each vertex, or 0 */
    GArray *present;   /* as in a query */
    NsPlacement *plan; /* NULL before the search */
} NsRegion;

/* The topology is for NS_SITE_MAPPED, and must have a head. `residents` are NsResident. */
NsRegion *ns_region_draw(const NsSite *site, const NsNetwork *topology, const GArray *residents);
void ns_region_free(NsRegion *region);

/* Sets the plan. It takes up to seconds, and any thread may do it. */
void ns_region_search(NsRegion *region);

/* The node at a vertex, and the node that it fetches from in the plan. 0 for none, and for the head. */
NsNodeId ns_region_node(const NsRegion *region, uint32_t vertex);
NsNodeId ns_region_source(const NsRegion *region, uint32_t vertex);

/* Takes the node out of the plan, and gives its group another server if it had one. */
void ns_region_drop(NsRegion *region, uint32_t vertex);
