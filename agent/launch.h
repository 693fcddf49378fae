/* A step made ready to run on this node, and the start of one attempt's process. */
#pragma once

#include "agent/settings.h"
#include "common/wire.h"

#include <sys/types.h>

typedef struct NsLaunch NsLaunch;

NsLaunch *ns_launch_new(const NsAgentSettings *settings, const char *node, const NsStepNotice *notice);
void ns_launch_free(NsLaunch *launch);

const NsStepSpec *ns_launch_spec(const NsLaunch *launch);

/* Starts the subtask as the leader of a new process group, with `streams` as its stdout and stderr.
 * If it cannot, it returns -1 and sets the outcome and the error. */
pid_t ns_launch_start(NsLaunch *launch, const NsSubtask *subtask, const int streams[NS_STREAMS],
                      NsOutcome *outcome, GError **error);
