/* How much work a job's units are, and how long a node takes for it. */
#pragma once

#include "sim/sim.h"

typedef struct {
    const NsSimJob *job;
    double *sums; /* of the weights before each; or NULL */
    double total;
} SimWork;

SimWork sim_work_new(const NsSimJob *job);
void sim_work_clear(SimWork *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SimWork, sim_work_clear)

double sim_work_of(const SimWork *work, uint64_t first, uint64_t end);

/* This much as a part of the whole job's. */
double sim_work_share(const SimWork *work, double amount);

/* The sum over the span of `sizes` or, if that is NULL, of `each`. */
uint64_t sim_work_bytes(uint64_t each, const uint64_t *sizes, NsSpan span);

/* Of the heaviest subtask that the planner cannot cut. */
double sim_work_longest(const SimWork *work);

/* The seconds that a slot takes for what needs `seconds` at full speed, if it begins at `time` after the
 * job's start. */
double sim_work_time(const NsSimNode *node, double time, double seconds);
