/* Runs the owner's health check now and then, on a thread. While it fails, the head gives the node no work.
 */
#pragma once

#include "agent/agent.h"

/* Returns after the first check. Does nothing if there is no command. */
void ns_health_start(NsAgent *agent);
