/* The folder where large output, and results that the head has not stored yet, wait on the node.
 * Nothing in it is synced: it outlives the agent, but is not trusted after a reboot. */
#pragma once

#include "common/wire.h"

/* Free with g_free. The second is for the checkpoint that an attempt starts from. */
char *ns_spool_path(const char *state, uint64_t attempt, NsStream part);
char *ns_spool_resume_path(const char *state, uint64_t attempt);

/* A checkpoint's file carries its serial, so the two cannot part while a newer one replaces it. */
bool ns_spool_set_serial(int fd, uint64_t serial);
uint64_t ns_spool_serial(const struct stat *status);

void ns_spool_save_result(const char *state, uint64_t attempt, NsBytes frame);

/* Adds the attempts whose results are saved, as numbers. */
void ns_spool_list(const char *state, GByteArray *attempts);

/* Removes all that an attempt left. */
void ns_spool_drop(const char *state, uint64_t attempt);

/* The frames of the results that were saved, as GBytes, if `trusted`. Removes everything else. */
GPtrArray *ns_spool_recover(const char *state, bool trusted, GError **error);
