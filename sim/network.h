/* The links of a scenario, whatever their shape. A place is a node's id, or NS_HEAD. */
#pragma once

#include "sim/links.h"
#include "sim/mesh.h"
#include "sim/sim.h"

typedef struct SimNetwork SimNetwork;

/* Bytes on their way. Zero it to start. */
typedef struct {
    SimTransfer on_star;
    SimFlow on_mesh;
} SimShipment;

typedef struct {
    NsNodeId from, to;
    double bytes;
    SimCall *call; /* when they have all come. The latency is the caller's to add. */
    void *data;
} SimOrder;

SimNetwork *sim_network_new(const NsSimScenario *scenario, SimClock *clock);
void sim_network_free(SimNetwork *network);

/* One way. */
double sim_network_latency(SimNetwork *network, NsNodeId from, NsNodeId to);

void sim_shipment_start(SimShipment *shipment, SimNetwork *network, SimOrder order);

/* As sim_flow_stream. */
void sim_shipment_stream(SimShipment *shipment, SimNetwork *network, SimOrder order,
                         const SimShipment *source);

/* Returns the bytes that it had left, or 0 on a plain star. Does nothing unless it is under way. */
double sim_shipment_stop(SimShipment *shipment);

static inline bool sim_shipment_is_under_way(const SimShipment *shipment)
{
    return shipment->on_star.link || shipment->on_mesh.route;
}
