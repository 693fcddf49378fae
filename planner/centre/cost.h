/* What the searches of planner/centre/ share. */
#pragma once

#include "planner/centre/placement.h"

/* With no server and no source. */
NsPlacement *ns_placement_new(const NsNetwork *network);

/* Replaces the figure for this many servers if it is less, or else adds it in its place. */
void ns_gains_note(GArray *gains, NsGain gain);

/* For each vertex, the bytes that it alone needs. Free with g_free. */
double *ns_own_bytes(const NsNetwork *network, NsDemand demand);

static inline double ns_route_cost(const NsRoute *route, double bytes, const NsVertex *server)
{
    return (route->latency + bytes / route->bandwidth) / (route->availability * server->availability);
}

static inline bool ns_vertex_may_serve(const NsVertex *vertex)
{
    return vertex->works && vertex->may_serve;
}

static inline uint32_t ns_draw_below(GRand *random, uint32_t end)
{
    return (uint32_t)(((uint64_t)g_rand_int(random) * end) >> 32);
}

static inline uint32_t ns_index_at(const GArray *indices, size_t place)
{
    return g_array_index(indices, uint32_t, place);
}

void ns_indices_sort(GArray *indices);

/* Does nothing if it is not there. The others keep their order. */
void ns_indices_remove(GArray *indices, uint32_t index);
