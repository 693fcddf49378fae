/* A placement as `nsctl place --json` prints it; docs/placement.md lists the members. Its text and its
 * drawing are made from this alone. It takes one ns_routes_from for each server. */
#pragma once

#include "common/json.h"
#include "topology/topology.h"

typedef struct {
    const NsNetwork *network;
    const NsPlacement *placement;
    NsDemand demand;
    bool centre;             /* from ns_flow_centre; else it is a plan */
    bool counted;            /* the number of servers was given */
    bool head_serves;        /* the search chose the plan's head too, which then counts as a server */
    bool drawn;              /* add what a drawing needs */
    const GArray *positions; /* both may be NULL */
    const GPtrArray *assumed;
} NsPlaceView;

json_object *ns_place_describe(const NsPlaceView *view);
