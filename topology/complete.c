/* What a file leaves open: missing values, repeated links, and which nodes can reach each other. */
#include "topology/draft.h"

#include "common/quantity.h"
#include "common/sort.h"

#include <math.h>

#define EARTH_RADIUS 6371e3 /* metres */
#define FIBRE_SPEED 2e8     /* metres a second */
#define LEAST_LATENCY 10e-6 /* seconds, between two vertices at one position */
#define USUAL_LATENCY 1e-3
#define USUAL_BANDWIDTH 125e6

#define COUNTED(count) ns_count_text(count).text, ns_plural(count)

static double *member(GArray *items, guint index, size_t offset)
{
    return (double *)(void *)(items->data + (size_t)index * g_array_get_element_size(items) + offset);
}

/* The lower median of a member's known values, or NaN. */
static double median(GArray *items, size_t offset)
{
    g_autoptr(GArray) known = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < items->len; i++)
        if (!isnan(*member(items, i, offset)))
            g_array_append_vals(known, member(items, i, offset), 1);
    ns_sort_by_number(known);
    return known->len ? g_array_index(known, double, (known->len - 1) / 2) : NAN;
}

/* Returns how many were missing. */
static guint fill(GArray *items, size_t offset, double value)
{
    guint missing = 0;
    for (guint i = 0; i < items->len; i++)
        if (isnan(*member(items, i, offset))) {
            *member(items, i, offset) = value;
            missing++;
        }
    return missing;
}

/* By the haversine formula; NaN if a position is unknown. */
static double distance(NsPosition from, NsPosition to)
{
    double radian = G_PI / 180;
    double north = sin((to.latitude - from.latitude) * radian / 2);
    double east = sin((to.longitude - from.longitude) * radian / 2);
    double square = north * north + cos(from.latitude * radian) * cos(to.latitude * radian) * east * east;
    return 2 * EARTH_RADIUS * asin(sqrt(CLAMP(square, 0, 1)));
}

static void fill_latencies(NsTopology *topology)
{
    GArray *links = topology->network->links;
    const NsPosition *positions = (const NsPosition *)(void *)topology->positions->data;
    guint derived = 0;
    for (guint i = 0; i < links->len; i++) {
        NsNetworkLink *link = ns_network_link(topology->network, i);
        double metres = isnan(link->latency) ? distance(positions[link->from], positions[link->to]) : NAN;
        if (!isnan(metres)) {
            link->latency = fmax(metres / FIBRE_SPEED, LEAST_LATENCY);
            derived++;
        }
    }
    if (derived)
        ns_topology_assume(topology,
                           "%s link%s without a latency: the distance between the ends, at 200 km/ms.",
                           COUNTED(derived));
    double usual = median(links, offsetof(NsNetworkLink, latency)),
           taken = isnan(usual) ? USUAL_LATENCY : usual;
    guint missing = fill(links, offsetof(NsNetworkLink, latency), taken);
    if (missing)
        ns_topology_assume(topology, "%s link%s without a latency or a position at each end: %s%s.",
                           COUNTED(missing), ns_duration_text(taken).text,
                           isnan(usual) ? "" : ", the median of the others");
}

static void fill_bandwidths(NsTopology *topology)
{
    GArray *links = topology->network->links;
    double usual = median(links, offsetof(NsNetworkLink, bandwidth));
    topology->has_bandwidth = !isnan(usual);
    guint missing = fill(links, offsetof(NsNetworkLink, bandwidth), isnan(usual) ? USUAL_BANDWIDTH : usual);
    if (missing && isnan(usual))
        ns_topology_assume(topology, "No link has a bandwidth: 1 Gbit/s each.");
    else if (missing)
        ns_topology_assume(topology, "%s link%s without a bandwidth: %g Mbit/s, the median of the others.",
                           COUNTED(missing), usual * 8e-6);
}

