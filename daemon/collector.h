/* A thread that removes what no job needs any more:
 * - inputs, once every job that has them is done or deleted;
 * - returned files, once they have been fetched, and never before;
 * - what a workflow has made, once a later run of it is done;
 * - checkpoints of subtasks that have succeeded;
 * - all that belonged to a deleted job.
 * The first three are kept for a while longer, to spare a similar job its upload and to allow a second fetch.
 */
#pragma once

#include "daemon/head.h"

#include <sys/types.h>

/* `keep` is that while, in seconds. */
bool ns_collector_start(NsHead *head, double keep, GError **error);

/* For threads other than the loop. Between these two, none of the user's inputs is collected. */
void ns_collector_hold(NsHead *head, uint64_t intake, uid_t uid);
void ns_collector_release(NsHead *head, uint64_t intake);

/* For any thread. A job that is done may have uploads of attempts that lost. */
void ns_collector_wake(NsHead *head);
void ns_collector_note_done(NsHead *head, uint64_t job);

/* For one thread at a time, other than the loop. Between these two, no file goes that the database names. */
void ns_collector_pause(NsHead *head);
void ns_collector_resume(NsHead *head);
