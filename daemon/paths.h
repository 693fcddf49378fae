/* Where the head keeps large data, inside its state folder. Any thread may ask. Free each with g_free. */
#pragma once

#include "daemon/head.h"

#define NS_FOLDER_CONTENT "content"         /* a segment for each intake: its new blobs, end to end */
#define NS_FOLDER_OUTPUT "output"           /* a folder a job */
#define NS_FOLDER_CHECKPOINTS "checkpoints" /* a folder a job, and in it a file a subtask */
#define NS_FOLDER_PARTIAL "partial"         /* uploads that are not complete */

char *ns_path_of_segment(const NsHead *head, uint64_t intake);
char *ns_path_of_job(const NsHead *head, uint64_t job);
char *ns_path_of_part(const NsHead *head, uint64_t job, NsAttemptId attempt, NsStream part);
char *ns_path_of_partial(const NsHead *head, const NsUpload *upload);

/* A blob that a node has sent on request, or with NULL the folder of the job's. */
char *ns_path_of_saved(const NsHead *head, uint64_t job, const NsDigest *digest);

char *ns_path_of_checkpoints(const NsHead *head, uint64_t job);

/* A subtask is named by the end of its units. */
char *ns_path_of_checkpoint(const NsHead *head, uint64_t job, uint64_t end);
