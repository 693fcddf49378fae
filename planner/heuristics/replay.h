/* auto's judge of a plan. It plays the tasks in the order of a list, each at the end of its lane. Unlike the
 * published heuristics it lets a link carry one transfer at a time, fetches a file once for each host, and
 * puts a price on failures. */
#pragma once

#include "planner/heuristics/calendar.h"

typedef struct {
    double free;
    double open; /* from when it may fetch for its next task: the start of its last one */
    uint32_t last;
} Track;

typedef struct {
    Calendar out;
    double in;        /* from when it is free that way */
    uint32_t last_in; /* the task that it fetched for last */
} Link;

typedef struct {
    uint32_t count;   /* hosts that have fetched it */
    uint32_t *hosts;  /* those */
    double *arrivals; /* by host; infinite if it has not */
} Copies;

typedef struct {
    Planning *planning;
    const Model *model;
    Placement *placed; /* by task */
    double *made;      /* by task: from when others can have its files */
    uint32_t *cause;   /* by task: the one that kept it from starting sooner, or NONE */
    Track *tracks;     /* by lane */
    Link *links;       /* by host, and the head's */
    Copies **copies;   /* by file, where several tasks read it; or NULL */
    Copies **shared;   /* those */
    uint32_t shared_count;
    const double *redo; /* by task: from its start on a usual host to the end; NULL if no host fails */

    double makespan, finishes; /* the second is their sum */
    uint32_t last;             /* the task that ends it */
} Replay;

/* It is freed with the planning. */
Replay *replay_new(Planning *planning);
void replay_reset(Replay *replay);

/* The task's time on the host, with its expected restarts. */
double replay_time(const Model *model, uint32_t task, uint32_t host);

/* By how much failures are expected to delay what has been played. */
double replay_risk(const Replay *replay);

/* Its parents must have been played. */
void replay_play(Replay *replay, uint32_t task, uint32_t lane);

/* The lane on which it would end first, restarts included, if it were played next. */
uint32_t replay_best_lane(Replay *replay, uint32_t task);
uint32_t replay_freest_lane(const Replay *replay, uint32_t host);
