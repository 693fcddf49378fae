/* drain, and its kin resume and revoke. */
#include "nsctl/command.h"
#include "nsctl/show.h"

static bool change(const NsCall *call, const char *verb, const char *outcome, GError **error)
{
    g_autoptr(json_object) nodes = ns_client_query_nodes(call->client, verb, call->arguments, 0, error);
    if (!nodes || ns_show_json(call->json, nodes))
        return nodes != NULL;
    for (size_t i = 0; i < ns_json_length(nodes); i++) {
        json_object *node = json_object_array_get_idx(nodes, i);
        uint64_t running = ns_json_count(node, "running");
        g_autofree char *rest =
            g_strdup_printf("; it still runs %s subtask%s", ns_count_text(running).text, ns_plural(running));
        ns_say("%s %s%s", ns_json_text(node, "name"), outcome, running ? rest : "");
    }
    return true;
}

static bool drain(const NsCall *call, GError **error)
{
    return change(call, "drain", "takes no new work", error);
}

static bool resume(const NsCall *call, GError **error)
{
    return change(call, "resume", "is neither drained nor in quarantine", error);
}

static bool revoke_keys(const NsCall *call, GError **error)
{
    return change(call, "revoke", "is shut out, and the token that it joined with is void", error);
}

const NsCommand ns_command_drain = {
    .name = "drain",
    .summary = "Give nodes no new work; what they have runs on",
    .examples = "  nsctl drain lab-3 lab-4\n",
    .takes = NS_TAKES_NODES,
    .run = drain,
};

const NsCommand ns_command_resume = {
    .name = "resume",
    .summary = "Give work again to nodes that are drained or in quarantine",
    .examples = "  nsctl resume lab-3\n",
    .takes = NS_TAKES_NODES,
    .run = resume,
};

const NsCommand ns_command_revoke = {
    .name = "revoke",
    .summary = "Shut nodes out of the pool at once, and keep their record",
    .examples = "  nsctl revoke stolen-laptop\n",
    .takes = NS_TAKES_NODES,
    .run = revoke_keys,
};
