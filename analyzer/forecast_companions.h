/* The few nodes that a node most often fails together with, found without a table of all pairs. */
#pragma once

#include <stdint.h>

#define NS_COMPANIONS 4

/* Starts zeroed. */
typedef struct {
    uint32_t nodes[NS_COMPANIONS];
    float shared[NS_COMPANIONS]; /* recent failures in common; 0 for a free place */
} NsCompanions;

/* Counts a failure in common, or the part `weight` of one. */
void ns_companions_meet(NsCompanions *companions, uint32_t other, float weight);

/* To be called with each of the node's own failures. */
void ns_companions_fade(NsCompanions *companions);
