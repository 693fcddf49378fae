#include "nsctl/command.h"
#include "nsctl/show.h"

static bool run(const NsCall *call, GError **error)
{
    g_autoptr(json_object) status = ns_client_query(call->client, "status", call->arguments[0], 0, error);
    if (status && !ns_show_json(call->json, status))
        ns_show_job(status);
    return status != NULL;
}

const NsCommand ns_command_status = {
    .name = "status",
    .summary = "Show how far a job has come, and which node did what",
    .examples = "  nsctl status last\n"
                "  nsctl status --json 12\n",
    .takes = NS_TAKES_JOB,
    .run = run,
};
