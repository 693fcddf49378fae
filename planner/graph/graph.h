/* A job as a graph of steps that are joined by files. It is part of the planner: no I/O and no clock.
 *
 * The graph holds only an outline of each step. When a step's inputs exist and its turn is near, the graph
 * asks for it. The driver then adds an ordinary step to the planner and attaches it, or reports it as done
 * because it remembers the result. A turn of the driver is:
 *
 *     do {
 *         ns_planner_plan(planner, now);
 *         carry out each ns_planner_next_action, and then each ns_graph_next_request;
 *     } while (any of that called a function of this file);
 *
 * Taking actions and requests before the first turn too lets a step compete for the slot that its maker has
 * freed. Plans are made in slices of a few milliseconds. Until one is finished, ns_planner_is_thinking holds
 * and ns_planner_deadline has come. A simulator gives those turns without moving its clock.
 *
 * Steps and files each have an index, from 0, in the order in which they were added. */
#pragma once

#include "planner/planner.h"

#define NS_HEAD ((NsNodeId)0) /* as a place */
#define NS_NOWHERE ((NsNodeId)UINT32_MAX)

typedef struct NsGraph NsGraph;

typedef struct {
    const char *policy; /* for all its steps; the default if empty or NULL */
    bool via_head;      /* every output goes to the head, and nodes fetch from there alone */
    bool fresh;         /* as in a step */
    void *owner;        /* the driver's own */
} NsGraphSpec;

/* A file may stand for several that travel together, or with size 0 for a mere order of two steps. One that
 * no step makes is waited for until it is somewhere, so it can also stand for the end of another job. */
typedef struct {
    uint64_t size; /* bytes: a guess, or 0, until ns_graph_file_size */
    bool at_head;  /* from the start */
    bool result;   /* the job is not done until the head has it */
} NsGraphFile;

typedef struct {
    const uint32_t *inputs, *outputs; /* files; an input may be listed twice */
    uint32_t input_count, output_count;
    uint64_t subtasks;   /* 0 or 1 for a single command; else the units of its array or range */
    uint64_t signature;  /* as its spec will have it. Steps that share one learn from each other. */
    double cost;         /* of a unit, as its spec will have it: about seconds on a usual node; or 0 */
    const double *times; /* or its seconds on each node, by id - 1. They must outlive the graph. */
} NsGraphStep;

/* The graph is freed with the planner, or earlier by ns_graph_free. That cancels no step. */
NsGraph *ns_graph_new(NsPlanner *planner, const NsGraphSpec *spec);
void ns_graph_free(NsGraph *graph);
void *ns_graph_owner(const NsGraph *graph);

/* Adds files and steps, in any order, at the start or while the job runs. A step that adds others does so
 * before ns_graph_step_done. New steps may read any file, but make only new ones. It fails, and adds nothing,
 * on a cycle, an unknown file or a file with two makers. */
bool ns_graph_add(NsGraph *graph, const NsGraphFile *files, uint32_t file_count, const NsGraphStep *steps,
                  uint32_t step_count, GError **error);

/* Requests */

typedef enum {
    /* Answer, at once or in a later turn, with ns_graph_attach, ns_graph_step_done or ns_graph_step_failed.
     */
    NS_GRAPH_READY,
    /* Copy the file from the node to the head, and then say ns_graph_file_at. Never under `via_head`. */
    NS_GRAPH_SAVE,
    /* The job's state has changed: see ns_graph_tally. */
    NS_GRAPH_STATE,
} NsGraphRequestType;

typedef struct {
    NsGraphRequestType type;
    NsGraph *graph;
    uint32_t step; /* ready */
    bool again;    /* ready: it was done, but a file of it is lost and needed. It must run as a new step. */
    uint32_t file; /* save */
    NsNodeId node; /* save */
} NsGraphRequest;

bool ns_graph_next_request(NsPlanner *planner, NsGraphRequest *request);

/* Steps. After a restart of the head, add the graph as it was, say where its files are, and call one of these
 * three for each step that had ended or was attached, unasked and in any order, before the next turn. Lost
 * files are not made again while nodes that the planner expects are away. */

/* `step_id` was added or restored since the last turn, and is active. The graph now says when and where it
 * runs. The driver hears of its end by NS_ACTION_STEP, passes that on with one of the next two, and removes
 * it from the planner as it does any step. */
void ns_graph_attach(NsGraph *graph, double now, uint32_t index, NsStepId step_id);

/* Say first where its outputs are. One that is nowhere counts as lost. If the step was only remembered, its
 * readers are asked for all the same, and the file is made again only once one of them is attached. */
void ns_graph_step_done(NsGraph *graph, uint32_t index);

/* What depends on it is blocked, and the rest goes on. */
void ns_graph_step_failed(NsGraph *graph, uint32_t index);

/* Cancels the attached steps, and asks for no more. Their ends need not be passed on. */
void ns_graph_cancel(NsGraph *graph);

/* Steps that failed or were cancelled are asked for again. The driver may answer with their old steps, after
 * ns_planner_retry_step. */
void ns_graph_retry(NsGraph *graph);

/* Files */

void ns_graph_file_size(NsGraph *graph, uint32_t index, uint64_t size);

/* The file has come to the head or to a node, made or fetched, or has left it. A node that goes down loses
 * all of its files: report them again if it returns with them.
 *
 * If an attempt cannot get an input, report that the source lacks it. Then fetch it from another source or,
 * if there is none, end the attempt with NS_OUTCOME_RETURNED. Its step waits until the file is made again. */
void ns_graph_file_at(NsGraph *graph, uint32_t index, NsNodeId place, bool present);

/* Whence the node should fetch the file now: itself, another node, NS_HEAD or NS_NOWHERE. Ask once for each
 * transfer, since the answers spread the load over the holders. */
NsNodeId ns_graph_source(NsGraph *graph, double now, uint32_t index, NsNodeId node_id);

/* Questions */

typedef enum {
    NS_GRAPH_WAITING, /* for its inputs, or for its turn */
    NS_GRAPH_OPEN,    /* asked for or attached */
    NS_GRAPH_DONE,
    NS_GRAPH_FAILED,
    NS_GRAPH_BLOCKED, /* by a step that failed */
    NS_GRAPH_PHASES
} NsGraphPhase;

typedef struct {
    NsStepState state;               /* active, done, failed or cancelled */
    uint32_t steps[NS_GRAPH_PHASES]; /* how many are in each phase */
    uint32_t attempts;               /* that are open */
    uint64_t remade;                 /* times that a step was asked for again because of a lost file */
    uint32_t plans;                  /* made so far */
    double planned;                  /* the seconds that the first plan expected the job to take, or NaN */
} NsGraphTally;

NsGraphTally ns_graph_tally(const NsGraph *graph);
NsGraphPhase ns_graph_phase(const NsGraph *graph, uint32_t step);

/* For all plans, of graphs and of bags */

bool ns_planner_is_thinking(const NsPlanner *planner);

/* Of `random`, and of the search. */
void ns_planner_seed(NsPlanner *planner, uint64_t seed);

/* Bytes a second, each way; infinite for no limit. Until it is told, it is taken as the best node's. */
void ns_planner_head_bandwidth(NsPlanner *planner, double bandwidth);

/* The seconds of each unit of a bag on each node: times[unit * nodes + id - 1], where `nodes` is how many the
 * planner has. Give them right after ns_planner_add_step. They must outlive the step. */
void ns_planner_step_times(NsPlanner *planner, NsStepId step_id, const double *times);
