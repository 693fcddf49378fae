#include "topology/describe.h"

#include "topology/layout.h"

#include <math.h>

#define MOST_IDLE_DRAWN 3000 /* links of a network in which those without a flow are drawn too */

static const char *name_of(const NsPlaceView *view, uint32_t vertex)
{
    return vertex == NS_NO_VERTEX ? NULL : ns_network_vertex(view->network, vertex)->name;
}

static uint32_t head_of(const NsPlaceView *view)
{
    return view->centre ? NS_NO_VERTEX : view->network->head;
}

/* The head, if there is one, and then the servers. */
static GArray *list_sources(const NsPlaceView *view)
{
    GArray *sources = g_array_copy(view->placement->servers);
    if (!view->centre)
        g_array_prepend_val(sources, view->network->head);
    return sources;
}

/* For each arc, how many nodes fetch across it: as placed, or all from the head. Free with g_free. */
static uint32_t *count_flows(const NsPlaceView *view, const GArray *sources, bool head_alone)
{
    const NsNetwork *network = view->network;
    g_autoptr(NsRouter) router = ns_router_new(network);
    uint32_t *flows = g_new0(uint32_t, 2 * (size_t)network->links->len + 1);
    for (guint i = 0; i < (head_alone ? 1 : sources->len); i++) {
        uint32_t source = g_array_index(sources, uint32_t, i);
        const NsRoute *routes = ns_routes_from(router, source);
        for (uint32_t node = 0; node < network->vertices->len; node++)
            if (head_alone ? view->placement->source[node] != NS_NO_VERTEX
                           : view->placement->source[node] == source)
                for (uint32_t v = node; routes[v].arc != NS_NO_ARC; v = ns_arc_start(network, routes[v].arc))
                    flows[routes[v].arc]++;
    }
    return flows;
}

/* The arc that needs longest for the common bytes; null if none needs any time. */
static json_object *describe_busiest(const NsPlaceView *view, const uint32_t *flows)
{
    uint32_t busiest = NS_NO_ARC;
    double most = 0;
    for (uint32_t arc = 0; arc < 2 * view->network->links->len; arc++) {
        double seconds = flows[arc] * view->demand.common / ns_arc_link(view->network, arc)->bandwidth;
        if (seconds > most) {
            most = seconds;
            busiest = arc;
        }
    }
    if (busiest == NS_NO_ARC)
        return NULL;
    json_object *link = json_object_new_object();
    ns_json_set_text(link, "from", name_of(view, ns_arc_start(view->network, busiest)));
    ns_json_set_text(link, "to", name_of(view, ns_arc_start(view->network, busiest ^ 1)));
    ns_json_set_real(link, "bandwidth", ns_arc_link(view->network, busiest)->bandwidth);
    ns_json_set_count(link, "copies", flows[busiest]);
    ns_json_set_real(link, "seconds", most);
    return link;
}

/* A further server can always stand idle, so the figures never rise. */
static void add_gains(json_object *answer, const NsPlaceView *view)
{
    const NsPlacement *placement = view->placement;
    json_object *list = ns_json_add_list(answer, "gains");
    NsGain before = { .seconds = INFINITY };
    for (guint i = 0; i < placement->gains->len; i++) {
        NsGain gain = g_array_index(placement->gains, NsGain, i);
        if (gain.servers == placement->servers->len)
            gain = (NsGain){ gain.servers, placement->time, placement->typical };
        else if (gain.seconds > before.seconds)
            gain = (NsGain){ gain.servers, before.seconds, before.typical };
        json_object *item = ns_json_add_item(list);
        ns_json_set_count(item, "servers", gain.servers + view->head_serves);
        ns_json_set_real(item, "seconds", gain.seconds);
        ns_json_set_real(item, "typical", view->centre ? NAN : gain.typical);
        ns_json_set_real(item, "gain", isinf(before.seconds) ? NAN : 1 - gain.seconds / before.seconds);
        before = gain;
    }
}

static void add_groups(json_object *answer, const NsPlaceView *view, const GArray *sources)
{
    const NsPlacement *placement = view->placement;
    json_object *groups = ns_json_add_list(answer, "groups");
    for (guint i = 0; i < sources->len; i++) {
        uint32_t source = g_array_index(sources, uint32_t, i);
        json_object *group = ns_json_add_item(groups);
        ns_json_set_text(group, "server", name_of(view, source));
        ns_json_set_text(group, "source", view->centre ? NULL : name_of(view, placement->source[source]));
        json_object *members = ns_json_add_list(group, "members");
        double seconds = 0;
        for (uint32_t v = 0; v < view->network->vertices->len; v++)
            if (placement->source[v] == source && v != source) {
                json_object_array_add(members, ns_json_new_text(name_of(view, v)));
                seconds = fmax(seconds, placement->seconds[v]);
            }
        ns_json_set_real(group, "seconds", seconds);
    }
}