static void fill_the_rest(NsTopology *topology)
{
    NsNetwork *network = topology->network;
    guint links = fill(network->links, offsetof(NsNetworkLink, availability), 1);
    guint vertices = fill(network->vertices, offsetof(NsVertex, availability), 1);
    if (links)
        ns_topology_assume(topology, "%s link%s without an availability: always up.", COUNTED(links));
    if (vertices)
        ns_topology_assume(topology, "%s %s without an availability: always up.",
                           ns_count_text(vertices).text, vertices == 1 ? "vertex" : "vertices");
    double usual = median(network->vertices, offsetof(NsVertex, speed));
    guint nodes = 0;
    for (uint32_t v = 0; v < network->vertices->len; v++)
        nodes += ns_network_vertex(network, v)->works && isnan(ns_network_vertex(network, v)->speed);
    fill(network->vertices, offsetof(NsVertex, speed), isnan(usual) ? 1 : usual);
    if (nodes && !isnan(usual))
        ns_topology_assume(topology, "%s node%s without a speed: %g, the median of the others.",
                           COUNTED(nodes), usual);
}

/* Parallel links join if their latencies are equal. Otherwise they stay apart, and routes take the quicker.
 */
static void merge_links(NsTopology *topology, bool parallel)
{
    NsNetwork *network = topology->network;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* a pair's place in `links`, from 1 */
    guint kept = 0;
    for (guint i = 0; i < network->links->len; i++) {
        NsNetworkLink link = *ns_network_link(network, i);
        void *pair = GUINT_TO_POINTER(MIN(link.from, link.to) * NS_MAX_VERTICES + MAX(link.from, link.to));
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, pair));
        NsNetworkLink *earlier = place ? ns_network_link(network, place - 1) : NULL;
        if (earlier && !parallel) {
            *earlier = link;
        } else if (earlier && earlier->latency == link.latency &&
                   earlier->availability == link.availability) {
            earlier->bandwidth += link.bandwidth;
        } else {
            *ns_network_link(network, kept++) = link;
            g_hash_table_insert(places, pair, GUINT_TO_POINTER(kept));
        }
    }
    guint merged = network->links->len - kept;
    if (merged)
        ns_topology_assume(topology,
                           parallel ? "%s link%s parallel to another: their bandwidths add."
                                    : "%s link%s stated again: the last statement counts.",
                           COUNTED(merged));
    g_array_set_size(network->links, kept);
}

static uint32_t root_of(uint32_t *above, uint32_t vertex)
{
    while (above[vertex] != vertex)
        vertex = above[vertex] = above[above[vertex]];
    return vertex;
}

static void find_parts(NsTopology *topology)
{
    const NsNetwork *network = topology->network;
    uint32_t count = network->vertices->len, largest = 0;
    g_autofree uint32_t *above = g_new(uint32_t, count);
    g_autofree uint32_t *nodes = g_new0(uint32_t, count);
    for (uint32_t v = 0; v < count; v++)
        above[v] = v;
    for (guint i = 0; i < network->links->len; i++) {
        const NsNetworkLink *link = ns_network_link(network, i);
        uint32_t from = root_of(above, link->from), to = root_of(above, link->to);
        if (link->availability > 0)
            above[MAX(from, to)] = MIN(from, to);
    }
    for (uint32_t v = 0; v < count; v++)
        nodes[root_of(above, v)] += ns_network_vertex(network, v)->works;
    for (uint32_t v = 0; v < count; v++) {
        topology->parts += nodes[v] > 0;
        largest = nodes[v] > nodes[largest] ? v : largest;
    }
    topology->part = g_new(uint32_t, count);
    for (uint32_t v = 0; v < count; v++)
        topology->part[v] = root_of(above, v) == largest ? 0 : root_of(above, v) + 1;
}

void ns_topology_complete(NsTopology *topology, bool parallel)
{
    NsNetwork *network = topology->network;
    if (!parallel)
        merge_links(topology, false);
    fill_latencies(topology);
    fill_bandwidths(topology);
    fill_the_rest(topology);
    if (parallel)
        merge_links(topology, true);
    find_parts(topology);
    for (uint32_t v = 0; v < network->vertices->len && network->head == NS_NO_VERTEX; v++)
        if (!g_ascii_strcasecmp(ns_network_vertex(network, v)->name, "head"))
            network->head = v;
}
