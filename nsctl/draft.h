/* A job as the options of `run` and `submit` describe it, before it has been sent. */
#pragma once

#include "common/flow/workflow.h"
#include "common/options.h"
#include "nsctl/cargo.h"
#include "nsctl/client.h"

extern const GOptionEntry ns_draft_options[], ns_policy_options[], ns_sandbox_options[], ns_flow_options[];

typedef struct {
    NsJobSpec job;
    NsStepSpec step;
    bool dry_run;
    char *folder;
    GString *command, *columns, *table, *environment, *settings; /* what the descriptions point into */
    GByteArray *shape;
    GString *outputs;
    NsCargo *cargo;         /* NULL unless it is a sandboxed command */
    NsWorkflow *workflow;   /* NULL if it has one step that is no workflow's */
    NsCargo *reducer_cargo; /* or NULL */
} NsDraft;

/* `words` are the command and its lists of values. */
NsDraft *ns_draft_new(char **words, GError **error);
void ns_draft_free(NsDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsDraft, ns_draft_free)

/* For draft.c, from the sandbox options: whether there are any; their paths, which may hold placeholders, as
 * NsTexts; and reading them into the draft once its units are known. */
bool ns_draft_wants_sandbox(void);
void ns_draft_list_paths(GString *paths);
bool ns_draft_add_sandbox(NsDraft *draft, GError **error);

/* The same for its reducer, whose shell code it may change. */
bool ns_draft_add_reducer_cargo(NsDraft *draft, const NsStepSpec *reducer, GString *code, GError **error);

/* Likewise from the options for several steps: the workflow's file, or NULL; reading them last of all; and
 * adding the ids of the jobs that --after names, as numbers. */
const char *ns_draft_workflow_file(void);
bool ns_draft_add_flow(NsDraft *draft, char **arguments, GError **error);
bool ns_draft_find_earlier(NsClient *client, GByteArray *ids, GError **error);

/* Likewise from the policy options: the column that --cost names, or NULL (free it with g_free); and reading
 * them. */
char *ns_draft_cost_column(void);
bool ns_draft_add_policy(NsDraft *draft, GError **error);

/* Prints each command that would run. */
bool ns_draft_print(const NsDraft *draft, bool json, GError **error);
void ns_workflow_print(const NsWorkflow *workflow, bool json);

/* The job's id, once the head has stored it; or 0. */
uint64_t ns_draft_submit(NsDraft *draft, NsClient *client, GError **error);

/* The value of --survival. */
bool ns_parse_survival(const char *text, NsStepSpec *step, GError **error);
