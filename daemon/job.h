/* What never changes about a job, which any thread may hold, and reading a job back from the store.
 * A job has one step. */
#pragma once

#include "common/units.h"
#include "daemon/database.h"
#include "planner/planner.h"

#include <sys/types.h>

typedef struct {
    uint64_t id;
    NsStepId step;
    uid_t uid;
    char *user;
    GBytes *job_bytes, *step_bytes;
    GBytes *table, *unit_inputs; /* these two and `units` are NULL until ns_job_take_tables */
    NsJobSpec job_spec;
    NsStepSpec step_spec;
    NsUnits *units;
    double *costs; /* what step_spec.costs points to; it too comes with the tables */
} NsJob;

/* Both check what they are given. The ids are left at 0. */
NsJob *ns_job_new(uid_t uid, const char *user, NsBytes job_spec, NsBytes step_spec, GError **error);
bool ns_job_take_tables(NsJob *job, GBytes *table, GBytes *unit_inputs, GError **error);
NsJob *ns_job_ref(NsJob *job);
void ns_job_unref(NsJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsJob, ns_job_unref)

/* The tables may be large, and only labels and assignments need them. */
NsJob *ns_job_load(NsDatabase *reader, uint64_t id, bool with_table, GError **error);

/* The step's row: how far it has come. Times are NaN until they have happened. A job that
 * has been deleted reads as cancelled. */
typedef struct {
    NsStepState state;
    uint64_t done, failed;
    double started, finished;
    uint64_t kept_files, kept_bytes; /* returned, and not fetched yet */
} NsStanding;

NsStanding ns_job_load_standing(NsDatabase *reader, const NsJob *job);

#define NS_SHARE_COLUMNS \
    "step, node, subtasks, units, seconds, startup, per_unit, send_time, return_time, sent, returned"
NsShare ns_share_read(NsRows *rows);

/* All but the open attempts, whose list is left empty. */
NsStepRecord *ns_job_load_record(NsDatabase *reader, const NsJob *job);
void ns_step_record_free(NsStepRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsStepRecord, ns_step_record_free)
