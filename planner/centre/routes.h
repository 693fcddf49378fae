/* The route that data takes from a sender: the one of least latency, to the nanosecond. Among equals it is
 * the most available, and then the widest. So a route's figures are the same in both directions. */
#pragma once

#include "planner/centre/network.h"

typedef struct {
    double latency;      /* the sum; INFINITY if there is no route */
    double bandwidth;    /* the narrowest link's */
    double availability; /* the product over its links and the vertices between them, without its two ends */
    uint32_t arc;        /* its last; NS_NO_ARC at the sender and where there is no route */
} NsRoute;

/* For one thread at a time. The network must outlive it, and keep its links. */
typedef struct NsRouter NsRouter;

NsRouter *ns_router_new(const NsNetwork *network);
void ns_router_free(NsRouter *router);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsRouter, ns_router_free)

/* The route to each vertex, valid until the next call. The routes form a tree: to walk one backwards, go from
 * v to ns_arc_start(network, routes[v].arc). */
const NsRoute *ns_routes_from(NsRouter *router, uint32_t sender);

/* What one such call costs, in the steps by which the searches bound their effort. */
int64_t ns_router_effort(const NsRouter *router);
