#include "nsctl/command.h"
#include "nsctl/draft.h"
#include "nsctl/follow.h"
#include "nsctl/temporary.h"

#include <inttypes.h>

static gboolean tag;

static const GOptionEntry options[] = {
    NS_OPTION_FLAG("tag", &tag, "Start each line of output with its unit"),
    G_OPTION_ENTRY_NULL,
};

static void note_interrupt(int number)
{
    ns_interrupted = number;
}

/* The first signal cancels the job, and a second ends nsctl at once. */
static void catch_signal(int number)
{
    sigaction(number, &(struct sigaction){ .sa_handler = note_interrupt, .sa_flags = (int)SA_RESETHAND },
              NULL);
}

static bool cancel(NsClient *client, uint64_t job, GError **error)
{
    ns_interrupted = 0;
    client->patient = false;
    g_autoptr(json_object) status = ns_client_query_job(client, "cancel", job, 0, error);
    if (!status)
        g_prefix_error(error, "job %" PRIu64 " could not be cancelled: ", job);
    return status != NULL;
}

static bool run_job(const NsCall *call, NsDraft *draft, bool *pipe_closed, GError **error)
{
    bool is_temporary = !call->client->folder;
    g_autoptr(NsTemporaryPool) pool =
        is_temporary ? ns_temporary_start(call->client, draft->job.workflow != NULL, error) : NULL;
    if (is_temporary && !pool)
        return false;
    signal(SIGPIPE, SIG_IGN);
    catch_signal(SIGINT);
    if (is_temporary) /* no other command could reach the job */
        catch_signal(SIGTERM);
    uint64_t job = ns_draft_submit(draft, call->client, error);
    if (!job)
        return false;
    NsFollowing following = {
        { job, .streams = { true, true }, .to_end = true, .files = true }, tag, call->json, is_temporary
    };
    g_autoptr(GError) failure = NULL;
    if (ns_follow(call->client, &following, &failure))
        return true;
    *pipe_closed = g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_PIPE);
    if (*pipe_closed || (failure && ns_interrupted))
        return cancel(call->client, job, error) &&
               ns_fail(error, NS_ERROR_FAILED, "job %" PRIu64 " was cancelled", job);
    if (failure && is_temporary)
        ns_temporary_spare(g_steal_pointer(&pool));
    if (failure)
        g_propagate_prefixed_error(error, g_steal_pointer(&failure), "job %" PRIu64 " is kept, but: ", job);
    return false;
}

static bool run(const NsCall *call, GError **error)
{
    g_autoptr(NsDraft) draft = ns_draft_new(call->arguments, error);
    if (!draft)
        return false;
    if (draft->dry_run)
        return ns_draft_print(draft, call->json, error);
    bool pipe_closed = false;
    bool succeeded = run_job(call, draft, &pipe_closed, error);
    if (pipe_closed) { /* end as any other part of a pipeline would */
        signal(SIGPIPE, SIG_DFL);
        raise(SIGPIPE);
    }
    return succeeded;
}

const NsCommand ns_command_run = {
    .name = "run",
    .summary = "Submit a job, show its progress and print its output",
    .examples = "  nsctl run -- hostname\n"
                "  nsctl run -- gzip ::: *.log\n"
                "  nsctl run --range 1-1000000000 -- ./primes {first} {last}\n"
                "  nsctl run --array 1-100 --shell -- './simulate --seed {} > run{}.txt'\n"
                "  nsctl run --csv sweep.csv --tag -- ./train --rate {rate} --depth {depth}\n"
                "  nsctl run --range 1-500 --in scene --out 'frames/{unit}.png' -- ./render {first} {last}\n"
                "  nsctl run --range 1-1000000 --reduce 'sort -n | tail -1' -- ./best {first} {last}\n"
                "  nsctl run -f pipeline.flow\n",
    .takes = NS_TAKES_COMMAND,
    .options = { ns_draft_options, ns_policy_options, ns_sandbox_options, ns_flow_options, options },
    .run = run,
};
