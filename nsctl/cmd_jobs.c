#include "nsctl/command.h"
#include "nsctl/show.h"

#define LATEST 20

static gboolean all;

static const GOptionEntry options[] = {
    NS_OPTION_FLAG("all", &all, "List every job, as --json does"),
    G_OPTION_ENTRY_NULL,
};

static const NsColumn columns[] = {
    { "ID", "id", NS_SHOW_ID },
    { "NAME", "name", NS_SHOW_TEXT },
    { "USER", "user", NS_SHOW_TEXT },
    { "STATE", "state", NS_SHOW_TEXT },
    { "DONE", "done", NS_SHOW_COUNT },
    { "FAILED", "failed", NS_SHOW_COUNT },
    { "UNITS", "units", NS_SHOW_COUNT },
    { "ELAPSED", "elapsed", NS_SHOW_DURATION },
    { "COMMAND", "command", NS_SHOW_LONG_TEXT },
    { NULL },
};

static bool run(const NsCall *call, GError **error)
{
    g_autoptr(json_object) jobs =
        ns_client_query(call->client, "jobs", NULL, all || call->json ? INT64_MAX : LATEST, error);
    if (!jobs || ns_show_json(call->json, jobs))
        return jobs != NULL;
    ns_show_table(jobs, columns);
    if (!ns_json_length(jobs))
        ns_say("no jobs yet");
    else if (!all && ns_json_length(jobs) >= LATEST)
        ns_say("--all also lists older jobs that have ended");
    return true;
}

const NsCommand ns_command_jobs = {
    .name = "jobs",
    .summary = "List the jobs that have not ended, and the latest ones",
    .examples = "  nsctl jobs\n"
                "  nsctl jobs --json\n",
    .options = { options },
    .run = run,
};
