#include "common/policy.h"
#include "nsctl/command.h"
#include "nsctl/show.h"

#include <stdio.h>

static bool run(const NsCall *call, GError **error)
{
    g_autoptr(json_object) list = json_object_new_array();
    int width = 0;
    for (NsPolicyId id = 0; id < NS_POLICIES; id++) {
        json_object *item = ns_json_add_item(list);
        ns_json_set_text(item, "name", ns_policies[id].name);
        ns_json_set_text(item, "summary", ns_policies[id].summary);
        ns_json_set_bool(item, "takes_survival", ns_policies[id].reliable);
        ns_json_set_bool(item, "cuts_ranges", !ns_policies[id].heuristic);
        width = MAX(width, (int)strlen(ns_policies[id].name));
    }
    if (!ns_show_json(call->json, list))
        for (NsPolicyId id = 0; id < NS_POLICIES; id++)
            printf("%-*s  %s\n", width, ns_policies[id].name, ns_policies[id].summary);
    return true;
}

const NsCommand ns_command_policies = {
    .name = "policies",
    .summary = "List the policies that --policy takes",
    .examples = "  nsctl policies\n"
                "  nsctl run --policy barrier --range 1-1000000 -- ./search {first} {last}\n",
    .run = run,
};
