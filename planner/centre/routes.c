/* Dijkstra's method. igraph's has one weight a link, and cannot run on two threads. */
#include "planner/centre/routes.h"

#include <math.h>

/* Ranks are whole numbers, so that their sums do not depend on the order of the terms. */
#define RANK_SCALE 1e9

typedef struct {
    double delay, risk; /* ranks of latency and of -log(availability) */
    double bandwidth;
    uint32_t vertex;
    uint32_t hops;
} Label;

typedef struct {
    double delay, risk;
    double bandwidth;
    uint32_t to, arc;
} Exit;

struct NsRouter {
    const NsNetwork *network;
    uint32_t *first; /* each vertex's place in `exits` */
    Exit *exits;
    double *risks; /* of passing through each vertex */
    Label *labels;
    NsRoute *routes;
    Label *heap;
    size_t queued;
};

static double risk_of(double availability)
{
    return round(-log(availability) * RANK_SCALE);
}

static void list_exits(NsRouter *router)
{
    const NsNetwork *network = router->network;
    uint32_t arcs = 2 * network->links->len;
    for (uint32_t arc = 0; arc < arcs; arc++)
        if (ns_arc_link(network, arc)->availability > 0)
            router->first[ns_arc_start(network, arc)]++;
    for (uint32_t v = 0; v < network->vertices->len; v++)
        router->first[v + 1] += router->first[v];
    for (uint32_t arc = arcs; arc-- > 0;) {
        const NsNetworkLink *link = ns_arc_link(network, arc);
        if (link->availability > 0)
            router->exits[--router->first[ns_arc_start(network, arc)]] =
                (Exit){ round(link->latency * RANK_SCALE), risk_of(link->availability), link->bandwidth,
                        ns_arc_start(network, arc ^ 1), arc };
    }
}

NsRouter *ns_router_new(const NsNetwork *network)
{
    size_t count = network->vertices->len, arcs = 2 * (size_t)network->links->len;
    NsRouter *router = g_new0(NsRouter, 1);
    router->network = network;
    router->first = g_new0(uint32_t, count + 1);
    router->exits = g_new(Exit, arcs + 1);
    router->risks = g_new(double, count);
    router->labels = g_new(Label, count);
    router->routes = g_new(NsRoute, count);
    router->heap = g_new(Label, arcs + 1);
    for (uint32_t v = 0; v < count; v++)
        router->risks[v] = risk_of(ns_network_vertex(network, v)->availability);
    list_exits(router);
    return router;
}

void ns_router_free(NsRouter *router)
{
    if (!router)
        return;
    g_free(router->first);
    g_free(router->exits);
    g_free(router->risks);
    g_free(router->labels);
    g_free(router->routes);
    g_free(router->heap);
    g_free(router);
}

int64_t ns_router_effort(const NsRouter *router)
{
    return 40 * (int64_t)router->network->vertices->len + 8 * (int64_t)router->network->links->len;
}

static inline bool precedes(const Label *left, const Label *right)
{
    if (left->delay != right->delay)
        return left->delay < right->delay;
    if (left->risk != right->risk)
        return left->risk < right->risk;
    if (left->bandwidth != right->bandwidth)
        return left->bandwidth > right->bandwidth;
    return left->hops < right->hops;
}

static void rise(Label *heap, size_t place, Label label)
{
    for (; place > 0 && precedes(&label, &heap[(place - 1) / 2]); place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = label;
}

static Label take_first(NsRouter *router)
{
    Label *heap = router->heap, first = heap[0];
    size_t count = --router->queued, place = 0;
    for (size_t child = 1; child < count; place = child, child = 2 * child + 1) {
        child += precedes(&heap[child + 1], &heap[child]);
        heap[place] = heap[child];
    }
    rise(heap, place, heap[count]);
    return first;
}

static void leave(NsRouter *router, Label here)
{
    const NsNetwork *network = router->network;
    NsRoute route = router->routes[here.vertex];
    if (here.hops > 0) {
        here.risk += router->risks[here.vertex];
        route.availability *= ns_network_vertex(network, here.vertex)->availability;
    }
    for (uint32_t i = router->first[here.vertex]; i < router->first[here.vertex + 1]; i++) {
        const Exit *exit = &router->exits[i];
        Label there = { here.delay + exit->delay, here.risk + exit->risk,
                        MIN(here.bandwidth, exit->bandwidth), exit->to, here.hops + 1 };
        if (!precedes(&there, &router->labels[exit->to]))
            continue;
        const NsNetworkLink *link = ns_arc_link(network, exit->arc);
        router->labels[exit->to] = there;
        router->routes[exit->to] = (NsRoute){ route.latency + link->latency, there.bandwidth,
                                              route.availability * link->availability, exit->arc };
        if (router->first[exit->to + 1] - router->first[exit->to] > 1) /* a leaf leads nowhere */
            rise(router->heap, router->queued++, there);
    }
}

const NsRoute *ns_routes_from(NsRouter *router, uint32_t sender)
{
    for (uint32_t v = 0; v < router->network->vertices->len; v++) {
        router->labels[v] = (Label){ .delay = INFINITY };
        router->routes[v] = (NsRoute){ INFINITY, INFINITY, 1, NS_NO_ARC };
    }
    router->labels[sender] = (Label){ .bandwidth = INFINITY, .vertex = sender };
    router->routes[sender].latency = 0;
    leave(router, router->labels[sender]);
    while (router->queued > 0) {
        Label next = take_first(router);
        if (!precedes(&router->labels[next.vertex], &next))
            leave(router, next);
    }
    return router->routes;
}
