#include "planner/nearness/picture.h"

#include "common/quantity.h"

#include <math.h>

#define MOST_SENTENCES 24

NsPicture ns_picture_start(const char *head)
{
    NsPicture picture = { ns_network_new(), .assumed = g_ptr_array_new_with_free_func(g_free) };
    picture.network->head = ns_network_add_switch(picture.network, head);
    picture.plan = ns_place_at(picture.network, NS_NOMINAL_DEMAND, NULL, 0);
    g_array_set_size(picture.plan->gains, 0);
    g_array_append_vals(picture.plan->gains, &(NsGain){ 0 }, 1);
    g_ptr_array_add(picture.assumed,
                    g_strdup_printf("Every node needs %s; the same servers carry inputs of any size.",
                                    ns_size_text(NS_NOMINAL_INPUT).text));
    return picture;
}

void ns_picture_clear(NsPicture *picture)
{
    ns_network_free(picture->network);
    ns_placement_free(picture->plan);
    g_ptr_array_unref(picture->assumed);
}

/* Of a region's vertex, when the region's start at `first`. All share the head. */
static uint32_t index_of(const NsPicture *picture, const NsNetwork *part, uint32_t first, uint32_t vertex)
{
    if (vertex == NS_NO_VERTEX)
        return vertex;
    return vertex == part->head ? picture->network->head : first + vertex - (vertex > part->head);
}

static void add_network(NsPicture *picture, const NsRegion *region)
{
    const NsNetwork *part = region->network;
    NsNetwork *whole = picture->network;
    NsPlacement *plan = picture->plan;
    uint32_t first = whole->vertices->len;
    plan->source = g_renew(uint32_t, plan->source, first + part->vertices->len);
    plan->seconds = g_renew(double, plan->seconds, first + part->vertices->len);
    for (uint32_t i = 0; i < part->vertices->len; i++) {
        if (i == part->head)
            continue;
        NsVertex vertex = *ns_network_vertex(part, i);
        uint32_t index = ns_network_add_switch(whole, vertex.name);
        vertex.name = ns_network_vertex(whole, index)->name;
        *ns_network_vertex(whole, index) = vertex;
        plan->source[index] = index_of(picture, part, first, region->plan->source[i]);
        plan->seconds[index] = region->plan->seconds[i];
    }
    for (uint32_t i = 0; i < part->links->len; i++) {
        NsNetworkLink link = *ns_network_link(part, i);
        link.from = index_of(picture, part, first, link.from);
        link.to = index_of(picture, part, first, link.to);
        ns_network_add_link(whole, link);
    }
    for (guint i = 0; i < region->plan->servers->len; i++) {
        uint32_t server = index_of(picture, part, first, g_array_index(region->plan->servers, uint32_t, i));
        g_array_append_val(plan->servers, server);
    }
}

/* The geometric mean, when the second has this share of the nodes. */
static double blend(double first, double second, double share)
{
    return pow(first, 1 - share) * pow(second, share);
}

static void add_times(NsPicture *picture, const NsPlacement *part, unsigned nodes)
{
    NsPlacement *plan = picture->plan;
    NsGain own = { 0, part->time, part->typical };
    NsGain without = part->servers->len ? g_array_index(part->gains, NsGain, 0) : own;
    picture->timed += nodes;
    double share = (double)nodes / picture->timed;
    NsGain *alone = &g_array_index(plan->gains, NsGain, 0);
    *alone =
        (NsGain){ 0, fmax(alone->seconds, without.seconds), blend(alone->typical, without.typical, share) };
    plan->worst = fmax(plan->worst, part->worst);
    plan->time = fmax(plan->time, own.seconds);
    plan->typical = blend(plan->typical, own.typical, share);
    g_array_set_size(plan->gains, 1);
    if (plan->servers->len)
        g_array_append_vals(plan->gains, &(NsGain){ plan->servers->len, plan->time, plan->typical }, 1);
}

static char *explain(const NsSite *site)
{
    g_autofree char *name = ns_site_name(site);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s: %u node%s", name, site->members->len, ns_plural(site->members->len));
    if (site->id == NS_SITE_MAPPED)
        g_string_append(text, ", with the file's figures");
    else if (site->link.bandwidth == 0)
        g_string_append(text, " on the head's machine or not measured, taken to need no time");
    else
        g_string_append_printf(text, ", probed at %s/s from the head",
                               ns_size_text((uint64_t)site->link.bandwidth).text);
    if (site->id != NS_SITE_HOME && site->inside.bandwidth > 0)
        g_string_append_printf(text, " and %s/s inside", ns_size_text((uint64_t)site->inside.bandwidth).text);
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

void ns_picture_add(NsPicture *picture, const NsSite *site, const NsRegion *region)
{
    add_network(picture, region);
    if (region->plan->typical > 0)
        add_times(picture, region->plan, site->members->len);
    if (picture->assumed->len < MOST_SENTENCES)
        g_ptr_array_add(picture->assumed, explain(site));
}
