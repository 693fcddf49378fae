/* Captures the files that a workflow reads from the submit folder, and sends the head what it lacks. */
#pragma once

#include "common/channel.h"
#include "common/flow/workflow.h"

/* Sets each source's bundle, and the architecture of each step that has none and reads binaries. */
bool ns_sources_send(NsWorkflow *workflow, NsChannel *channel, GError **error);
