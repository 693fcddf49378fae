#include "sim/network.h"

#include <math.h>

typedef struct {
    SimLink in, out;
} Spoke;

struct SimNetwork {
    const NsSimScenario *scenario;
    SimTrunk sending, receiving; /* as the head sees them */
    Spoke *spokes;               /* NULL unless it is a plain star, in which all passes the head */
    SimMesh *mesh;
    NsRouter *router;
    uint32_t **trees; /* for each vertex that has sent, the last arc to each other one */
    GArray *path;     /* uint32_t: the links of the latest route */
};

static void build_plain_star(SimNetwork *network, SimClock *clock)
{
    const NsSimScenario *scenario = network->scenario;
    sim_trunk_init(&network->sending, clock, scenario->head_bandwidth);
    sim_trunk_init(&network->receiving, clock, scenario->head_bandwidth);
    network->spokes = g_new(Spoke, scenario->node_count);
    for (uint32_t i = 0; i < scenario->node_count; i++) {
        sim_link_init(&network->spokes[i].in, &network->sending, scenario->nodes[i].bandwidth);
        sim_link_init(&network->spokes[i].out, &network->receiving, scenario->nodes[i].bandwidth);
    }
}

static double capacity_of(const NsSimScenario *scenario, uint32_t link)
{
    if (!scenario->network)
        return link == NS_HEAD ? scenario->head_bandwidth : scenario->nodes[link - 1].bandwidth;
    double bandwidth = ns_network_link(scenario->network, link)->bandwidth;
    return isfinite(bandwidth) ? bandwidth : 0;
}

/* The mesh has the two arcs of each link n: 2 n and 2 n + 1. In a star, n is the place at its end. */
static void build_mesh(SimNetwork *network, SimClock *clock)
{
    const NsSimScenario *scenario = network->scenario;
    uint32_t arcs = 2 * (scenario->network ? scenario->network->links->len : scenario->node_count + 1);
    g_autofree double *capacities = g_new(double, arcs);
    for (uint32_t arc = 0; arc < arcs; arc++)
        capacities[arc] = capacity_of(scenario, arc / 2);
    network->mesh = sim_mesh_new(clock, capacities, arcs);
    if (scenario->network) {
        network->router = ns_router_new(scenario->network);
        network->trees = g_new0(uint32_t *, scenario->network->vertices->len);
    }
}

SimNetwork *sim_network_new(const NsSimScenario *scenario, SimClock *clock)
{
    SimNetwork *network = g_new(SimNetwork, 1);
    *network = (SimNetwork){ scenario, .path = g_array_new(FALSE, FALSE, sizeof(uint32_t)) };
    if (scenario->network || scenario->job.graph || scenario->half_duplex)
        build_mesh(network, clock);
    else
        build_plain_star(network, clock);
    return network;
}

void sim_network_free(SimNetwork *network)
{
    sim_trunk_clear(&network->sending);
    sim_trunk_clear(&network->receiving);
    g_clear_pointer(&network->mesh, sim_mesh_free);
    for (guint i = 0; network->trees && i < network->scenario->network->vertices->len; i++)
        g_free(network->trees[i]);
    g_clear_pointer(&network->router, ns_router_free);
    g_array_unref(network->path);
    g_free(network->trees);
    g_free(network->spokes);
    g_free(network);
}

static const uint32_t *tree_from(SimNetwork *network, uint32_t sender)
{
    if (!network->trees[sender]) {
        guint count = network->scenario->network->vertices->len;
        const NsRoute *routes = ns_routes_from(network->router, sender);
        network->trees[sender] = g_new(uint32_t, count);
        for (guint i = 0; i < count; i++)
            network->trees[sender][i] = routes[i].arc;
    }
    return network->trees[sender];
}

/* The way to the head is the way from it, so that one tree serves both. */
static void trace(SimNetwork *network, NsNodeId from, NsNodeId to)
{
    const NsSimScenario *scenario = network->scenario;
    bool back = to == NS_HEAD;
    const uint32_t *tree = tree_from(network, from == NS_HEAD || back ? scenario->network->head
                                                                      : scenario->nodes[from - 1].vertex);
    for (uint32_t arc = tree[scenario->nodes[(back ? from : to) - 1].vertex]; arc != NS_NO_ARC;
         arc = tree[ns_arc_start(scenario->network, arc)])
        g_array_append_vals(network->path, &(uint32_t){ arc ^ back }, 1);
}

static SimPath find_path(SimNetwork *network, NsNodeId from, NsNodeId to)
{
    GArray *path = g_array_set_size(network->path, 0);
    if (network->router)
        trace(network, from, to);
    else
        g_array_append_vals(path, (uint32_t[]){ 2 * from, 2 * to + 1 }, 2);
    for (guint i = 0; network->scenario->half_duplex && i < path->len; i++)
        g_array_index(path, uint32_t, i) &= ~1U;
    return (SimPath){ (const uint32_t *)path->data, path->len };
}

static double latency_of(const NsSimScenario *scenario, uint32_t link)
{
    if (scenario->network)
        return ns_network_link(scenario->network, link)->latency;
    return link == NS_HEAD ? scenario->head_latency : scenario->nodes[link - 1].latency;
}

double sim_network_latency(SimNetwork *network, NsNodeId from, NsNodeId to)
{
    SimPath path = find_path(network, from, to);
    double latency = 0;
    for (uint32_t i = 0; i < path.count; i++)
        latency += latency_of(network->scenario, path.links[i] / 2);
    return latency;
}

void sim_shipment_start(SimShipment *shipment, SimNetwork *network, SimOrder order)
{
    if (network->mesh) {
        sim_flow_start(&shipment->on_mesh, network->mesh, find_path(network, order.from, order.to),
                       order.bytes, order.call, order.data);
        return;
    }
    SimLink *link =
        order.from == NS_HEAD ? &network->spokes[order.to - 1].in : &network->spokes[order.from - 1].out;
    sim_transfer_start(&shipment->on_star, link, order.bytes, order.call, order.data);
}

void sim_shipment_stream(SimShipment *shipment, SimNetwork *network, SimOrder order,
                         const SimShipment *source)
{
    if (network->mesh)
        sim_flow_stream(&shipment->on_mesh, network->mesh, find_path(network, order.from, order.to),
                        order.bytes, source ? &source->on_mesh : NULL, order.call, order.data);
    else
        sim_shipment_start(shipment, network, order);
}

double sim_shipment_stop(SimShipment *shipment)
{
    sim_transfer_stop(&shipment->on_star);
    return sim_flow_stop(&shipment->on_mesh);
}
