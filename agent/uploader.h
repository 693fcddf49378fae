/* Threads that carry spooled output to the head, on connections of their own. */
#pragma once

#include "agent/agent.h"

typedef enum {
    NS_UPLOAD_DONE, /* the head has it, or does not want it */
    NS_UPLOAD_INTERRUPTED,
    NS_UPLOAD_UNREADABLE,
} NsUploadEnd;

typedef struct NsUploader NsUploader;

NsUploader *ns_uploader_new(NsAgent *agent);

/* The callback runs on the loop. */
void ns_uploader_add(NsUploader *uploader, const NsResult *result, void (*ended)(void *data, NsUploadEnd end),
                     void *data);

/* Removes an attempt's files from the spool, which for large ones takes too long for the loop. */
void ns_uploader_discard(NsUploader *uploader, uint64_t attempt);
