/* A head and its nodes for tests of graphs. Nodes run what they are given, at once and without links, and the
 * stage fails the test if a step starts without its inputs or a node runs more than it can. */
#pragma once

#include "planner/graph/graph.h"

#define STAGE_NODES 8

typedef struct {
    GArray *inputs; /* files. Step i makes file i. */
    double seconds; /* of each unit, at speed 1 */
    double hint;    /* its cost */
    uint64_t size;  /* of its file */
    uint64_t units; /* 0 is 1 */
    bool range;     /* or an array */
    bool result;
    bool remembered; /* it is answered as done, with its file nowhere */
    uint32_t fails;  /* so many more attempts of it fail */
    NsNodeId only;   /* the one node that does not refuse it, or 0 */

    NsStepSpec spec;
    NsStepId id; /* of its step in the planner, or 0 */
    bool done, failed;
    uint32_t runs; /* that have succeeded */
    NsNodeId node; /* of the last attempt that did */
    double began, ended;
    bool places[STAGE_NODES + 1]; /* of its file */
} Part;

typedef struct {
    uint32_t slots;
    double speed;
    bool up;
    uint64_t incarnation;
    uint32_t running;
} Actor;

typedef struct {
    NsPlanner *planner;
    NsGraph *graph;
    NsGraphSpec spec;
    bool sandbox;
    double now;
    Actor nodes[STAGE_NODES + 1]; /* by id */
    uint32_t node_count;
    GPtrArray *parts;
    uint32_t added;    /* parts that the graph has */
    GHashTable *steps; /* id -> index + 1 */
    NsStepId last_step;
    GArray *runs;
    NsStepState state; /* as the graph has last said */
    uint64_t others;   /* subtasks of steps outside the graph that have ended; each takes a second */
} Stage;

Stage *stage_new(const char *policy);
void stage_free(Stage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stage, stage_free)

/* It is up, and the planner knows its speed. */
void stage_add_node(Stage *stage, uint32_t slots, double speed);
void stage_set_node(Stage *stage, NsNodeId id, bool up); /* it loses its work and its files */

/* `inputs` is a list of earlier parts, such as "0 2". The graph gets new parts at the next turn. */
Part *stage_add(Stage *stage, double seconds, const char *inputs);
Part *stage_part(const Stage *stage, uint32_t index);

void stage_turn(Stage *stage);
bool stage_advance(Stage *stage); /* to the next event; false if there is none */
void stage_finish(Stage *stage);  /* fails the test if the job hangs */

/* A new planner gets what a head would have stored. Work under way is lost, and nodes keep their files. */
void stage_restart(Stage *stage);
