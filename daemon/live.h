/* The inside of a live job, shared by jobs.c, steps.c and flow/ only. */
#pragma once

#include "daemon/jobs.h"

struct NsLive {
    NsHead *head;
    NsJob *job;
    NsFlow *flow; /* or NULL */
    NsStanding standing;
    GQueue steps;         /* NsStep */
    GArray *awaited;      /* uint64_t: the jobs that must be done first */
    GArray *followers;    /* uint64_t: those that wait for it */
    double announced;     /* when those who follow it were last told of a change */
    double restored, age; /* see ns_jobs_defer; or 0 */
    bool changed;
    bool stored; /* by an earlier batch than the one that is being gathered */
};

struct NsJobs {
    GHashTable *by_id;   /* NsLive */
    GHashTable *by_step; /* NsStep */
    GPtrArray *changed, *changed_steps;
    uint64_t last_job;
    NsStepId last_step, saved_step;
    GQueue starting;      /* NsFlow: being given to the planner */
    GHashTable *stocks;   /* node id -> the keys of the heavy blobs in its cache */
    GHashTable *watchers; /* such a key -> GQueue of the files that it is the content of */
};

/* jobs.c */
void live_mark(NsLive *live);

/* steps.c */
NsStep *step_start(NsLive *live, uint32_t place, bool again);
NsStep *step_restore(NsLive *live, const NsStoredStep *stored);
void step_mark(NsStep *step);
void step_renew(NsStep *step); /* carries out its renewal */
void step_remove(NsStep *step);
void steps_flush(NsHead *head);
NsStepState step_state(const NsStep *step);

/* Stores a step as done that never ran, and returns its id. */
NsStepId step_store_reused(NsLive *live, const NsStep *step);
