#include "nsctl/command.h"
#include "nsctl/show.h"

static bool run(const NsCall *call, GError **error)
{
    for (char **job = call->arguments; *job; job++) {
        g_autoptr(json_object) status = ns_client_query(call->client, "cancel", *job, 0, error);
        if (!status)
            return false;
        bool cancelled = g_str_equal(ns_json_text(status, "state"), "cancelled");
        if (!ns_show_json(call->json, status))
            ns_say(cancelled ? "job %s is cancelled" : "job %s had ended already",
                   ns_json_text(status, "id"));
    }
    return true;
}

const NsCommand ns_command_cancel = {
    .name = "cancel",
    .summary = "Stop jobs; what they have finished is kept",
    .examples = "  nsctl cancel last\n"
                "  nsctl cancel 12 13 frames\n",
    .takes = NS_TAKES_JOBS,
    .run = run,
};
