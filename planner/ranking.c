#include "planner/ranking.h"

#include <glib.h>
#include <stdlib.h>

struct NsRanking {
    const double *costs;
    uint32_t units;
    uint32_t *order, *rank; /* the units, costliest first; and each unit's place there, from 1 */
    uint32_t *counts;       /* a Fenwick tree over those places */
    uint32_t held;
    double total;
};

static int compare_units(const void *left, const void *right, void *data)
{
    const double *costs = data;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return costs[a] != costs[b] ? (costs[a] < costs[b] ? 1 : -1) : (a > b) - (a < b);
}

NsRanking *ns_ranking_new(const double *costs, uint32_t units)
{
    NsRanking *ranking = g_new(NsRanking, 1);
    *ranking = (NsRanking){ costs, units, g_new(uint32_t, units), g_new(uint32_t, units),
                            g_new0(uint32_t, (size_t)units + 1) };
    for (uint32_t unit = 0; unit < units; unit++)
        ranking->order[unit] = unit;
    qsort_r(ranking->order, units, sizeof *ranking->order, compare_units, (void *)costs);
    for (uint32_t place = 0; place < units; place++)
        ranking->rank[ranking->order[place]] = place + 1;
    return ranking;
}

void ns_ranking_free(NsRanking *ranking)
{
    g_free(ranking->order);
    g_free(ranking->rank);
    g_free(ranking->counts);
    g_free(ranking);
}

void ns_ranking_count(NsRanking *ranking, uint64_t first, uint64_t end, int sign)
{
    for (uint64_t unit = first; unit < end; unit++) {
        for (uint32_t at = ranking->rank[unit]; at <= ranking->units; at += at & -at)
            ranking->counts[at] += (uint32_t)sign;
        ranking->held += (uint32_t)sign;
        ranking->total = ranking->held ? ranking->total + sign * ranking->costs[unit] : 0;
    }
}

double ns_ranking_total(const NsRanking *ranking)
{
    return MAX(ranking->total, 0);
}

/* Descends the tree to the last place before which at most `skipped` units are held, or, whichever comes
 * first, all cost more than `most`. Leaves in `skipped` how many fewer there were. */
static uint32_t descend(const NsRanking *ranking, double most, uint32_t *skipped)
{
    uint32_t at = 0;
    for (uint32_t stride = 1U << (g_bit_storage(ranking->units) - 1); stride; stride /= 2)
        if (at + stride <= ranking->units && ranking->counts[at + stride] <= *skipped &&
            ranking->costs[ranking->order[at + stride - 1]] > most) {
            at += stride;
            *skipped -= ranking->counts[at];
        }
    return at;
}

uint64_t ns_ranking_pick(const NsRanking *ranking, double most)
{
    uint32_t fitting = ranking->held;
    descend(ranking, most, &fitting);
    uint32_t skipped = ranking->held - MAX(fitting, 1);
    return ranking->order[descend(ranking, -1, &skipped)];
}
