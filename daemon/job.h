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
    GBytes *job_bytes, *step_bytes, *table;
    NsJobSpec job_spec;
    NsStepSpec step_spec;
    NsUnits *units; /* NULL without a table */
} NsJob;

/* Checks the descriptions and indexes the table, if there is one. The ids are left at 0. */
NsJob *ns_job_new(uid_t uid, const char *user, NsBytes job_spec, NsBytes step_spec, GBytes *table,
                  GError **error);
NsJob *ns_job_ref(NsJob *job);
void ns_job_unref(NsJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsJob, ns_job_unref)

/* The table may be large, and only labels and assignments need it. */
NsJob *ns_job_load(NsDatabase *reader, uint64_t id, bool with_table, GError **error);

/* The step's row: how far it has come. Times are NaN until they have happened. */
typedef struct {
    NsStepState state;
    uint64_t done, failed;
    double started, finished;
} NsStanding;

NsStanding ns_job_load_standing(NsDatabase *reader, const NsJob *job);

/* All but the open attempts, whose list is left empty. */
NsStepRecord *ns_job_load_record(NsDatabase *reader, const NsJob *job);
void ns_step_record_free(NsStepRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsStepRecord, ns_step_record_free)
