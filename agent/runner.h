/* A runner is a small process that lives as long as its slot and runs one attempt at a time. It enforces the
 * attempt's lease by itself, so a hung agent cannot prolong one, and it reports an attempt only when all of
 * the attempt's processes are gone. */
#pragma once

#include "agent/settings.h"

/* Serves the agent at the other end of the socket, until that closes. All signals must be blocked. */
void ns_runner_serve(const NsAgentSettings *settings, int socket);
