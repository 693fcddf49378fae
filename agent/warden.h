/* The warden is the agent's one child, and the parent of its runners. When the agent ends, in whatever
 * way, the warden kills all that is left and then tells the head so. That word is what lets the head
 * reassign in-place work at once, instead of waiting for its leases. */
#pragma once

#include "agent/settings.h"
#include "common/error.h"

#include <sys/types.h>

typedef struct {
    pid_t pid;
    int socket;           /* readable only when the warden has died */
    uint64_t incarnation; /* names this run of the agent */
    uint64_t ended;       /* the run before, if it was under this kernel and so is known to be over; or 0 */
} NsWarden;

/* Call it before there are threads, or a key in memory. Waits until an earlier warden has cleaned up. */
bool ns_warden_start(NsWarden *warden, const NsAgentSettings *settings, GError **error);

/* A socket to a new runner, or -1. It reaches its end only when the runner and all below it are gone. */
int ns_warden_new_runner(const NsWarden *warden);

/* Returns when nothing is left. */
void ns_warden_dismiss(NsWarden *warden);
