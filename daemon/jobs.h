/* The live jobs: those that the planner holds. A job leaves once it has ended, its attempts have all
 * closed, and that is durable. */
#pragma once

#include "daemon/head.h"
#include "daemon/job.h"

bool ns_jobs_restore(NsHead *head, NsDatabase *reader, GError **error);

/* Gives the job its ids, stores it and starts it. */
void ns_jobs_submit(NsHead *head, NsJob *job, uint64_t key);

/* Makes a job that had left live again. */
void ns_jobs_revive(NsHead *head, NsJob *job, const NsStepRecord *record);

/* The job must not be live. The collector removes what is large. */
void ns_jobs_delete(NsHead *head, const NsJob *job);

/* NULL unless it is live. */
NsJob *ns_jobs_with_id(const NsHead *head, uint64_t id);
NsJob *ns_jobs_with_step(const NsHead *head, NsStepId step);

/* The step's row is to be written with the next commit. */
void ns_jobs_mark_changed(NsHead *head, NsStepId step);

/* The same, for a step that is being sent to a node. */
void ns_jobs_mark_assigned(NsHead *head, NsStepId step, NsNodeId node);

/* Writes the rows that have changed. */
void ns_jobs_flush(NsHead *head);