static void add_nodes(json_object *answer, const NsPlaceView *view)
{
    const NsPlacement *placement = view->placement;
    json_object *unreached = ns_json_add_list(answer, "unreached");
    uint32_t nodes = 0, last = NS_NO_VERTEX;
    for (uint32_t v = 0; v < view->network->vertices->len; v++) {
        if (!ns_network_vertex(view->network, v)->works)
            continue;
        nodes++;
        if (placement->source[v] != NS_NO_VERTEX)
            last = last == NS_NO_VERTEX || placement->seconds[v] > placement->seconds[last] ? v : last;
        else if (v != head_of(view))
            json_object_array_add(unreached, ns_json_new_text(name_of(view, v)));
    }
    ns_json_set_text(answer, "last", name_of(view, last));
    ns_json_set_count(answer, "nodes", nodes);
    ns_json_set_count(answer, "switches", view->network->vertices->len - nodes);
    ns_json_set_count(answer, "links", view->network->links->len);
}

/* Vertices and groups are named by their places in their lists. */
static json_object *describe_drawing(const NsPlaceView *view, const GArray *sources, const uint32_t *flows)
{
    const NsNetwork *network = view->network;
    g_autofree NsSpot *spots =
        ns_lay_out(network, view->positions, sources->len ? g_array_index(sources, uint32_t, 0) : 0);
    g_autofree uint32_t *leads = g_new0(uint32_t, network->vertices->len); /* a group, from 1 */
    for (guint i = 0; i < sources->len; i++)
        leads[g_array_index(sources, uint32_t, i)] = i + 1;
    json_object *drawing = json_object_new_object(), *vertices = ns_json_add_list(drawing, "vertices");
    for (uint32_t v = 0; v < network->vertices->len; v++) {
        uint32_t source = view->placement->source[v];
        json_object *vertex = ns_json_add_item(vertices);
        ns_json_set_text(vertex, "name", name_of(view, v));
        ns_json_set_text(vertex, "role",
                         v == head_of(view)                     ? "head"
                         : leads[v]                             ? "server"
                         : ns_network_vertex(network, v)->works ? "node"
                                                                : "switch");
        ns_json_set_real(vertex, "x", spots[v].x);
        ns_json_set_real(vertex, "y", spots[v].y);
        if (leads[v] || source != NS_NO_VERTEX)
            ns_json_set_count(vertex, "group", leads[leads[v] ? v : source] - 1);
        if (leads[v] && source != NS_NO_VERTEX && source != v)
            ns_json_set_count(vertex, "source", source);
    }
    json_object *links = ns_json_add_list(drawing, "links");
    for (guint i = 0; i < network->links->len; i++) {
        uint32_t copies = flows[2 * i] + flows[2 * i + 1];
        if (copies == 0 && network->links->len > MOST_IDLE_DRAWN)
            continue;
        json_object *link = ns_json_add_item(links);
        ns_json_set_count(link, "from", ns_network_link(network, i)->from);
        ns_json_set_count(link, "to", ns_network_link(network, i)->to);
        ns_json_set_count(link, "copies", copies);
    }
    return drawing;
}

json_object *ns_place_describe(const NsPlaceView *view)
{
    const NsPlacement *placement = view->placement;
    g_autoptr(GArray) sources = list_sources(view);
    g_autofree uint32_t *flows = !view->centre || view->drawn ? count_flows(view, sources, false) : NULL;
    json_object *answer = json_object_new_object(), *servers = ns_json_add_list(answer, "servers");
    for (guint i = !view->centre && !view->head_serves; i < sources->len; i++)
        json_object_array_add(servers, ns_json_new_text(name_of(view, g_array_index(sources, uint32_t, i))));
    ns_json_set_real(answer, "worst", placement->worst);
    ns_json_set_text(answer, "head", name_of(view, head_of(view)));
    ns_json_set_real(answer, "time", view->centre ? NAN : placement->time);
    ns_json_set_real(answer, "typical", view->centre ? NAN : placement->typical);
    ns_json_set_bool(answer, "exact", placement->exact);
    ns_json_set_real(answer, "margin", view->counted ? NAN : NS_SERVER_MARGIN);
    ns_json_set_count(answer, "bytes", (uint64_t)view->demand.common);
    ns_json_set_count(answer, "own_bytes", (uint64_t)view->demand.own);
    add_nodes(answer, view);
    g_autofree uint32_t *alone = view->centre ? NULL : count_flows(view, sources, true);
    ns_json_set(answer, "busiest", alone ? describe_busiest(view, flows) : NULL);
    ns_json_set(answer, "busiest_alone", alone ? describe_busiest(view, alone) : NULL);
    add_gains(answer, view);
    add_groups(answer, view, sources);
    json_object *assumed = ns_json_add_list(answer, "assumed");
    for (guint i = 0; view->assumed && i < view->assumed->len; i++)
        json_object_array_add(assumed, ns_json_new_text(g_ptr_array_index(view->assumed, i)));
    if (view->drawn)
        ns_json_set(answer, "drawing", describe_drawing(view, sources, flows));
    return answer;
}
