#include "planner/centre/network.h"

static void clear_vertex(void *vertex)
{
    g_free(((NsVertex *)vertex)->name);
}

NsNetwork *ns_network_new(void)
{
    NsNetwork *network = g_new(NsNetwork, 1);
    network->vertices = g_array_new(FALSE, FALSE, sizeof(NsVertex));
    network->links = g_array_new(FALSE, FALSE, sizeof(NsNetworkLink));
    network->head = NS_NO_VERTEX;
    g_array_set_clear_func(network->vertices, clear_vertex);
    return network;
}

void ns_network_free(NsNetwork *network)
{
    if (!network)
        return;
    g_array_unref(network->vertices);
    g_array_unref(network->links);
    g_free(network);
}

NsNetwork *ns_network_copy(const NsNetwork *network)
{
    NsNetwork *copy = ns_network_new();
    g_array_append_vals(copy->vertices, network->vertices->data, network->vertices->len);
    g_array_append_vals(copy->links, network->links->data, network->links->len);
    copy->head = network->head;
    for (uint32_t v = 0; v < copy->vertices->len; v++)
        ns_network_vertex(copy, v)->name = g_strdup(ns_network_vertex(network, v)->name);
    return copy;
}

static uint32_t add_vertex(NsNetwork *network, const char *name, bool works)
{
    NsVertex vertex = {
        .name = g_strdup(name), .speed = 1, .availability = 1, .works = works, .may_serve = works
    };
    g_array_append_val(network->vertices, vertex);
    return network->vertices->len - 1;
}

uint32_t ns_network_add_node(NsNetwork *network, const char *name)
{
    return add_vertex(network, name, true);
}

uint32_t ns_network_add_switch(NsNetwork *network, const char *name)
{
    return add_vertex(network, name, false);
}

void ns_network_add_link(NsNetwork *network, NsNetworkLink link)
{
    g_array_append_val(network->links, link);
}

uint32_t ns_network_find(const NsNetwork *network, const char *name)
{
    for (uint32_t v = 0; v < network->vertices->len; v++)
        if (g_str_equal(ns_network_vertex(network, v)->name, name))
            return v;
    return NS_NO_VERTEX;
}
