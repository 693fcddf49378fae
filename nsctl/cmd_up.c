#include "common/files.h"
#include "nsctl/command.h"
#include "nsctl/pool.h"
#include "nsctl/show.h"

static char *nodes, *cpus, *listen_on;

static const GOptionEntry options[] = {
    NS_OPTION_TEXT("nodes", &nodes, "N", "Agents on this machine (at first: 1)"),
    NS_OPTION_TEXT("cpus", &cpus, "N", "Subtasks at once on each (at first: the CPUs, shared out)"),
    NS_OPTION_TEXT("listen", &listen_on, "HOST:PORT", "Let agents on other machines join here"),
    G_OPTION_ENTRY_NULL,
};

static bool run(const NsCall *call, GError **error)
{
    NsClient *client = call->client;
    uint64_t node_count = 0;
    uint64_t cpu_count = 0;
    if ((nodes && !ns_parse_count("--nodes", nodes, 1, 256, &node_count, error)) ||
        (cpus && !ns_parse_count("--cpus", cpus, 1, NS_MAX_CPUS, &cpu_count, error)))
        return false;
    if (!client->named) {
        g_free(client->folder);
        client->folder = ns_state_of_user("head");
    }
    if (!ns_pool_up(client, &(NsPoolShape){ (unsigned)node_count, (unsigned)cpu_count, listen_on }, error))
        return false;
    g_autoptr(json_object) list = ns_client_query(client, "nodes", NULL, 0, error);
    if (list && !ns_show_json(call->json, list))
        ns_say("the pool in %s is up; `nsctl nodes` lists its nodes, and `nsctl down` stops it",
               client->folder);
    return list != NULL;
}

const NsCommand ns_command_up = {
    .name = "up",
    .summary = "Start a pool of your own on this machine; it remembers its options",
    .examples = "  nsctl up\n"
                "  nsctl up --nodes 4\n"
                "  nsctl up --listen 0.0.0.0:7439 && nsctl token\n",
    .options = { options },
    .run = run,
};
