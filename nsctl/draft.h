/* A job as the options of `run` and `submit` describe it, before it has been sent. */
#pragma once

#include "common/options.h"
#include "nsctl/client.h"

extern const GOptionEntry ns_draft_options[];

typedef struct {
    NsJobSpec job;
    NsStepSpec step;
    bool dry_run;
    char *folder;
    GString *command, *columns, *table, *environment, *settings; /* what the descriptions point into */
    GByteArray *shape;
} NsDraft;

/* `words` are the command and its lists of values. */
NsDraft *ns_draft_new(char **words, GError **error);
void ns_draft_free(NsDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsDraft, ns_draft_free)

/* Prints each command that would run. */
bool ns_draft_print(const NsDraft *draft, bool json, GError **error);

/* The job's id, once the head has stored it; or 0. */
uint64_t ns_draft_submit(NsDraft *draft, NsClient *client, GError **error);
