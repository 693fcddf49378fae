#include "nsctl/command.h"
#include "nsctl/follow.h"

static gboolean errors, tag, to_end;

static const GOptionEntry options[] = {
    NS_OPTION_FLAG("stderr", &errors, "Print the tasks' stderr instead"),
    NS_OPTION_FLAG("tag", &tag, "Start each line with its unit"),
    { "follow", 'f', 0, G_OPTION_ARG_NONE, &to_end, "Keep printing until the job ends", NULL },
    G_OPTION_ENTRY_NULL,
};

static bool run(const NsCall *call, GError **error)
{
    uint64_t job = ns_client_job_id(call->client, call->arguments[0], error);
    NsFollow request = { job, .streams = { [NS_STDOUT] = !errors, [NS_STDERR] = errors }, .to_end = to_end };
    return job && ns_follow(call->client, &(NsFollowing){ request, tag, call->json }, error);
}

const NsCommand ns_command_output = {
    .name = "output",
    .summary = "Print what a job's subtasks printed, in unit order",
    .examples = "  nsctl output last > results.txt\n"
                "  nsctl output --stderr --tag 12\n",
    .takes = NS_TAKES_JOB,
    .options = { options },
    .run = run,
};
