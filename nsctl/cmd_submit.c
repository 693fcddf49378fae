#include "nsctl/command.h"
#include "nsctl/draft.h"

#include <inttypes.h>
#include <stdio.h>

static bool run(const NsCall *call, GError **error)
{
    g_autoptr(NsDraft) draft = ns_draft_new(call->arguments, error);
    if (!draft)
        return false;
    if (draft->dry_run)
        return ns_draft_print(draft, call->json, error);
    uint64_t job = ns_draft_submit(draft, call->client, error);
    if (job)
        printf(call->json ? "{\"id\":%" PRIu64 "}\n" : "%" PRIu64 "\n", job);
    return job != 0;
}

const NsCommand ns_command_submit = {
    .name = "submit",
    .summary = "Submit a job, print its id and return",
    .examples = "  nsctl submit --name frames --array 1-500 -- ./render {}\n"
                "  job=$(nsctl submit --each-line urls.txt -- wget -q) && nsctl wait $job\n"
                "  nsctl submit --after frames -f publish.flow\n",
    .takes = NS_TAKES_COMMAND,
    .options = { ns_draft_options, ns_policy_options, ns_sandbox_options, ns_flow_options },
    .run = run,
};
