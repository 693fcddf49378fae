#include "planner/centre/cost.h"

#include <math.h>

NsPlacement *ns_placement_new(const NsNetwork *network)
{
    uint32_t count = network->vertices->len;
    NsPlacement *placement = g_new0(NsPlacement, 1);
    placement->servers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    placement->gains = g_array_new(FALSE, FALSE, sizeof(NsGain));
    placement->seconds = g_new0(double, count);
    placement->source = g_new(uint32_t, count);
    for (uint32_t v = 0; v < count; v++)
        placement->source[v] = NS_NO_VERTEX;
    return placement;
}

void ns_placement_free(NsPlacement *placement)
{
    if (!placement)
        return;
    g_array_unref(placement->servers);
    g_array_unref(placement->gains);
    g_free(placement->source);
    g_free(placement->seconds);
    g_free(placement);
}

void ns_gains_note(GArray *gains, NsGain gain)
{
    guint place = gains->len;
    while (place > 0 && g_array_index(gains, NsGain, place - 1).servers >= gain.servers)
        place--;

    if (place == gains->len || g_array_index(gains, NsGain, place).servers != gain.servers)
        g_array_insert_val(gains, place, gain);
    else if (gain.seconds <= g_array_index(gains, NsGain, place).seconds)
        g_array_index(gains, NsGain, place) = gain;
}

double *ns_own_bytes(const NsNetwork *network, NsDemand demand)
{
    double speed = 0, nodes = 0;
    for (uint32_t v = 0; v < network->vertices->len; v++)
        if (ns_network_vertex(network, v)->works) {
            speed += ns_network_vertex(network, v)->speed;
            nodes++;
        }
    double *bytes = g_new0(double, network->vertices->len);
    for (uint32_t v = 0; v < network->vertices->len; v++)
        if (ns_network_vertex(network, v)->works)
            bytes[v] = demand.own * ns_network_vertex(network, v)->speed * nodes / speed;
    return bytes;
}

static int compare_indices(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

void ns_indices_sort(GArray *indices)
{
    g_array_sort(indices, compare_indices);
}

void ns_indices_remove(GArray *indices, uint32_t index)
{
    for (guint i = indices->len; i-- > 0;)
        if (ns_index_at(indices, i) == index) {
            g_array_remove_index(indices, i);
            return;
        }
}

static uint32_t choose_heir(const NsPlacement *plan, const NsNetwork *network, NsDemand demand, uint32_t lost)
{
    g_autoptr(NsRouter) router = ns_router_new(network);
    const NsRoute *routes = ns_routes_from(router, lost);
    uint32_t heir = NS_NO_VERTEX;
    double least = INFINITY;
    for (uint32_t v = 0; v < network->vertices->len; v++) {
        if (plan->source[v] != lost || !ns_vertex_may_serve(ns_network_vertex(network, v)))
            continue;
        double cost = ns_route_cost(&routes[v], demand.common, ns_network_vertex(network, v));
        if (cost < least) {
            least = cost;
            heir = v;
        }
    }
    return heir;
}

uint32_t ns_placement_mend(NsPlacement *plan, const NsNetwork *network, NsDemand demand, uint32_t lost)
{
    uint32_t above = plan->source[lost];
    if (above == NS_NO_VERTEX)
        return NS_NO_VERTEX;
    plan->source[lost] = NS_NO_VERTEX;
    if (!g_array_binary_search(plan->servers, &lost, compare_indices, NULL))
        return NS_NO_VERTEX;

    uint32_t heir = choose_heir(plan, network, demand, lost);
    for (uint32_t v = 0; v < network->vertices->len; v++)
        if (plan->source[v] == lost)
            plan->source[v] = heir == NS_NO_VERTEX || v == heir ? above : heir;
    ns_indices_remove(plan->servers, lost);
    if (heir != NS_NO_VERTEX && !g_array_binary_search(plan->servers, &heir, compare_indices, NULL)) {
        g_array_append_val(plan->servers, heir);
        ns_indices_sort(plan->servers);
    }
    return heir;
}
