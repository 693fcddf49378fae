/* Which nodes serve, and whom. docs/placement.md gives the reasoning.
 *
 * The same question always gets the same answer. Effort is bounded by counting steps: milliseconds for tens
 * of nodes, and a few seconds for thousands, so the head must search off its event loop. */
#pragma once

#include "planner/centre/routes.h"

#define NS_SERVER_MARGIN 0.05 /* further servers must cut the time by this part */
#define NS_MOVE_MARGIN 0.2    /* and another placement by this part, to replace the present one */
#define NS_RELAY_DELAY 0.01   /* seconds: the usual relay_delay */
#define NS_MOST_SERVERS 1024  /* unless more are asked for */
#define NS_MOST_CHOSEN 16     /* for a flow centre, when no number is given */

/* The job's profile, as far as the network feels it. */
typedef struct {
    double common;      /* bytes that every node needs; servers carry these */
    double own;         /* bytes for a node of mean speed alone, and for the others in proportion to speed */
    double relay_delay; /* seconds by which a server lags behind its own download */
} NsDemand;

/* The least time, or worst cost, that was found for a number of servers. */
typedef struct {
    uint32_t servers;
    double seconds;
    double typical; /* of a plan */
} NsGain;

typedef struct {
    GArray *servers; /* uint32_t vertices, ascending; a plan never lists the head */

    /* For each vertex, where it fetches: a server or the head. In a plan a server has a source too, and
     * following sources always ends at the head; in a flow centre it is its own. NS_NO_VERTEX for a switch,
     * for a plan's head and for a node that no route reaches. */
    uint32_t *source;
    double *seconds; /* for each vertex with a source: in a plan, when it has its data; else its cost */

    double worst;   /* the largest cost between a node that does not serve and its source */
    double time;    /* the largest of `seconds` */
    double typical; /* of a plan: their geometric mean */
    bool exact;     /* a flow centre that is proven to be the best */
    bool kept;      /* the present placement stays, but for nodes that came or went */
    GArray *gains;  /* NsGain, ascending: what a search saw. A plan's begin with the head alone. */
} NsPlacement;

/* Zero is the default of each member but the first. */
typedef struct {
    NsDemand demand;
    uint32_t servers;      /* exactly so many, or all that may serve if they are fewer; 0 to choose */
    uint32_t most_servers; /* when choosing */
    uint32_t seed;

    /* For a plan: the `source` now in force, in this network's indices. A new node has NS_NO_VERTEX, and so
     * has one whose source has gone. */
    const uint32_t *present;
} NsPlaceQuery;

void ns_placement_free(NsPlacement *placement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsPlacement, ns_placement_free)

/* The servers with the least worst cost to a node, where
 *
 *     cost(s, v) = (latency + bytes(v) / bandwidth) / (the route's availability * that of s).
 *
 * The head plays no part. `worst` is INFINITY if they cannot reach every node. */
NsPlacement *ns_flow_centre(const NsNetwork *network, const NsPlaceQuery *query);

/* The plan that brings the data from the head to all nodes soonest, when transfers share links fairly and
 * servers pass on what they are still receiving. It may have no server. The network must have a head. */
NsPlacement *ns_place(const NsNetwork *network, const NsPlaceQuery *query);

/* The plan in which these servers fetch from the head, and every other node from whichever of them and the
 * head costs least. For comparisons: with no server it is the head alone. */
NsPlacement *ns_place_at(const NsNetwork *network, NsDemand demand, const uint32_t *servers, uint32_t count);

/* Takes a lost vertex out of a plan, for the price of one ns_routes_from. If it served, the member of its
 * group that is best placed takes over, and is returned; if none may, the group goes to the lost server's
 * source, and the result is NS_NO_VERTEX. Only `servers` and `source` are brought up to date. */
uint32_t ns_placement_mend(NsPlacement *plan, const NsNetwork *network, NsDemand demand, uint32_t lost);
