#include "nsctl/command.h"
#include "nsctl/show.h"

#include <stdio.h>

static char *valid;

static const GOptionEntry options[] = {
    NS_OPTION_TEXT("valid", &valid, "DURATION", "For how long it lets nodes in (default: 1d)"),
    G_OPTION_ENTRY_NULL,
};

static bool run(const NsCall *call, GError **error)
{
    double seconds;
    if (!ns_parse_duration("--valid", valid ? valid : "1d", &seconds, error))
        return false;
    g_autoptr(json_object) answer =
        ns_client_query(call->client, "token", NULL, (uint64_t)(seconds * 1000), error);
    if (answer && !ns_show_json(call->json, answer))
        puts(ns_json_text(answer, "token"));
    return answer != NULL;
}

const NsCommand ns_command_token = {
    .name = "token",
    .summary = "Print a token with which any number of nodes can join",
    .examples = "  nsctl token > token.txt        then, on each node: nsagent --join-file token.txt\n"
                "  nsctl token --valid 10m\n",
    .options = { options },
    .run = run,
};
