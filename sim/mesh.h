/* Flows over any routes, which share each link max-min fairly.
 *
 * Rates are worked out once for all changes at one moment, and only among the flows that those can affect.
 * Flows on one route advance together, so a change costs about as much as there are busy routes that are tied
 * to it by shared links. links.h serves the star whose transfers all pass the head: there that would be every
 * node, where it needs only a few heap operations. */
#pragma once

#include "sim/clock.h"

typedef struct SimMesh SimMesh;
typedef struct SimRoute SimRoute;

typedef struct {
    const uint32_t *links; /* no link twice */
    uint32_t count;
} SimPath;

/* Zero it to start. */
typedef struct {
    SimRoute *route; /* NULL unless it is under way */
    SimEntry end;
    SimCall *call;
    void *data;
} SimFlow;

/* Capacities are bytes a second, and 0 is no limit. All flows must be stopped before it is freed. */
SimMesh *sim_mesh_new(SimClock *clock, const double *capacities, size_t count);
void sim_mesh_free(SimMesh *mesh);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SimMesh, sim_mesh_free)

void sim_flow_start(SimFlow *flow, SimMesh *mesh, SimPath path, double bytes, SimCall *call, void *data);

/* A flow of the last `bytes` of a file that its sender may still be receiving, by the stream `source`. While
 * that is under way, it gets only what that has. `source` may be NULL. */
void sim_flow_stream(SimFlow *flow, SimMesh *mesh, SimPath path, double bytes, const SimFlow *source,
                     SimCall *call, void *data);

/* Returns the bytes that it had left. Does nothing unless it is under way. */
double sim_flow_stop(SimFlow *flow);
