/* Agents' connections for large data. Each is served by a thread, so none delays a beat. */
#pragma once

#include "common/transfer.h"
#include "daemon/members.h"

#include <openssl/ssl.h>

typedef struct {
    NsHead *head;
    NsFingerprint node;
    NsChannel *channel;
    NsPacker *packer;
} NsBulk;

void ns_bulk_start(NsHead *head);
void ns_bulk_accept(NsHead *head, SSL *connection);

/* On the loop: the attempt, if it is this node's and its result is still wanted; else NULL. */
const NsAttempt *ns_bulk_awaited(const NsBulk *bulk, NsAttemptId attempt);

/* Grants the node these terms at the source, waits until that listens, and queues the referral. Of the terms,
 * the kind, the step, and any digests and sizes are needed. False, with nothing queued, if the source cannot
 * be used. */
bool ns_bulk_refer(const NsBulk *bulk, NsNodeId source, const NsGrant *terms);

/* The same for the node's server, if it has one; the referral is sent. `bytes` are to move, and `failed` is
 * as in NsFetch. It may wait while servers are chosen, or fail with an NS_ERROR_NO_HEAD if too many do. */
bool ns_bulk_refer_to_server(const NsBulk *bulk, const NsGrant *terms, uint64_t bytes, NsNodeId failed,
                             bool *referred, GError **error);

/* The requests. One that is not the node's to make is an NS_ERROR_USAGE. */
bool ns_bulk_upload(const NsBulk *bulk, NsUpload request, GError **error);
bool ns_bulk_fetch(const NsBulk *bulk, const NsFetch *request, GError **error);
bool ns_bulk_resume(const NsBulk *bulk, const NsResume *request, GError **error);
