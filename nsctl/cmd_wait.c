#include "nsctl/command.h"
#include "nsctl/follow.h"

static bool run(const NsCall *call, GError **error)
{
    uint64_t job = ns_client_job_id(call->client, call->arguments[0], error);
    return job &&
           ns_follow(call->client,
                     &(NsFollowing){ .request = { job, .to_end = true, .files = true }, .json = call->json },
                     error);
}

const NsCommand ns_command_wait = {
    .name = "wait",
    .summary = "Wait until a job ends, and fetch its files; the exit status says how it ended",
    .examples = "  nsctl wait 12\n"
                "  nsctl wait frames && nsctl output frames\n",
    .takes = NS_TAKES_JOB,
    .run = run,
};
