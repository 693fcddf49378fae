#include "nsctl/command.h"
#include "nsctl/show.h"
#include "nsctl/show_place.h"
#include "topology/describe.h"

#include <math.h>

#define USUAL_BYTES (1U << 30)
#define MOST_SERVERS 5000

static char *servers, *bytes, *own, *head, *svg;

static const GOptionEntry options[] = {
    NS_OPTION_TEXT("servers", &servers, "K", "Place this many (default: as many as pay)"),
    NS_OPTION_TEXT("bytes", &bytes, "SIZE",
                   "The input that every node needs (default: 1G; 0 if no link has a bandwidth)"),
    NS_OPTION_TEXT("own", &own, "SIZE", "The input for one node of mean speed alone (default: 0)"),
    NS_OPTION_TEXT("head", &head, "NAME", "The vertex where the data starts"),
    NS_OPTION_TEXT("svg", &svg, "FILE", "Draw the network with its groups"),
    G_OPTION_ENTRY_NULL,
};

static bool read_query(NsTopology *topology, NsPlaceQuery *query, GError **error)
{
    uint64_t count = 0, common = topology->has_bandwidth || head ? USUAL_BYTES : 0, each = 0;
    if ((servers && !ns_parse_count("--servers", servers, 1, MOST_SERVERS, &count, error)) ||
        (bytes && !ns_parse_size("--bytes", bytes, &common, error)) ||
        (own && !ns_parse_size("--own", own, &each, error)))
        return false;
    if (!bytes)
        g_ptr_array_add(
            topology->assumed,
            g_strdup(common ? "Every node needs 1G; --bytes sets that."
                            : "Only latency and availability count; --bytes gives an input's size."));
    *query = (NsPlaceQuery){ { (double)common, (double)each, NS_RELAY_DELAY }, .servers = (uint32_t)count };
    return true;
}

/* A node outside the largest part: often a name that was mistyped once. */
static const char *outsider(const NsTopology *topology)
{
    uint32_t v = 0;
    while (topology->part[v] == 0 || !ns_network_vertex(topology->network, v)->works)
        v++;
    return ns_network_vertex(topology->network, v)->name;
}

static bool check_reach(const char *path, const NsTopology *topology, const NsPlaceView *view,
                        uint32_t wanted, GError **error)
{
    guint placed = view->placement->servers->len;
    if (placed < wanted || (view->centre && placed == 0))
        return ns_fail(error, NS_ERROR_USAGE, "%s: only %u of its nodes can serve%s", path, placed,
                       view->centre ? "" : " beside the head");
    if (!view->centre || isfinite(view->placement->worst))
        return true;
    if (topology->parts == 1)
        return ns_fail(error, NS_ERROR_USAGE, "%s: a route's availability is too close to 0", path);
    return ns_fail(error, NS_ERROR_USAGE,
                   "%s falls into %u parts that no route joins, and %s is outside the largest; give "
                   "--servers %u or more, "
                   "and let a node of each serve",
                   path, topology->parts, outsider(topology), topology->parts);
}

static json_object *place_on_paper(const char *path, GError **error)
{
    g_autoptr(NsTopology) topology = ns_topology_read(path, error);
    NsPlaceQuery query;
    if (!topology || !read_query(topology, &query, error))
        return NULL;
    bool named = head || topology->network->head != NS_NO_VERTEX;
    NsPlaceView view = {
        .network = topology->network,
        .demand = query.demand,
        .centre = query.demand.common == 0 || (servers && !named),
        .counted = servers,
        .drawn = svg,
        .positions = topology->positions,
        .assumed = topology->assumed,
    };
    view.head_serves = !view.centre && !named;
    if ((head || !view.centre) && !ns_topology_choose_head(topology, head, query.demand, error))
        return NULL;
    if (view.centre && query.demand.common > 0)
        g_ptr_array_add(topology->assumed,
                        g_strdup("No head is named, so the servers have the data already and "
                                 "links are not shared; --head counts both."));
    g_autoptr(NsPlacement) placement = (view.centre ? ns_flow_centre : ns_place)(topology->network, &query);
    view.placement = placement;
    return check_reach(path, topology, &view, query.servers, error) ? ns_place_describe(&view) : NULL;
}

static json_object *place_live(NsClient *client, GError **error)
{
    if (servers || bytes || own || head) {
        ns_fail(error, NS_ERROR_USAGE,
                "--servers, --bytes, --own and --head are for a network in a FILE; without one, the pool's "
                "own servers are shown");
        return NULL;
    }
    return ns_client_query(client, "place", NULL, svg != NULL, error);
}

static bool run(const NsCall *call, GError **error)
{
    g_autoptr(json_object) answer =
        call->arguments[0] ? place_on_paper(call->arguments[0], error) : place_live(call->client, error);
    if (!answer || (svg && !ns_draw_place(answer, svg, error)))
        return false;
    json_object_object_del(answer, "drawing");
    if (!ns_show_json(call->json, answer))
        ns_show_place(answer);
    return true;
}

const NsCommand ns_command_place = {
    .name = "place",
    .summary = NS_PLACE_SUMMARY,
    .examples = "  nsctl place\n"
                "  nsctl place --head office --bytes 20G --svg plan.svg network.csv\n"
                "  nsctl place --servers 3 --bytes 0 --json Geant2012.graphml\n",
    .takes = NS_TAKES_OPTIONAL_FILE,
    .options = { options },
    .run = run,
};
