#include "nsctl/command.h"
#include "nsctl/show.h"

static gboolean force;

static const GOptionEntry options[] = {
    NS_OPTION_FLAG("force", &force, "Even if it has returned files that nobody has fetched"),
    G_OPTION_ENTRY_NULL,
};

static bool run(const NsCall *call, GError **error)
{
    for (char **name = call->arguments; *name; name++) {
        /* By id, because a request may be repeated, and by then a name would stand for another job. */
        uint64_t job = ns_client_job_id(call->client, *name, error);
        g_autoptr(json_object) status =
            job ? ns_client_query_job(call->client, "delete", job, (uint64_t)force, error) : NULL;
        if (!status)
            return false;
        if (!ns_show_json(call->json, status))
            ns_say("job %s is deleted", ns_json_text(status, "id"));
    }
    return true;
}

const NsCommand ns_command_delete = {
    .name = "delete",
    .summary = "Forget jobs that have ended, with their output and inputs",
    .examples = "  nsctl delete 12 frames\n",
    .takes = NS_TAKES_JOBS,
    .options = { options },
    .run = run,
};
