/* Which machines can run a binary. */
#pragma once

#include "common/bytes.h"

#define NS_ELF_HEADER 20 /* bytes that say what a binary is for */

/* The architecture of the file that starts with these bytes, as a static string; NULL if it is not ELF. */
const char *ns_architecture_of(NsBytes start);

/* Ours for a name that Debian or Docker would use; any other name as it is. */
const char *ns_architecture_named(const char *name);

/* That of this program. */
const char *ns_architecture_own(void);

/* An empty `wanted` runs anywhere. */
bool ns_architecture_runs(const char *node, const char *wanted);
