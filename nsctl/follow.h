/* Following a job: printing its output in unit order, its failures and its progress, and publishing the files
 * that it returns. */
#pragma once

#include "nsctl/client.h"

typedef struct {
    NsFollow request;
    bool tag;           /* start each line with its unit */
    bool json;          /* print the job's status, with the output inside it if any was asked for */
    bool temporary;     /* the pool ends with this command, so no other can be suggested */
    const char *folder; /* for returned files; NULL for the submit folder */
} NsFollowing;

/* False with no error if the job has failed or was cancelled, which it has then reported.
 * A closed stdout is the error G_FILE_ERROR_PIPE. */
bool ns_follow(NsClient *client, const NsFollowing *following, GError **error);
