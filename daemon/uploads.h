/* What attempts leave that is too large for a message. Each part is in a synced file before its result is
 * taken. An upload that was cut goes on where it stopped. */
#pragma once

#include "daemon/head.h"

bool ns_uploads_start(NsHead *head, GError **error);

/* Whether all that the result speaks of is here. */
bool ns_uploads_claim(const NsHead *head, const NsResult *result);
void ns_uploads_forget(NsHead *head, NsAttemptId attempt);

/* Whether results are waiting on nodes because the disk has no room for them. */
bool ns_uploads_lack_room(const NsHead *head);
