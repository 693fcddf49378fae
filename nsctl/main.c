#include "nsctl/command.h"

/* With nothing to run, these are handed over to nsctl-offline. */
static const NsCommand analyze = { .name = "analyze", .summary = NS_ANALYZE_SUMMARY };
static const NsCommand place = { .name = "place", .summary = NS_PLACE_SUMMARY };
static const NsCommand plan = { .name = "plan", .summary = NS_PLAN_SUMMARY };
static const NsCommand report = { .name = "report", .summary = NS_REPORT_SUMMARY };
static const NsCommand sim = { .name = "sim", .summary = NS_SIM_SUMMARY };

static const NsCommand *const commands[] = {
    &ns_command_run,
    &ns_command_submit,
    &plan,
    &ns_command_graph,
    &ns_command_wait,
    &ns_command_status,
    &ns_command_jobs,
    &ns_command_output,
    &ns_command_fetch,
    &ns_command_why,
    &ns_command_cancel,
    &ns_command_retry,
    &ns_command_delete,
    &ns_command_policies,
    &ns_command_nodes,
    &ns_command_drain,
    &ns_command_resume,
    &ns_command_revoke,
    &ns_command_events,
    &report,
    &analyze,
    &sim,
    &place,
    &ns_command_token,
    &ns_command_backup,
    &ns_command_restore,
    &ns_command_check,
    &ns_command_up,
    &ns_command_down,
    NULL,
};

int main(int argc, char **argv)
{
    return ns_cli_main(commands, argc, argv);
}
