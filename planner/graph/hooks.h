/* What the rest of the planner tells graphs, and asks of them. */
#pragma once

#include "planner/graph/graph.h"
#include "planner/state.h"

void graphs_settle(NsPlanner *planner); /* brings those that have news up to date */
void graphs_lose_node(NsPlanner *planner, const Node *node);
void graphs_doubt_contested(NsPlanner *planner); /* after a node has stopped serving */

/* Whether a graph has a step that would start on the node, if it had a free slot. */
bool graphs_want(const NsPlanner *planner, const Node *node);

/* For an attached step: after any change to its attempts or waiting units; and before it is freed. */
void graph_reconsider_step(Step *step);
void graph_detach(Step *step);
void graph_note_success(const Attempt *attempt, double elapsed);

double graph_missing(const Vertex *vertex, const Node *node); /* bytes of its inputs */

/* Whether the graph has a better claim to the next slot than the step. */
bool graph_precedes(const NsGraph *graph, const Step *step);
Answer graph_offer(NsGraph *graph, Node *node, double now);
