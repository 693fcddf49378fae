/* Where things are in the agent's state folder. Free each path with g_free. */
#pragma once

#include "common/digest.h"

#include <sys/types.h>

#define NS_PLACE_CACHE "cache"
#define NS_PLACE_WORK "work" /* a folder a runner, which holds the next two */
#define NS_SANDBOX_FILES "files"
#define NS_SANDBOX_TMP "tmp"

char *ns_place_of_blob(const char *state, const char *user, const NsDigest *digest);
/* A second copy of a large blob, made while it arrives, for the step's only subtask to take as its own. */
#define NS_VERY_LARGE (32U << 20) /* bytes; less is copied in a few hundredths of a second */
char *ns_place_of_twin(const char *state, uint64_t step, const NsDigest *digest);

char *ns_place_of_runner(const char *state, pid_t runner);
