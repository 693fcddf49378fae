/* A set of units, in the order of their costs. */
#pragma once

#include <stdint.h>

typedef struct NsRanking NsRanking;

/* It starts empty. `costs` must outlive it. */
NsRanking *ns_ranking_new(const double *costs, uint32_t units);
void ns_ranking_free(NsRanking *ranking);

/* Adds units that it lacks, or with `sign` -1 removes units that it has. */
void ns_ranking_count(NsRanking *ranking, uint64_t first, uint64_t end, int sign);

double ns_ranking_total(const NsRanking *ranking);

/* The costliest unit that costs at most `most`, the lowest of equals; or else the cheapest. It must not be
 * empty. */
uint64_t ns_ranking_pick(const NsRanking *ranking, double most);
