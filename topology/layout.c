#include "topology/layout.h"

#include <math.h>

#define GOLDEN_ANGLE 2.39996
#define NUDGE 0.04 /* of the map: how far from its neighbour a vertex of unknown position goes */

/* The routes from the root. Each part that they miss hangs from the root too. */
typedef struct {
    uint32_t count;
    uint32_t *parent;
    uint32_t *order; /* parents before their children, the root first */
} Tree;

static void find_parents(Tree *tree, const NsNetwork *network, uint32_t root)
{
    g_autoptr(NsRouter) router = ns_router_new(network);
    for (uint32_t v = 0; v < tree->count; v++)
        tree->parent[v] = NS_NO_VERTEX;
    for (uint32_t i = 0; i < tree->count; i++) {
        uint32_t start = (root + i) % tree->count;
        if (tree->parent[start] != NS_NO_VERTEX)
            continue;
        const NsRoute *routes = ns_routes_from(router, start);
        tree->parent[start] = root;
        for (uint32_t v = 0; v < tree->count; v++)
            if (routes[v].arc != NS_NO_ARC)
                tree->parent[v] = ns_arc_start(network, routes[v].arc);
    }
}

static void find_order(Tree *tree, uint32_t root)
{
    g_autofree bool *listed = g_new0(bool, tree->count);
    listed[root] = true;
    tree->order[0] = root;
    for (uint32_t v = 0, end = 1; v < tree->count; v++) {
        for (uint32_t above = v; !listed[above]; above = tree->parent[above])
            end++;
        for (uint32_t above = v, place = end; !listed[above]; above = tree->parent[above]) {
            tree->order[--place] = above;
            listed[above] = true;
        }
    }
}

/* Each leaf gets an equal angle, and each other vertex lies in the middle of its leaves. */
static void lay_rings(const Tree *tree, NsSpot *spots)
{
    g_autofree double *leaves = g_new0(double, tree->count);
    g_autofree double *next =
        g_new0(double, tree->count); /* the first leaf that is not yet given to a child */
    g_autofree double *depth = g_new0(double, tree->count);
    for (uint32_t i = tree->count; i-- > 1;) {
        uint32_t v = tree->order[i];
        leaves[v] = fmax(leaves[v], 1);
        leaves[tree->parent[v]] += leaves[v];
    }
    for (uint32_t i = 1; i < tree->count; i++) {
        uint32_t v = tree->order[i], parent = tree->parent[v];
        next[v] = next[parent];
        next[parent] += leaves[v];
        depth[v] = depth[parent] + 1;
        double angle = 2 * G_PI * (next[v] + leaves[v] / 2) / leaves[tree->order[0]];
        spots[v] = (NsSpot){ -depth[v] * cos(angle), depth[v] * sin(angle) };
    }
}

/* Vertices that are NaN stay so. */
static void normalise(NsSpot *spots, uint32_t count)
{
    NsSpot low = { INFINITY, INFINITY }, high = { -INFINITY, -INFINITY };
    for (uint32_t v = 0; v < count; v++) {
        low = (NsSpot){ fmin(low.x, spots[v].x), fmin(low.y, spots[v].y) };
        high = (NsSpot){ fmax(high.x, spots[v].x), fmax(high.y, spots[v].y) };
    }
    double side = fmax(fmax(high.x - low.x, high.y - low.y), 1e-9);
    for (uint32_t v = 0; v < count; v++)
        spots[v] = (NsSpot){ (spots[v].x - low.x) / side, (spots[v].y - low.y) / side };
}

/* False unless most positions are known. */
static bool lay_map(const Tree *tree, const GArray *positions, NsSpot *spots)
{
    double latitudes = 0, known = 0;
    for (uint32_t v = 0; positions && v < tree->count; v++) {
        NsPosition position = g_array_index(positions, NsPosition, v);
        if (!isnan(position.latitude + position.longitude)) {
            latitudes += position.latitude;
            known++;
        }
    }
    if (!positions || 2 * known <= tree->count)
        return false;
    for (uint32_t v = 0; v < tree->count; v++) {
        NsPosition position = g_array_index(positions, NsPosition, v);
        spots[v] =
            isnan(position.latitude + position.longitude)
                ? (NsSpot){ NAN, NAN }
                : (NsSpot){ position.longitude * cos(latitudes / known * G_PI / 180), -position.latitude };
    }
    normalise(spots, tree->count);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL); /* cells of a fine grid */
    for (uint32_t i = 0, nudged = 0; i < tree->count; i++) {
        NsSpot *spot = &spots[tree->order[i]];
        if (isnan(spot->x))
            *spot = i == 0 ? (NsSpot){ 0.5, 0.25 } : spots[tree->parent[tree->order[i]]];
        else if (g_hash_table_add(taken, GINT_TO_POINTER((int)(spot->x * 999) * 1000 + (int)(spot->y * 999))))
            continue;
        double angle = GOLDEN_ANGLE * nudged++, step = NUDGE * fmin(1, sqrt(50.0 / tree->count));
        *spot = (NsSpot){ spot->x + step * cos(angle), spot->y + step * sin(angle) };
    }
    return true;
}

NsSpot *ns_lay_out(const NsNetwork *network, const GArray *positions, uint32_t root)
{
    uint32_t count = network->vertices->len;
    g_autofree uint32_t *parent = g_new0(uint32_t, count);
    g_autofree uint32_t *order = g_new0(uint32_t, count);
    Tree tree = { count, parent, order };
    find_parents(&tree, network, root);
    find_order(&tree, root);
    NsSpot *spots = g_new0(NsSpot, count);
    if (!lay_map(&tree, positions, spots))
        lay_rings(&tree, spots);
    normalise(spots, count);
    return spots;
}
