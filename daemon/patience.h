/* How long a node may be silent before it counts as lost, from the silences that it has come back from.
 * All in beats of the head's, so that a stall of the head itself is not blamed on the node. */
#pragma once

#include <stdbool.h>

#define NS_LEAST_PATIENCE 7
#define NS_MOST_PATIENCE 60

/* Starts zeroed, and outlasts the node's links. */
typedef struct {
    double longest; /* of late */
    unsigned present;
} NsPatience;

/* Once a beat, with the beats for which nothing has come. False if that is too long. */
bool ns_patience_lasts(NsPatience *patience, unsigned silence);

/* The node has connected, this long after its last link was closed. If that was for silence and its agent has
 * lived on, it was given up too soon. */
void ns_patience_return(NsPatience *patience, double absence, bool same_run);
