/* From spells that may overlap to events. */
#pragma once

#include "logger/log.h"

typedef struct {
    size_t merged;   /* outages that began during another, or just as it ended */
    size_t instant;  /* outages of no length */
    size_t unopened; /* ends with no start */
} NsOverlaps;

/* Sorts the edges, and appends an event wherever the gravest open spell changes: a failure outranks a
 * shutdown, and that a drain. While none is open, the node's state is `otherwise`. Adds to the counts. */
void ns_overlap_resolve(GArray *edges, NsCause otherwise, GArray *events, NsOverlaps *counts);
