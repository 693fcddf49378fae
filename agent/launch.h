/* A step made ready to run on this node, and the start of one attempt's process. */
#pragma once

#include "agent/checkpoint.h"

#include <sys/types.h>

typedef struct NsLaunch NsLaunch;

NsLaunch *ns_launch_new(const NsAgentSettings *settings, const char *node, const NsStepNotice *notice);
void ns_launch_free(NsLaunch *launch);

/* Makes it the launch of another step of the same workflow, which spares building the sandbox again. False if
 * that cannot be done. */
bool ns_launch_hand_on(NsLaunch *launch, const NsStepNotice *notice);

const NsStepSpec *ns_launch_spec(const NsLaunch *launch);

/* NULL if the step runs in place, or cannot run here. */
NsSandbox *ns_launch_sandbox(const NsLaunch *launch);

/* For an attempt whose sandbox has been prepared. */
NsSaver ns_launch_saver(const NsLaunch *launch, uint64_t attempt);

typedef struct {
    int input; /* -1 for an empty stdin */
    int streams[NS_STREAMS];
} NsPipes;

/* Starts the subtask as the leader of a new process group. If it cannot, it returns -1 and sets the outcome
 * and the error. */
pid_t ns_launch_start(NsLaunch *launch, const NsSubtask *subtask, const NsPipes *pipes, NsOutcome *outcome,
                      GError **error);
