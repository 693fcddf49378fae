/* When a step would finish, from simulated runs on pools that are drawn to fit what the planner knows. */
#pragma once

#include "planner/explain.h"

typedef struct {
    double median, p90; /* seconds from now; infinite if too few runs finished */
    uint32_t runs;
} NsPrediction;

typedef struct {
    const NsPlan *plan; /* whose length is known */
    const NsStepSpec *spec;
    const GArray *repairs; /* double: how long past outages lasted. With none, a node is back at once. */
    uint32_t runs;         /* at most; large steps get fewer */
    uint32_t seed;
} NsPredictionTask;

/* The simulating that it does is bounded, whatever the numbers of nodes and units. */
NsPrediction ns_predict(const NsPredictionTask *task);
