/* Where things are in the agent's state folder. Free each path with g_free. */
#pragma once

#include "common/digest.h"

#include <sys/types.h>

#define NS_PLACE_CACHE "cache"
#define NS_PLACE_WORK "work" /* a folder a runner, which holds the next two */
#define NS_SANDBOX_FILES "files"
#define NS_SANDBOX_TMP "tmp"

char *ns_place_of_blob(const char *state, const char *user, const NsDigest *digest);
char *ns_place_of_runner(const char *state, pid_t runner);
