/* A plan under construction: who fetches from whom, and what that puts on each arc.
 *
 * Each node has one flow, of the common bytes. Under max-min fair sharing a flow gets at least its equal
 * share of every arc, and the last flow of an arc cannot end before the arc has carried them all. So the plan
 * takes as long as its busiest arc. A node's own bytes lie on the route from the head, whatever the plan. */
#pragma once

#include "planner/centre/cost.h"

typedef struct {
    double seconds; /* that it needs for all that is on it */
    double flow;    /* seconds that one flow adds */
    double fixed;   /* seconds of nodes' own bytes */
    double latency;
    double availability; /* with that of the vertex at its start */
    uint32_t start;
    uint32_t flows;
} NsArcLoad;

/* The way of the data from the head to a vertex, through the servers above it. */
typedef struct {
    double latency, availability;
    double busiest; /* seconds */
} NsFeed;

typedef struct {
    double time;    /* the plan's */
    double strain;  /* a soft maximum over arcs and nodes, which falls also where the time cannot yet */
    double typical; /* the geometric mean of the nodes' times */
    uint32_t last;  /* the node that takes that time */
} NsScore;

typedef struct {
    uint32_t node, source;
} NsMove;

typedef struct {
    const NsNetwork *network;
    NsDemand demand;
    NsRouter *router;
    uint32_t count;   /* of vertices */
    uint32_t **trees; /* for each sender that was needed, the last arc to each vertex */
    NsArcLoad *arcs;
    double *own;

    GArray *nodes;   /* those that the head reaches, without itself */
    GArray *servers; /* both of uint32_t */
    bool *serves;
    uint32_t *source;
    uint32_t *members; /* how many fetch from each vertex */
    GArray *moves;     /* NsMove: what to undo. A source of NS_NO_VERTEX stands for a change of role. */

    NsFeed *feeds;       /* as of the last ns_flows_score */
    double availability; /* their mean */
    uint32_t *fed, round;
    double scale; /* seconds: about the plan's time */
    int64_t steps;
} NsFlows;

/* All nodes fetch from the head. */
NsFlows *ns_flows_new(const NsNetwork *network, NsDemand demand);
void ns_flows_free(NsFlows *flows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsFlows, ns_flows_free)

const uint32_t *ns_flows_tree(NsFlows *flows, uint32_t sender);

/* Whether the data reaches `vertex` through `node`, or they are the same. */
bool ns_flows_passes(NsFlows *flows, uint32_t vertex, uint32_t node);

/* The source must not get its data through the node. */
void ns_flows_move(NsFlows *flows, uint32_t node, uint32_t source);

/* Makes a node a server, or a server without a group a plain node. */
void ns_flows_switch_role(NsFlows *flows, uint32_t node);

/* Takes back all changes since `moves` had this length. */
void ns_flows_undo(NsFlows *flows, guint length);

/* By what factor the strain that the node's flow causes would fall if it came from `source`; 0 unless it
 * would. */
double ns_flows_relief(NsFlows *flows, uint32_t node, uint32_t source);

/* Moves the node to the source that strains least, other than `shunned`. False if it stays. */
bool ns_flows_settle(NsFlows *flows, uint32_t node, uint32_t shunned);

NsScore ns_flows_score(NsFlows *flows);

NsPlacement *ns_flows_placement(NsFlows *flows);

/* High enough that the busiest arcs decide, and low enough that the next ones count. */
#define NS_STRAIN_POWER 8

static inline double ns_strain(double ratio)
{
    double square = ratio * ratio, fourth = square * square;
    return fourth * fourth;
}
