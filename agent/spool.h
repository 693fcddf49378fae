/* The folder where large output, and results that the head has not stored yet, wait on the node.
 * Nothing in it is synced: it outlives the agent, but is not trusted after a reboot. */
#pragma once

#include "common/wire.h"

/* Free with g_free. */
char *ns_spool_stream_path(const char *state, uint64_t attempt, NsStream stream);

void ns_spool_save_result(const char *state, uint64_t attempt, NsBytes frame);

/* Removes all that an attempt left. */
void ns_spool_drop(const char *state, uint64_t attempt);

/* The frames of the results that were saved, as GBytes, if `trusted`. Removes everything else. */
GPtrArray *ns_spool_recover(const char *state, bool trusted, GError **error);
