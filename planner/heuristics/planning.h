/* The making of one plan from a model, a small piece at a time. docs/policies.md defines the policies.
 *
 * Work is counted in looks at one task on one host or at one of its inputs, which take a few nanoseconds. */
#pragma once

#include "common/policy.h"
#include "planner/heuristics/model.h"

#define WORK_A_SECOND 2e8 /* roughly */

typedef struct {
    uint32_t lane;
    double start, finish;
    /* Only auto sets these. */
    double fetch; /* when its inputs are to start travelling, which may be before its lane is free */
    bool paced;   /* and no sooner, because a link is taken until then */
} Placement;

typedef struct Planning Planning;

struct Planning {
    const Model *model;
    NsPolicyId policy;
    double budget; /* of work, for auto */
    GRand *random;
    double effort; /* the part of its usual search that auto makes; 1 at first */

    Placement *placed; /* by task */
    uint32_t *order;   /* the tasks placed so far, each after its parents */
    uint32_t count;
    double work;

    void (*advance)(Planning *planning); /* does the next piece; NULL when the plan is finished */
    void *state;
    GPtrArray *scratch;
};

/* The model must be sealed, have a task and a lane, and outlive the planning. */
Planning *planning_new(const Model *model, NsPolicyId policy, uint64_t seed, double budget);
void planning_free(Planning *planning);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Planning, planning_free)

/* Does about so much work. True when the plan is finished. */
bool planning_run(Planning *planning, double work);

/* Until the last result has reached the head. */
double planning_makespan(const Planning *planning);

/* For the heuristics */

/* Zeroed, and freed with the planning. */
void *planning_alloc(Planning *planning, size_t count, size_t size);
#define SCRATCH(planning, type, count) ((type *)planning_alloc(planning, count, sizeof(type)))

/* Sorts tasks by keys[task], lowest first. Equal ones keep their order. */
void planning_sort(uint32_t *tasks, uint32_t count, const double *keys);

/* When all the task's inputs could be at the host, if each had the links to itself. */
double planning_arrival(const Planning *planning, uint32_t task, uint32_t host);

void batch_begin(Planning *planning);           /* mct, min-min, max-min, sufferage */
void list_begin(Planning *planning);            /* random, round-robin, heft, hcpt, lookahead, peft */
double list_lookahead_work(const Model *model); /* at most, if it sees all tasks */
void search_begin(Planning *planning);          /* auto */
void search_end(Planning *planning);
