/* What never changes about a job, which any thread may hold, and reading a job back from the store. */
#pragma once

#include "common/units.h"
#include "daemon/database.h"
#include "planner/planner.h"

#include <sys/types.h>

typedef struct {
    uint64_t id;
    uid_t uid;
    char *user;
    GBytes *job_bytes, *step_bytes;
    GBytes *table, *unit_inputs; /* these two and `units` are NULL until ns_job_take_tables */
    NsJobSpec job_spec;
    NsStepSpec step_spec; /* its first step; for a workflow file, what all its steps start from */
    NsUnits *units;
    double *costs; /* what step_spec.costs points to; it too comes with the tables */
} NsJob;

/* Both check what they are given. The id is left at 0. */
NsJob *ns_job_new(uid_t uid, const char *user, NsBytes job_spec, NsBytes step_spec, GError **error);
bool ns_job_take_tables(NsJob *job, GBytes *table, GBytes *unit_inputs, GError **error);
NsJob *ns_job_ref(NsJob *job);
void ns_job_unref(NsJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsJob, ns_job_unref)

/* The tables may be large, and only labels and assignments need them. */
NsJob *ns_job_load(NsDatabase *reader, uint64_t id, bool with_table, GError **error);

/* How far a job has come. Times are NaN until they have happened. A job that has been deleted reads as
 * cancelled. */
typedef struct {
    NsStepState state;
    uint64_t units, done, failed;
    struct {
        uint64_t all, done, failed, blocked, reused, remade;
    } steps;
    uint64_t foiled_by; /* the job that it was to follow, and that has failed; or 0 */
    double started, finished;
    uint64_t kept_files, kept_bytes; /* returned, and not fetched yet */
} NsStanding;

NsStanding ns_job_load_standing(NsDatabase *reader, uint64_t id);

#define NS_SHARE_COLUMNS \
    "step, node, subtasks, units, seconds, startup, per_unit, send_time, return_time, sent, returned"
NsShare ns_share_read(NsRows *rows);

/* What `retry` has asked of a step whose turn has not come yet. The numbers are stored. */
typedef enum {
    NS_RENEW_NOTHING,
    NS_RENEW_UNSTARTED,
    NS_RENEW_ALL
} NsRenewal;

/* A step that is not done. */
typedef struct {
    NsStepId id;
    uint32_t place; /* among its job's */
    uint64_t done, failed;
    NsRenewal renewal;
    NsDigest key;
    NsStepRecord record; /* its list of open attempts is left empty */
} NsStoredStep;

/* The job's NsStoredStep, which the array clears. */
GArray *ns_job_load_steps(NsDatabase *reader, uint64_t id);
