#include "planner/nearness/region.h"

#include <math.h>

#define BEST_AVAILABILITY 0.99 /* no server is perfect, which keeps chains of them short */
#define FAVOURED_AVAILABILITY 0.995
#define LEAST_AVAILABILITY 0.5
#define HAZARD_WEIGHT 0.15 /* it takes about five times the hazard to move a server */
#define ASSUMED_INSIDE 10  /* times the link's speed, where a label says so and no probe got through */

/* The head, the site's link, and a switch for its nodes. Returns the switch. */
static uint32_t draw_link(NsNetwork *network, const NsSite *site)
{
    g_autofree char *name = ns_site_name(site);
    network->head = ns_network_add_switch(network, "head");
    uint32_t hub = ns_network_add_switch(network, name);
    ns_network_add_link(network,
                        (NsNetworkLink){ network->head, hub, site->link.round_trip / 2,
                                         site->link.bandwidth > 0 ? site->link.bandwidth : INFINITY, 1 });
    return hub;
}

static uint32_t attach(NsNetwork *network, const NsSite *site, uint32_t hub, const char *name)
{
    double bandwidth =
        site->inside.bandwidth > 0 ? site->inside.bandwidth : ASSUMED_INSIDE * site->link.bandwidth;
    uint32_t vertex = ns_network_add_node(network, name);
    ns_network_add_link(network, (NsNetworkLink){ hub, vertex, site->inside.round_trip / 4,
                                                  bandwidth > 0 ? bandwidth : INFINITY, 1 });
    return vertex;
}

/* What the topology has and the pool has not is only a way for data. */
static NsNetwork *copy_empty(const NsNetwork *topology)
{
    NsNetwork *network = ns_network_copy(topology);
    for (uint32_t i = 0; i < network->vertices->len; i++)
        ns_network_vertex(network, i)->works = ns_network_vertex(network, i)->may_serve = false;
    return network;
}

static double least_hazard(const GArray *residents)
{
    double least = INFINITY;
    for (guint i = 0; i < residents->len; i++)
        if (g_array_index(residents, NsResident, i).may_serve)
            least = fmin(least, g_array_index(residents, NsResident, i).hazard);
    return least;
}

/* A group goes on from its bytes when its server fails, so even the most unreliable site is better off with
 * one. A hazard only ranks a node against the best, and only if it would tell within `exposure` seconds. */
static double availability_of(double hazard, double least, double exposure)
{
    if (!(hazard > least))
        return 1;
    return fmax(fmax(exp((least - hazard) * exposure), pow(least / hazard, HAZARD_WEIGHT)),
                LEAST_AVAILABILITY);
}

static void note_present(NsRegion *region, const GArray *residents, GHashTable *vertices)
{
    while (region->present->len < region->network->vertices->len)
        g_array_append_vals(region->present, &(uint32_t){ NS_NO_VERTEX }, 1);
    for (guint i = 0; i < residents->len; i++) {
        const NsResident *resident = &g_array_index(residents, NsResident, i);
        void *source = GUINT_TO_POINTER(region->network->head);
        if (resident->placed &&
            (!resident->source ||
             g_hash_table_lookup_extended(vertices, GUINT_TO_POINTER(resident->source), NULL, &source)))
            g_array_index(region->present, uint32_t,
                          GPOINTER_TO_UINT(g_hash_table_lookup(vertices, GUINT_TO_POINTER(resident->node)))) =
                GPOINTER_TO_UINT(source);
    }
}

NsRegion *ns_region_draw(const NsSite *site, const NsNetwork *topology, const GArray *residents)
{
    bool mapped = site->id == NS_SITE_MAPPED;
    NsRegion *region = g_new(NsRegion, 1);
    *region =
        (NsRegion){ site->id, site->changes, mapped ? copy_empty(topology) : ns_network_new(),
                    g_array_new(FALSE, TRUE, sizeof(NsNodeId)), g_array_new(FALSE, FALSE, sizeof(uint32_t)) };
    NsNetwork *network = region->network;
    uint32_t hub = mapped ? NS_NO_VERTEX : draw_link(network, site);
    double exposure = NS_NOMINAL_INPUT / (site->link.bandwidth > 0 ? site->link.bandwidth : NS_FAST_LINK);
    double least = least_hazard(residents);
    g_autoptr(GHashTable) vertices = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < residents->len; i++) {
        const NsResident *resident = &g_array_index(residents, NsResident, i);
        const NsVertex *stated = mapped ? ns_network_vertex(topology, resident->vertex) : NULL;
        bool itself = stated && g_str_equal(stated->name, resident->name);
        uint32_t index = itself ? resident->vertex
                                : attach(network, site, mapped ? resident->vertex : hub, resident->name);
        NsVertex *vertex = ns_network_vertex(network, index);
        vertex->works = true;
        vertex->may_serve = resident->may_serve && (!itself || stated->may_serve);
        vertex->availability *= resident->favoured
                                    ? FAVOURED_AVAILABILITY
                                    : BEST_AVAILABILITY * availability_of(resident->hazard, least, exposure);
        g_array_set_size(region->nodes, network->vertices->len);
        g_array_index(region->nodes, NsNodeId, index) = resident->node;
        g_hash_table_insert(vertices, GUINT_TO_POINTER(resident->node), GUINT_TO_POINTER(index));
    }
    g_array_set_size(region->nodes, network->vertices->len);
    note_present(region, residents, vertices);
    return region;
}

void ns_region_free(NsRegion *region)
{
    g_clear_pointer(&region->plan, ns_placement_free);
    ns_network_free(region->network);
    g_array_unref(region->nodes);
    g_array_unref(region->present);
    g_free(region);
}

void ns_region_search(NsRegion *region)
{
    NsPlaceQuery query = { NS_NOMINAL_DEMAND, .present = (const uint32_t *)region->present->data };
    region->plan = ns_place(region->network, &query);
}

NsNodeId ns_region_node(const NsRegion *region, uint32_t vertex)
{
    return vertex == NS_NO_VERTEX ? 0 : g_array_index(region->nodes, NsNodeId, vertex);
}

NsNodeId ns_region_source(const NsRegion *region, uint32_t vertex)
{
    return ns_region_node(region, region->plan->source[vertex]);
}

void ns_region_drop(NsRegion *region, uint32_t vertex)
{
    ns_placement_mend(region->plan, region->network, NS_NOMINAL_DEMAND, vertex);
    ns_network_vertex(region->network, vertex)->works =
        ns_network_vertex(region->network, vertex)->may_serve = false;
}
