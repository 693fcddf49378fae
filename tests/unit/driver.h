/* A head without I/O, for tests of the planner. It stores what the actions say to store and nothing else,
 * so it can check the planner against that record, and start a new planner from it.
 *
 * Tests report events straight to `planner`, and then call driver_plan. */
#pragma once

#include "planner/planner.h"

typedef struct {
    NsSpan span;
    bool failed;
} DriverSpan;

typedef struct {
    NsStepId id;
    NsStepSpec spec;
    NsStepState state;
    GHashTable *spans; /* end -> DriverSpan */
    GArray *attempts;  /* NsAttempt: the open ones, oldest first */
    GArray *results;   /* NsSpan */
    GArray *shares;    /* NsShare */
    bool shelved;      /* the planner does not hold it */
} DriverStep;

typedef struct {
    NsPlanner *planner;
    double now;
    NsAttemptId last_attempt; /* they count from 1, through restarts too */
    GPtrArray *steps;         /* DriverStep, by id from 1 */
    GArray *nodes;            /* NsUptime, by id from 1 */
    GArray *lessons;          /* NsLesson, oldest first */
    /* Told of each action once it is stored; or NULL. It must not call the planner. */
    void (*listener)(void *data, const NsAction *action);
    void *data;
} Driver;

Driver *driver_new(void);
void driver_free(Driver *driver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Driver, driver_free)

NsNodeId driver_add_node(Driver *driver); /* it is down */
DriverStep *driver_add_step(Driver *driver, NsStepSpec spec);
DriverStep *driver_step(const Driver *driver, NsStepId id);

/* Carries out the actions that are due. */
void driver_apply(Driver *driver);

/* Gives the planner its turn. Fails the test unless each unit is then in exactly one span, open attempt (with
 * its copies) or result, and the planner's tallies agree with the record. */
void driver_plan(Driver *driver);

/* Replaces the planner by one that knows only the record. Every node is down. */
void driver_restart(Driver *driver);

/* Takes the step from the planner if it has ended and has no attempt open. */
void driver_shelve(Driver *driver, DriverStep *step);

/* Brings the step back first, if it is shelved. */
void driver_retry(Driver *driver, DriverStep *step, bool failed_too);

bool driver_has_failed(const DriverStep *step, uint64_t unit);
