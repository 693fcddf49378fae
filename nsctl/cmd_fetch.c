#include "nsctl/command.h"
#include "nsctl/follow.h"

static char *folder;
static gboolean again;

static const GOptionEntry options[] = {
    NS_OPTION_TEXT("to", &folder, "DIR", "Put them here instead of into the submit folder"),
    NS_OPTION_FLAG("again", &again, "Also those that were fetched before, while the head still has them"),
    G_OPTION_ENTRY_NULL,
};

static bool run(const NsCall *call, GError **error)
{
    uint64_t job = ns_client_job_id(call->client, call->arguments[0], error);
    if (job && folder && g_mkdir_with_parents(folder, 0777) != 0)
        return ns_fail_errno(error, NS_ERROR_USAGE, "--to: cannot create %s", folder);
    NsFollowing following = { .request = { job, .files = true, .again = again },
                              .json = call->json,
                              .folder = folder };
    return job && ns_follow(call->client, &following, error);
}

const NsCommand ns_command_fetch = {
    .name = "fetch",
    .summary = "Put the files that a sandboxed job has returned so far into its folder",
    .examples = "  nsctl fetch frames\n"
                "  nsctl fetch --to /scratch/results 12\n",
    .takes = NS_TAKES_JOB,
    .options = { options },
    .run = run,
};
