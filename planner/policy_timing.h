/* One slot as the named policies see it: n units take overhead + n * per_unit seconds. */
#pragma once

#include "planner/state.h"

typedef struct {
    double overhead, per_unit;
} Timing;

/* Whether this job or earlier ones have shown the node's speed. */
bool timing_is_known(const Step *step, const Node *node);

/* The step's estimate must be timed. */
Timing timing_of(const Step *step, const Node *node);

/* The units that take as long as starting them does, and at least 1. */
double timing_least_block(Timing timing);

/* The largest block, up to `wanted`, that the node stays up through with the step's Pw; `wanted` if it has
 * none. A node that cannot be expected to survive even the least block gets that. */
double timing_cap(const Step *step, const Node *node, double wanted, double now);
