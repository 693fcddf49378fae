/* The inside of a flow, shared by the files of this folder only. */
#pragma once

#include "common/flow/portion.h"
#include "common/flow/workflow.h"
#include "daemon/flow/flow.h"
#include "daemon/live.h"
#include "planner/graph/graph.h"

/* The graph's file 0 is one that no step makes, and that holds the steps back until all are there. */
#define GATE 0
#define IN_GRAPH(file) ((file) + 1)

/* What one attempt has made. A step's result is a GPtrArray of these. */
typedef struct {
    uint64_t end; /* of its units */
    uint64_t pack;
    GBytes *portions;
} Made;

/* What is known of a step, whether or not it is in the planner. */
typedef struct {
    GPtrArray *made; /* by its latest run that is done, or NULL */
    NsStep *step;    /* its latest run, unless that is done */
    bool extended;   /* its steps have been added */
    bool evicted;    /* a cache has dropped a file of it */
} Place;

/* A file whose content nodes may hold. */
typedef struct {
    NsFlow *flow;
    uint32_t file;
    uint64_t key;
    GList link;
} Watcher;

typedef struct {
    NsPortion *portions; /* they point into its maker's Made */
    uint32_t count;
    uint32_t readers; /* steps, or units of a range; 2 stands for more too */
    Watcher *watcher; /* or NULL */
} Content;

/* Content that is not in a list of portions. */
typedef struct {
    NsDigest digest;
    uint64_t size, pack, offset;
    GArray *files;  /* uint32_t: that have had it, if it is in no pack */
    bool saved;     /* a node has sent it to the head */
    NsNodeId saver; /* that was asked to, or 0 */
    double asked;   /* then */
    bool wanted;    /* by a node that could not get it from another */
    bool receiving;
} Blob;

struct NsFlow {
    const NsJob *job;
    NsLive *live; /* NULL until it is */
    NsWorkflow *workflow;
    GPtrArray *additions; /* NsWorkflow, whose texts the first points into */
    GArray *places, *contents;
    uint64_t units;
    GHashTable *by_path; /* -> a file, from 1; NULL unless steps may be added */
    GHashTable *blobs;
    GHashTable *memories;              /* key -> result, of earlier jobs */
    GHashTable *partial;               /* step id -> result so far, until that step is restored */
    NsGraph *graph;                    /* NULL until it has started */
    uint32_t given_steps, given_files; /* to the graph */
    bool open;                         /* the graph has all of it, and the gate is open */
    bool via_head;                     /* nodes have failed to reach each other, or to keep a file */
    GList in_starting;                 /* its data is NULL unless it is in that list */
};

static inline Place *flow_place(const NsFlow *flow, uint32_t place)
{
    return &g_array_index(flow->places, Place, place);
}

static inline Content *flow_content(const NsFlow *flow, uint32_t file)
{
    return &g_array_index(flow->contents, Content, file);
}

/* drive.c */
void drive_give(NsFlow *flow, uint32_t most); /* steps that the graph lacks */
void drive_conclude(NsFlow *flow, uint32_t place, GPtrArray *made);

/* describe.c */
uint64_t describe_signature(const NsFlow *flow, uint32_t place);

/* contents.c */
GPtrArray *made_new(void);
void made_add(GPtrArray *result, uint64_t end, uint64_t pack, NsBytes portions);
bool contents_set(NsFlow *flow, uint32_t place, GPtrArray *made); /* whether any differs from before */
void contents_store(NsFlow *flow, NsStepId step, const Made *made);
void contents_return(NsFlow *flow, uint32_t place, const Made *made); /* NULL: joined files */
Blob *contents_blob(const NsFlow *flow, const NsDigest *digest);      /* or NULL */

/* memory.c */
void memory_load(NsFlow *flow, NsDatabase *reader);
void memory_hash_file(const NsFlow *flow, uint32_t index, NsHasher *hasher);
NsDigest memory_key(const NsFlow *flow, uint32_t place);
bool memory_recall(NsFlow *flow, uint32_t place, const NsDigest *key); /* concludes the step, if it can */
void memory_enrol(const NsFlow *flow);
void memory_supersede(const NsFlow *flow);

/* additions.c */
bool additions_join(NsFlow *flow, NsWorkflow *addition, uint32_t maker); /* takes it */
bool additions_check(NsFlow *flow, uint32_t place, NsBytes portions, GError **error);
void additions_take(NsFlow *flow, uint32_t place, NsBytes portions); /* that have just been checked */

/* stock.c */
void stock_report(NsFlow *flow, uint32_t file, bool present); /* where it is, to the graph */
void stock_unwatch(NsFlow *flow, uint32_t file);
bool stock_holds(const NsHead *head, NsNodeId node, uint64_t key);
void stock_save(NsFlow *flow, Blob *blob, NsNodeId node);
void stock_saved(NsFlow *flow, Blob *blob);
