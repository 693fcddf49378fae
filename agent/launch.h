/* A step made ready to run on this node, and the start of one attempt's process. */
#pragma once

#include "agent/checkpoint.h"

#include <sys/types.h>

typedef struct NsLaunch NsLaunch;

NsLaunch *ns_launch_new(const NsAgentSettings *settings, const char *node, const NsStepNotice *notice);
void ns_launch_free(NsLaunch *launch);

const NsStepSpec *ns_launch_spec(const NsLaunch *launch);

/* NULL if the step runs in place, or cannot run here. */
NsSandbox *ns_launch_sandbox(const NsLaunch *launch);

/* For an attempt whose sandbox has been prepared. */
NsSaver ns_launch_saver(const NsLaunch *launch, uint64_t attempt);

/* Starts the subtask as the leader of a new process group, with `streams` as its stdout and stderr.
 * If it cannot, it returns -1 and sets the outcome and the error. */
pid_t ns_launch_start(NsLaunch *launch, const NsSubtask *subtask, const int streams[NS_STREAMS],
                      NsOutcome *outcome, GError **error);
