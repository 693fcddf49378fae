/* How many units of a range to hand to one slot. docs/sizing.md gives the reasoning. */
#pragma once

#include "planner/pace.h"

/* A node is trusted with this many times the largest subtask that it has finished. */
#define NS_GROWTH 8

typedef struct {
    const NsPace *pace;
    double turnaround; /* seconds from a result to the start of the next subtask */
    double hazard;     /* the node's failures a second */
    double share;      /* the slot's part of the speed of all that can run the step */
    uint64_t waiting;  /* units, and the next includes the running ones */
    uint64_t unfinished;
    double left;     /* seconds until the step ends if all its slots end together, or infinite */
    double doubt;    /* the standard deviation of the logarithm of a subtask's time; above 0 */
    uint64_t proven; /* the largest subtask that any node has finished */
    bool pipelined;  /* moving data takes much of the time, and overlaps with computing */
} NsSizing;

/* What decides a subtask's size. */
typedef enum {
    NS_LIMIT_NONE,  /* there is no size to explain */
    NS_LIMIT_FIXED, /* the job's own cuts */
    NS_LIMIT_POLICY,
    NS_LIMIT_RISK,
    NS_LIMIT_BALANCE,
    NS_LIMIT_TRUST,
    NS_LIMITS
} NsLimit;

/* The tightest of the last three. */
NsLimit ns_size_limit(const NsSizing *sizing);

/* From 1 to `available`. */
uint64_t ns_size_subtask(const NsSizing *sizing, uint64_t available);
