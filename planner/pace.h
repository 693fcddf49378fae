/* How long one node takes over the subtasks of one step: T(n) = startup + n * per_unit, in seconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
typedef struct {
    double startup, per_unit; /* guesses until `settled` */
    bool settled;             /* work has been seen to outweigh the start-up */
    uint64_t largest;         /* units in a subtask; 0 before the first */
    uint64_t smallest;
    double shortest;               /* seconds */
    double weight, units, seconds; /* sums that forget old subtasks */
} NsPace;

/* Subtasks of one size cannot tell start-up from work, so for those (`sized` false) all is work. */
void ns_pace_observe(NsPace *pace, bool sized, uint64_t units, double seconds);

double ns_pace_predict(const NsPace *pace, uint64_t units);
