/* A command of nsctl. Each has a file, and a row in main.c. */
#pragma once

#include "common/json.h"
#include "common/options.h"
#include "common/quantity.h"
#include "nsctl/client.h"

typedef struct {
    NsClient *client;
    bool json;
    char **arguments; /* what is left after the options; ends with NULL */
} NsCall;

typedef enum {
    NS_TAKES_NOTHING,
    NS_TAKES_FILE,
    NS_TAKES_OPTIONAL_FILE,
    NS_TAKES_OPTIONAL_FOLDER,
    NS_TAKES_IMPORT, /* nothing, `import FILE` or `forget NODE...` */
    NS_TAKES_JOB,    /* `last` if none is given */
    NS_TAKES_JOBS,   /* one or more */
    NS_TAKES_NODES,
    NS_TAKES_COMMAND, /* or with -f, targets */
    NS_TAKES_WORKFLOW,
} NsTakes;

typedef struct {
    const char *name, *summary, *examples;
    NsTakes takes;
    const GOptionEntry *options[5];
    /* It may return false with no error, if it has reported a failed job already. */
    bool (*run)(const NsCall *call, GError **error);
} NsCommand;

extern const NsCommand ns_command_run, ns_command_submit, ns_command_wait, ns_command_status, ns_command_jobs,
    ns_command_output, ns_command_why, ns_command_cancel, ns_command_retry, ns_command_nodes,
    ns_command_drain, ns_command_resume, ns_command_revoke, ns_command_token, ns_command_backup,
    ns_command_restore, ns_command_check, ns_command_up, ns_command_down, ns_command_fetch, ns_command_delete,
    ns_command_events, ns_command_policies, ns_command_graph;

/* These need libraries that would slow every other command's start, so they are in nsctl-offline. */
#define NS_ANALYZE_SUMMARY "Estimate from a log how its nodes fail; needs no pool"
#define NS_REPORT_SUMMARY "Report on the pool: what to repair, where its time went, how its nodes fail"
#define NS_PLAN_SUMMARY "Show how a job would be cut and when it would finish; submits nothing"
#define NS_PLACE_SUMMARY "Choose the nodes that serve data to the others, and explain the choice"
#define NS_SIM_SUMMARY "Run the planner on a simulated pool, and compare policies"
extern const NsCommand ns_command_sim, ns_command_place, ns_command_plan, ns_command_analyze,
    ns_command_report;

/* `table` ends with NULL. Returns the exit status. */
int ns_cli_main(const NsCommand *const *table, int argc, char **argv);
