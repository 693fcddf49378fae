/* Where to draw each vertex. */
#pragma once

#include "topology/topology.h"

typedef struct {
    double x, y; /* from 0 to 1 along the longer side; y runs down */
} NsSpot;

/* A map if most `positions` are known (they may be NULL), and else the routes from `root` in rings around it.
 * Free with g_free. */
NsSpot *ns_lay_out(const NsNetwork *network, const GArray *positions, uint32_t root);
