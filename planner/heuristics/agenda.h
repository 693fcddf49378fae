/* A job's plan in use: for each node, the tasks that it is to take, in order. A bag or a graph owns it and
 * describes its work when asked. Nothing happens to it except when its job is offered a node, so a job that
 * waits costs nothing. Plans are not stored: after a restart they are made anew. */
#pragma once

#include "planner/heuristics/planning.h"
#include "planner/state.h"

#define MOST_PLANNED 2048 /* tasks in one plan */

typedef struct {
    uint64_t item;
    Node *node;
    double fetch, start, finish; /* as in a placement, but on the planner's clock */
    double length;               /* without restarts */
    double needed_by;            /* ending later holds the job up */
    double bytes;                /* of its inputs, wherever they are */
    bool paced;
    GList in_queue; /* its data is NULL once it is taken */
} Entry;

typedef enum {
    ITEM_GONE,
    ITEM_NOT_YET,
    ITEM_READY,
} ItemState;

typedef struct {
    /* Adds hosts with hosts_add, and then tasks, and sets `partial`. False if auto should not plan. */
    bool (*describe)(Agenda *agenda, Model *model, double now);
    void (*adopted)(Agenda *agenda);
    /* Sets the last two if it is ready. With a node, it may find that the node refuses it. */
    ItemState (*check)(Agenda *agenda, uint64_t item, Node *node, Step **step, NsSpan *span);
    /* For a paced task whose time has come: when its link will really be free. Or NULL. */
    double (*link_free)(Agenda *agenda, const Entry *entry, double now);
} AgendaOwner;

struct Agenda {
    NsPlanner *planner;
    NsPolicyId policy;
    const AgendaOwner *methods;
    void *owner;

    bool upset;     /* the owner has work that the plan cannot go on without */
    bool lacking;   /* it has work that is ready, and in no plan */
    bool partial;   /* the plan is of a window of the work */
    uint32_t skips; /* offers until auto, which chose not to plan, thinks again */

    Model *model; /* while a plan is being made */
    Planning *planning;
    GList in_thinking;

    Entry *entries; /* by start; NULL if there is no plan */
    uint32_t count, left, first_left;
    GHashTable *queues;  /* Node -> GQueue of Entry */
    uint64_t pool;       /* the planner's `pool_changes` that the plan is for */
    uint64_t losses;     /* and at which its nodes were last looked at */
    uint64_t adopted_in; /* that turn */
    bool early;          /* the job is ahead of it */
    double tolerance;    /* seconds */
    double calm_until;   /* auto does not plan again sooner for a mere change of times */
    uint32_t plans;
    bool has_searched; /* with auto's whole budget */
    double first_makespan;
};

Agenda *agenda_new(NsPlanner *planner, NsPolicyId policy, const AgendaOwner *methods, void *owner);
void agenda_free(Agenda *agenda);

/* Plans again if that is due. False if the job has no plan, and is not getting one. */
bool agenda_review(Agenda *agenda, double now);
void agenda_abandon(Agenda *agenda);

Answer agenda_offer(Agenda *agenda, Node *node, double now);

/* Whether the node's next task could start now, if a slot were free. */
bool agenda_wants(Agenda *agenda, const Node *node);

/* Goes on with the plans that are being made. */
void agenda_think(NsPlanner *planner, double now);

/* hosts.c: the pool as a model sees it. */

/* How many tasks one plan may have on this pool. */
uint32_t hosts_window(const NsPlanner *planner);

/* Adds the nodes that may run the step, or with NULL those that serve, at their speeds; and then the head.
 * `horizon` is for their hazards, or 0 for none. Returns each node's host, by id, or NONE; free it. */
uint32_t *hosts_add(Model *model, NsPlanner *planner, const Step *step, double horizon, double now);

double hosts_slowness(const NsPlanner *planner, const Node *node); /* seconds a byte; NULL is the head */
double hosts_hazard(const NsPlanner *planner, const Node *node, double now, double horizon);
double hosts_turnaround(const NsPlanner *planner); /* from a result to the next start, at the least */

/* Notes a transfer that starts now. NULL is the head. */
void hosts_book(NsPlanner *planner, Node *from, Node *to, double bytes, double now);

/* bag.c: plans for the subtasks of one step. */
bool bag_review(Step *step, double now); /* whether a plan says where its fresh units go */
