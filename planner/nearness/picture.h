/* The regions of a pool put together, to be shown as one network with one plan. */
#pragma once

#include "planner/nearness/region.h"

typedef struct {
    NsNetwork *network;
    NsPlacement *plan;
    GPtrArray *assumed; /* sentences: where the figures come from */
    unsigned timed;     /* nodes that the typical times are taken over */
} NsPicture;

NsPicture ns_picture_start(const char *head);
void ns_picture_clear(NsPicture *picture);

/* The region must have a plan. */
void ns_picture_add(NsPicture *picture, const NsSite *site, const NsRegion *region);
