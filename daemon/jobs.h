/* The live jobs and their steps: those that the planner holds. A job leaves once it has ended, its attempts
 * have all closed, and that is durable. A step that is done leaves before its job. */
#pragma once

#include "daemon/head.h"
#include "daemon/job.h"

typedef struct NsFlow NsFlow;
typedef struct NsLive NsLive;

/* One run of a job's step. A step whose files were lost runs again under a new id. */
typedef struct {
    NsStepId id;
    NsLive *live;
    const NsJob *job;
    uint32_t place;   /* among the job's steps */
    const char *name; /* NULL for the command that was typed */
    NsStepSpec spec;
    GBytes *bytes;   /* the spec, encoded */
    NsDigest key;    /* of all that decides its result; zeros if that may not be used again */
    GPtrArray *made; /* by its attempts so far (see flow/state.h), or NULL */
    NsRenewal renewal;
    uint64_t done, failed; /* as its job has counted them */
    GHashTable *nodes;     /* that it has been sent to */
    bool changed, stored;
    GList in_job;
} NsStep;

/* A job that is not live, with all that it takes to make it so. Any thread may read one in. */
typedef struct {
    NsJob *job;
    NsStanding standing;
    GArray *steps; /* NsStoredStep */
    GArray *after; /* NsStepState, of each job that it follows */
    NsFlow *flow;  /* NULL if it has one step, which is no workflow's */
} NsJobRecord;

/* For a new job, with the workflow that came with it, which may be empty; and for one that is stored. */
NsJobRecord *ns_job_record_new(NsDatabase *reader, NsJob *job, GBytes *workflow, GError **error);
NsJobRecord *ns_job_record_load(NsDatabase *reader, NsJob *job, GError **error);
void ns_job_record_free(NsJobRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsJobRecord, ns_job_record_free)

/* The rest is for the loop. */

bool ns_jobs_restore(NsHead *head, NsDatabase *reader, GError **error);

/* These two are false, and do nothing, if a job that it follows has ended since the record was read. The
 * first gives the job its id, stores it and starts it. The second makes one that had left live again. */
bool ns_jobs_submit(NsHead *head, NsJobRecord *record, uint64_t key);
bool ns_jobs_revive(NsHead *head, NsJobRecord *record);

/* Neither does anything unless the job is live. The second is false then, and if it is about to leave. */
void ns_jobs_cancel(NsHead *head, uint64_t id);
bool ns_jobs_retry(NsHead *head, uint64_t id, NsRenewal renewal);

/* The job must not be live. The collector removes what is large. */
void ns_jobs_delete(NsHead *head, const NsJob *job);

/* NULL unless it is live. */
NsJob *ns_jobs_with_id(const NsHead *head, uint64_t id);
const NsJob *ns_jobs_with_step(const NsHead *head, NsStepId step_id);
NsStep *ns_jobs_step(const NsHead *head, NsStepId step_id);

/* Each step of this live job that runs in place, now or later, waits out the leases that attempts up to this
 * old had when a backup was restored. */
void ns_jobs_defer(NsHead *head, uint64_t id, double restored, double age);

/* A further step of a stored job need not wait for the commit of the result that it follows, if it may be run
 * twice: after a crash that result comes again, and the attempt is ended as unknown. */
bool ns_step_may_start_unstored(const NsStep *step);

typedef struct {
    NsOutlook outlook; /* over its active steps */
    NsStepId step;     /* the first of those, or 0 */
    uint64_t awaited;  /* a job that must be done first, or 0 */
} NsJobOutlook;

/* False unless the job is live and active. */
bool ns_jobs_outlook(const NsHead *head, uint64_t id, NsJobOutlook *outlook);

/* The step's row is to be written with the next commit. */
void ns_jobs_mark_changed(NsHead *head, NsStepId step_id);

/* The same, for a step that is being sent to a node, and for one whose state has changed. */
void ns_jobs_mark_assigned(NsHead *head, NsStepId step_id, NsNodeId node);
void ns_jobs_mark_state(NsHead *head, NsStepId step_id);

/* Writes the rows that have changed. True unless one is of a job that has ended, or has only one step. */
bool ns_jobs_flush(NsHead *head);
