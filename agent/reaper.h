/* Ends process trees. A subreaper inherits every orphan below it, so no daemonised child gets away. */
#pragma once

#include "common/error.h"

bool ns_reaper_become(GError **error);

/* Kills and reaps all descendants, except the children in `spared` (a set of pids, or NULL) and theirs.
 * Returns when they are gone, with how many there were. */
unsigned ns_reaper_kill_all(GHashTable *spared);

/* A descriptor that is readable when a child may have ended, or a lease on a file is being broken. SIGCHLD
 * and SIGIO must be blocked. */
int ns_reaper_watch(void);
void ns_reaper_acknowledge(int watch);
