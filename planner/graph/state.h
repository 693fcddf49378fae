/* A graph's own state, shared by the files of this folder only. A step's outline is a vertex. */
#pragma once

#include "planner/graph/hooks.h"
#include "planner/heuristics/agenda.h"

typedef struct {
    uint64_t size;
    uint32_t maker;         /* or NONE */
    uint32_t first_reading; /* in the graph's `readings`, or NONE */
    uint32_t pending;       /* readers that wait or are open */
    uint32_t stamp, datum;  /* its index in the model of that stamp */
    NsNodeId saver;         /* the node that is sending it to the head, or 0 */
    GArray *holders;        /* NsNodeId, oldest first; or NULL */
    GArray *flights;        /* sources.c: its transfers that are under way; or NULL */
    bool at_head, result;
    bool made;      /* its maker has been done */
    bool dormant;   /* it is only remembered, and counts as there until a step that must run reads it */
    bool available; /* as its readers count it */
    bool doubted;   /* it is in the graph's `doubts` */
    bool insured;   /* it is to be saved although it is no result */
} File;

typedef struct {
    uint32_t file, vertex;
    uint32_t next; /* of the same file, or NONE */
} Reading;

struct Vertex {
    NsGraph *graph;
    uint32_t index;
    uint32_t first_reading, input_count; /* in the graph's `readings` */
    uint32_t first_output, output_count; /* in its `outputs` */
    uint64_t subtasks, signature;
    double cost;
    const double *times;
    uint32_t timed_nodes;

    NsGraphPhase phase;
    uint32_t absent;   /* inputs that are not available */
    bool again;        /* it has been done before */
    bool asked;        /* and not answered */
    Step *step;        /* while it is attached */
    uint32_t attempts; /* of that, as the graph has counted them */
    GList in_open;

    double rank;     /* seconds from its start to the end of the job, by the longest path */
    double priority; /* the highest goes first */
    GTree *queue;    /* the one that it is in, or NULL */

    uint32_t stamp; /* of the last model that saw it */
    uint32_t met;   /* absent inputs that that model provides */
    bool planned;   /* it is a task there, and has not been handed out */
    bool foreseen;  /* it is a task there, or was under way */
    Node *planned_node;
    double planned_start;
};

struct NsGraph {
    NsPlanner *planner;
    NsPolicyId policy;
    bool via_head, fresh;
    void *owner;
    GList in_planner, in_restless; /* the data of the second is NULL unless it has news */

    GPtrArray *vertices, *batches; /* the second owns the first */
    GArray *files, *readings, *outputs;
    GArray *order;        /* of the vertices, makers first */
    GHashTable *holdings; /* node id -> set of file + 1 */
    GArray *doubts;       /* files that may have to be made again, saved, or given up */
    GArray *deferred;     /* those that wait until the planner expects no more nodes */

    GTree *ready;   /* Vertex: has its inputs, and is not asked for yet */
    GTree *singles; /* attached, and waits for its first node */
    GTree *loose;   /* attached, and has subtasks, retries or refusals: its Step chooses */
    GQueue open;
    GHashTable *homes; /* node id -> GArray of the vertices whose heavy input was made there */
    uint32_t asked;
    uint64_t readied; /* vertices so far */
    uint64_t held_in; /* the turn in which it waits for a step that it has just asked for */

    NsStepState state;
    uint32_t phases[NS_GRAPH_PHASES];
    uint32_t spread; /* vertices of several subtasks that wait or are open */
    uint32_t attempts;
    uint32_t results_away, saving;
    uint64_t remade;
    NsStepId seniority;
    GSequenceIter *claim; /* its place among the graphs with work to hand out, or NULL */

    Agenda *agenda; /* NULL if its policy never plans */
    uint32_t stamp;

    /* Of the steps that have succeeded, in seconds on a node of speed 1. */
    double seconds, succeeded;
    double hinted_seconds, hinted_cost;
    double misses,
        miss_weight; /* their ratio is the variance of the logarithm of a time about its estimate */
    uint64_t checked;
    uint64_t unranked; /* successes and additions since all were ranked */
};

static inline Vertex *vertex_at(const NsGraph *graph, uint32_t index)
{
    return graph->vertices->pdata[index];
}

static inline File *file_at(const NsGraph *graph, uint32_t index)
{
    return &g_array_index(graph->files, File, index);
}

static inline uint32_t input_of(const Vertex *vertex, uint32_t i)
{
    return g_array_index(vertex->graph->readings, Reading, vertex->first_reading + i).file;
}

static inline uint32_t output_of(const Vertex *vertex, uint32_t i)
{
    return g_array_index(vertex->graph->outputs, uint32_t, vertex->first_output + i);
}

static inline const Reading *reading_at(const NsGraph *graph, uint32_t index)
{
    return index == NONE ? NULL : &g_array_index(graph->readings, Reading, index);
}

#define FOR_EACH_READING(reading, graph, file) \
    for (const Reading *reading = reading_at(graph, (file)->first_reading); reading; \
         reading = reading_at(graph, reading->next))

static inline bool has_holder(const File *file)
{
    return file->holders && file->holders->len;
}

static inline NsNodeId holder_at(const File *file, guint i)
{
    return g_array_index(file->holders, NsNodeId, i);
}

static inline bool is_pending(const Vertex *vertex)
{
    return vertex->phase == NS_GRAPH_WAITING || vertex->phase == NS_GRAPH_OPEN;
}

/* graph.c */
void graph_touch(NsGraph *graph); /* it has news */
void graph_request(const NsGraphRequest *request);

/* vertex.c */
void vertex_set_phase(Vertex *vertex, NsGraphPhase phase);
void vertex_requeue(Vertex *vertex); /* after any change to it */
void vertex_ask(Vertex *vertex);
void vertex_stop(Vertex *vertex, NsGraphPhase phase); /* cancels its step, if it has one */
int vertex_compare(const void *left, const void *right);
Vertex *vertex_first(GTree *queue); /* or NULL */

/* files.c */
void files_doubt(NsGraph *graph, uint32_t index);
void files_update(NsGraph *graph, uint32_t index); /* after a change to where it is */
void files_review(NsGraph *graph);
bool files_held(const NsGraph *graph, uint32_t index, NsNodeId node_id);
void files_spare(Vertex *maker);
/* Decides which of the outputs that it has just made are worth a copy at the head. */
void files_insure(const Vertex *vertex, const Node *node, double elapsed, double now);

/* sources.c */
void sources_note_arrival(NsGraph *graph, File *file, NsNodeId node_id);
/* When the vertex's largest input that the node lacks could have a link to itself. */
double sources_free_at(const Vertex *vertex, const Node *node, double now, double latest);

/* rank.c */
/* Of all its subtasks, on a node of speed 1. `doubt`, unless NULL, gets the variance of their logarithm. */
double rank_seconds(const Vertex *vertex, double *doubt);
double rank_transfer(const NsGraph *graph, double bytes); /* on a usual link */
bool rank_matters(const NsGraph *graph);                  /* or steps go in the order of getting ready */
void rank_from(NsGraph *graph, uint32_t first);           /* that place in `order` */
void rank_if_due(NsGraph *graph);

/* offer.c */
void offer_reconsider(NsGraph *graph);
void offer_note_home(Vertex *vertex, const File *file); /* it is ready, now that this has been made */

/* outline.c */
Agenda *outline_agenda(NsGraph *graph); /* or NULL */
