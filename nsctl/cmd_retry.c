#include "nsctl/command.h"
#include "nsctl/show.h"

static gboolean force, fresh;

static const GOptionEntry options[] = {
    NS_OPTION_FLAG("force", &force, "Start the failed units of a --once job again too"),
    NS_OPTION_FLAG("fresh", &fresh, "Drop its checkpoints first"),
    G_OPTION_ENTRY_NULL,
};

static bool run(const NsCall *call, GError **error)
{
    g_autoptr(json_object) status =
        ns_client_query(call->client, "retry", call->arguments[0],
                        (force ? NS_RETRY_FORCE : 0) | (fresh ? NS_RETRY_FRESH : 0), error);
    if (!status || ns_show_json(call->json, status))
        return status != NULL;
    const char *id = ns_json_text(status, "id");
    uint64_t left =
        ns_json_count(status, "units") - ns_json_count(status, "done") - ns_json_count(status, "failed");
    if (left)
        ns_say("job %s has %s unit%s left; `nsctl wait %s` waits for it", id, ns_count_text(left).text,
               ns_plural(left), id);
    else
        ns_say("job %s has ended; see `nsctl status %s`", id, id);
    return true;
}

const NsCommand ns_command_retry = {
    .name = "retry",
    .summary = "Run the units of a job that failed or were cancelled, and only those",
    .examples = "  nsctl retry last && nsctl wait last && nsctl output last\n",
    .takes = NS_TAKES_JOB,
    .options = { options },
    .run = run,
};
