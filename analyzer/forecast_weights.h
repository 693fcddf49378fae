/* How much each sign counts in this pool: a regression that learns from one outcome at a time. */
#pragma once

#include "analyzer/forecast_signs.h"

typedef struct {
    double values[NS_SIGNS];
    double covariance[NS_SIGNS][NS_SIGNS];
} NsWeights;

/* Starts from what suits real logs. */
void ns_weights_init(NsWeights *weights);

/* The cumulative hazard that the signs add up to. */
double ns_weights_risk(const NsWeights *weights, const NsSigns *signs);

void ns_weights_learn(NsWeights *weights, const NsSigns *signs, bool failed);
