/* Output that is too large for a message. It comes over connections of its own, each served by a thread,
 * and is in a synced file before its result is taken. An upload that was cut goes on where it stopped. */
#pragma once

#include "daemon/head.h"

#include <openssl/ssl.h>

bool ns_uploads_start(NsHead *head, GError **error);
void ns_uploads_accept(NsHead *head, SSL *connection);

/* Whether all the output that the result speaks of is here. */
bool ns_uploads_claim(const NsHead *head, const NsResult *result);
void ns_uploads_forget(NsHead *head, NsAttemptId attempt);

/* Where a complete upload is kept. Any thread may ask. Free with g_free. */
char *ns_uploads_path(const NsHead *head, uint64_t job, NsAttemptId attempt, NsStream stream);
