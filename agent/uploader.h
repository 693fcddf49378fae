/* Threads that carry what is in the spool to the head. */
#pragma once

#include "agent/agent.h"

typedef enum {
    NS_UPLOAD_DONE, /* the head has it, or does not want it */
    NS_UPLOAD_INTERRUPTED,
    NS_UPLOAD_UNREADABLE,
} NsUploadEnd;

typedef void NsUploaded(void *data, NsUploadEnd end, double seconds);

NsUploader *ns_uploader_new(NsAgent *agent);

/* Uploads the result's spooled parts; of a checkpoint, whichever is the latest by then. The callback runs on
 * the loop. */
void ns_uploader_add(NsAgent *agent, const NsResult *result, NsUploaded *uploaded, void *data);

/* Removes an attempt's files from the spool, which for large ones takes too long for the loop. */
void ns_uploader_discard(NsAgent *agent, uint64_t attempt);
