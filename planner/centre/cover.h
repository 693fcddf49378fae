/* Can so many servers cover a set of clients, each at a cost below a bound? The bound only falls, and clients
 * are only added. Both servers and clients are vertices. */
#pragma once

#include "planner/centre/cost.h"

typedef struct NsCover NsCover;

typedef enum {
    NS_COVER_FOUND,
    NS_COVER_IMPOSSIBLE,
    NS_COVER_UNKNOWN, /* the steps ran out */
} NsCoverAnswer;

/* It starts from these servers, and changes the array in place. It adds its effort to *steps. */
NsCover *ns_cover_new(uint32_t vertices, GArray *servers, GRand *random, int64_t *steps);
void ns_cover_free(NsCover *cover);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsCover, ns_cover_free)

void ns_cover_lower_bound(NsCover *cover, double bound);

bool ns_cover_has_client(const NsCover *cover, uint32_t client);

/* `costs` has its cost from each vertex: INFINITY from one that may not serve. */
void ns_cover_add_client(NsCover *cover, uint32_t client, const double *costs);

/* Both stop when *steps reaches `limit`. The first swaps servers, and finds covers quickly; the second tries
 * all choices, and so can tell that there is none. */
NsCoverAnswer ns_cover_search(NsCover *cover, int64_t limit);
NsCoverAnswer ns_cover_enumerate(NsCover *cover, int64_t limit);
