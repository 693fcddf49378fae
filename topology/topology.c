#include "topology/draft.h"

#include "common/quantity.h"
#include "common/quote.h"
#include "common/text.h"

#include <math.h>

void ns_topology_free(NsTopology *topology)
{
    if (!topology)
        return;
    ns_network_free(topology->network);
    g_array_unref(topology->positions);
    g_ptr_array_unref(topology->assumed);
    g_free(topology->part);
    g_free(topology);
}

void ns_topology_assume(NsTopology *topology, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(topology->assumed, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

bool ns_topology_add_vertex(NsTopology *topology, const char *name, GError **error)
{
    if (topology->positions->len == NS_MAX_VERTICES)
        return ns_fail(error, NS_ERROR_USAGE, "a network may have at most %s vertices",
                       ns_count_text(NS_MAX_VERTICES).text);
    NsPosition unknown = { NAN, NAN };
    g_array_append_val(topology->positions, unknown);
    NsVertex *vertex = ns_network_vertex(topology->network, ns_network_add_node(topology->network, name));
    vertex->speed = vertex->availability = NAN;
    return true;
}

bool ns_topology_add_link(NsTopology *topology, NsNetworkLink link, GError **error)
{
    if (topology->network->links->len == NS_MAX_LINKS)
        return ns_fail(error, NS_ERROR_USAGE, "a network may have at most %s links",
                       ns_count_text(NS_MAX_LINKS).text);
    if (link.from != link.to)
        ns_network_add_link(topology->network, link);
    return true;
}

static bool set_role(NsNetwork *network, uint32_t index, const char *role, GError **error)
{
    NsVertex *vertex = ns_network_vertex(network, index);
    if (!g_ascii_strcasecmp(role, "head")) {
        if (network->head != NS_NO_VERTEX && network->head != index)
            return ns_fail(error, NS_ERROR_USAGE, "%s is the head already",
                           ns_network_vertex(network, network->head)->name);
        network->head = index;
    } else if (!g_ascii_strcasecmp(role, "switch") || !g_ascii_strcasecmp(role, "router")) {
        vertex->works = vertex->may_serve = false;
    } else if (!g_ascii_strcasecmp(role, "client")) {
        vertex->may_serve = false;
    } else if (*role && g_ascii_strcasecmp(role, "node") != 0) {
        g_autofree char *quoted = ns_quote(role);
        return ns_fail(error, NS_ERROR_USAGE, "the role is %s; give head, node, client or switch", quoted);
    }
    return true;
}

bool ns_topology_describe(NsTopology *topology, uint32_t index, const char *role, double speed,
                          double availability, GError **error)
{
    if (availability == 0)
        return ns_fail(error, NS_ERROR_USAGE,
                       "a vertex needs an availability above 0; leave out one that is never up");
    NsVertex *vertex = ns_network_vertex(topology->network, index);
    vertex->speed = isnan(speed) ? vertex->speed : speed;
    vertex->availability = isnan(availability) ? vertex->availability : availability;
    return set_role(topology->network, index, role, error);
}

/* As nsctl-graph names it, or NULL for CSV. */
static const char *graph_format(const char *text)
{
    if (text[strspn(text, " \t\r\n")] == '<')
        return "graphml";
    g_autofree char *start = g_strndup(text, 4096);
    return g_regex_match_simple("^[ \\t]*graph\\s*\\[", start, G_REGEX_MULTILINE | G_REGEX_RAW, 0) ? "gml"
                                                                                                   : NULL;
}

static bool has_node(const NsNetwork *network)
{
    for (uint32_t v = 0; v < network->vertices->len; v++)
        if (ns_network_vertex(network, v)->works)
            return true;
    return false;
}

NsTopology *ns_topology_read(const char *path, GError **error)
{
    g_autoptr(GString) text =
        ns_text_load(path, NS_MAX_TOPOLOGY, "leave out what a placement does not need", error);
    if (!text || !ns_text_decode(path, text, error))
        return NULL;
    g_autoptr(NsTopology) topology = g_new0(NsTopology, 1);
    topology->network = ns_network_new();
    topology->positions = g_array_new(FALSE, FALSE, sizeof(NsPosition));
    topology->assumed = g_ptr_array_new_with_free_func(g_free);
    const char *format = graph_format(text->str);
    bool parallel = false;
    if (!(format ? ns_topology_read_graph(topology, path, format, text, &parallel, error)
                 : ns_topology_read_csv(topology, path, text->str, error)))
        return NULL;
    if (!has_node(topology->network)) {
        ns_fail(error, NS_ERROR_USAGE, "%s: the network has no node", path);
        return NULL;
    }
    ns_topology_complete(topology, parallel);
    return g_steal_pointer(&topology);
}

static uint32_t central_node(const NsTopology *topology, NsDemand demand)
{
    g_autoptr(NsNetwork) largest = ns_network_copy(topology->network);
    bool may_serve = false;
    for (uint32_t v = 0; v < largest->vertices->len; v++) {
        NsVertex *vertex = ns_network_vertex(largest, v);
        vertex->works &= topology->part[v] == 0;
        may_serve |= vertex->works && vertex->may_serve;
    }
    for (uint32_t v = 0; v < largest->vertices->len && !may_serve; v++)
        ns_network_vertex(largest, v)->may_serve = true;
    g_autoptr(NsPlacement) centre = ns_flow_centre(largest, &(NsPlaceQuery){ demand, .servers = 1 });
    return g_array_index(centre->servers, uint32_t, 0);
}

bool ns_topology_choose_head(NsTopology *topology, const char *name, NsDemand demand, GError **error)
{
    NsNetwork *network = topology->network;
    if (name) {
        g_autofree char *quoted = ns_quote(name);
        network->head = ns_network_find(network, name);
        return network->head != NS_NO_VERTEX ||
               ns_fail(error, NS_ERROR_USAGE, "the head cannot be %s: no vertex has that name", quoted);
    }
    if (network->head == NS_NO_VERTEX) {
        network->head = central_node(topology, demand);
        ns_topology_assume(topology, "No head is named, so the data starts at the most central node, %s.",
                           ns_network_vertex(network, network->head)->name);
    }
    return true;
}
