#include "nsctl/command.h"
#include "nsctl/show.h"

static const NsColumn columns[] = {
    { "NAME", "name", NS_SHOW_TEXT },
    { "STATE", "state", NS_SHOW_TEXT },
    { "CAUSE", "cause", NS_SHOW_TEXT },
    { "SINCE", "since", NS_SHOW_TIME },
    { "CPUS", "cpus", NS_SHOW_COUNT },
    { "RUNNING", "running", NS_SHOW_COUNT },
    { "FAILURES", "failures", NS_SHOW_COUNT },
    { "MTBF", "mtbf", NS_SHOW_DURATION },
    { "SERVER", "server", NS_SHOW_TEXT },
    { "SERVES", "serves", NS_SHOW_COUNT },
    { "ARCH", "architecture", NS_SHOW_TEXT },
    { "LATENCY", "latency", NS_SHOW_DURATION },
    { "BANDWIDTH", "bandwidth", NS_SHOW_RATE },
    { "NOTE", "note", NS_SHOW_TEXT },
    { NULL },
};

static bool run(const NsCall *call, GError **error)
{
    g_autoptr(json_object) nodes = ns_client_query(call->client, "nodes", NULL, 0, error);
    if (!nodes || ns_show_json(call->json, nodes))
        return nodes != NULL;
    ns_show_table(nodes, columns);
    if (!ns_json_length(nodes))
        ns_say("no nodes yet; give `nsagent --join` what `nsctl token` prints");
    return true;
}

const NsCommand ns_command_nodes = {
    .name = "nodes",
    .summary = "List the pool's nodes",
    .examples = "  nsctl nodes\n"
                "  nsctl nodes --json\n",
    .run = run,
};
