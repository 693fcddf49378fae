/* The simulator: a second driver of the planner, with nodes, links and outages as discrete events.
 *
 * It does no I/O and keeps no state between runs. One scenario always gives one result, and one seed gives
 * the same outages under every policy. Times are seconds and sizes are bytes. Zero is a sound default for
 * each member, except a node's slots and speed, and a job's units and work. */
#pragma once

#include "planner/centre/placement.h"
#include "planner/graph/graph.h"
#include "sim/node.h"

#define NS_SIM_GIVE_UP 100 /* times the bound */

/* It has no cycle, and each file is at the head or has one maker. */
typedef struct {
    const NsGraphFile *files;
    const NsGraphStep *steps; /* `cost` is the true work of a unit. No input is listed twice. */
    uint32_t file_count, step_count;
    const char *const *names; /* of the steps */
    const uint32_t *order;    /* of the steps, each after those that it waits for */
} NsSimGraph;

typedef struct {
    /* All that the planner is told. The simulator adds the inputs itself, from the sizes below. */
    NsStepSpec spec;
    double work; /* of a unit of weight 1 */
    /* The units' true weights, or NULL for all 1. With fewer weights than units, each holds for an equal part
     * of the range. */
    const double *weights;
    size_t weight_count;
    double startup; /* of each attempt, whatever the node's speed */
    double noise;   /* the standard deviation of the logarithm of an attempt's time */
    /* Sandboxed jobs only. With `input`, there are at most NS_MAX_UNIT_BUNDLES units. */
    uint64_t input, output;           /* of each unit */
    uint64_t common;                  /* that each node fetches once */
    const uint64_t *inputs, *outputs; /* of each unit, in place of `input` and `output`; or NULL */

    /* A bag may give its seconds in place of its work, as times[unit * nodes + node]. The planner is told. */
    const double *times;
    /* Or the job is a graph. It is sandboxed, and has no units, work or sizes but the graph's. */
    const NsSimGraph *graph;
} NsSimJob;

typedef struct {
    const NsSimNode *nodes; /* nodes[i] has the id i + 1 */
    uint32_t node_count;
    double head_bandwidth; /* bytes a second, each way; 0 for no limit */
    double head_latency;   /* added to each node's */
    /* In place of the star; or NULL. The head reaches each node, and each node's bandwidth is that of its
     * route. */
    const NsNetwork *network;
    const NsPlacement *placement; /* of the servers that pass the common input on; or NULL */
    bool half_duplex;             /* a link's two directions share its bandwidth */
    bool free_messages;           /* only data pays latency */
    bool informed;  /* the head knows each node's speed and link. A bag's costs are then its work. */
    double commit;  /* for which the head stores an assignment before it sends it */
    double silence; /* until the head notices that a node has failed */

    double start; /* Unix time, on the clock of the nodes' timelines */
    double past;  /* how much of the time before that the head has on record. Finite if it must be drawn. */
    const NsLesson *lessons;
    size_t lesson_count;
    const NsSimJob *warm_up; /* runs first, while the nodes stay as they are at the start; or NULL */

    NsSimJob job;
    NsBlindness blind;
    uint64_t seed;
    double give_up; /* a job that still meets outages at this many times its bound is left unfinished */
} NsSimScenario;

typedef enum {
    NS_SIM_USED,   /* its result is the one for its units */
    NS_SIM_LOST,   /* with its node */
    NS_SIM_COPIED, /* it was ended, or came too late, because another had the same units */
    NS_SIM_DOWN,   /* no attempt: the node was down */
    NS_SIM_FATES
} NsSimFate;

/* An attempt that started, or an outage. Times count from the job's start. */
typedef struct {
    NsSimFate fate;
    uint32_t node; /* index */
    uint32_t step; /* of a graph */
    uint64_t first, end;
    double fetched;          /* when its inputs began to travel */
    double started, stopped; /* in its slot, or down */
    double returned;         /* when its outputs had come */
} NsSimBar;

typedef struct {
    bool done;       /* every unit has succeeded */
    double makespan; /* if it is not done: when it failed or was given up */
    double bound;
    uint64_t attempts;   /* that started */
    uint64_t failures;   /* of nodes, during the job */
    double lost, copied; /* work that had those fates, as a share of the job's. A lost file's work is lost. */
    double distributed;  /* when the last node that fetched the common input had it; or NaN */
    double planned;      /* the makespan that a graph's first plan expected; or NaN */
} NsSimResult;

/* Appends an NsSimBar to `bars`, unless that is NULL, for each attempt and outage as it ends. */
NsSimResult ns_sim_run(const NsSimScenario *scenario, GArray *bars);

/* The makespan if no work were ever lost, no node ever idle and subtasks cost nothing to start; but no less
 * than it takes to move the data, or to run the longest subtask that cannot be cut within one up spell.
 * A graph also waits for its chains of steps. Infinite if the nodes are never up for long enough. */
double ns_sim_bound(const NsSimScenario *scenario);
