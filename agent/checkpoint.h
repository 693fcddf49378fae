/* Copies a running task's checkpoint into the spool, from where the agent uploads it.
 *
 * A copy is made only while no process has the file open for writing, and a kernel lease keeps writers out
 * until it is complete. So it is never half of a write. */
#pragma once

#include "agent/sandbox.h"

#include <sys/stat.h>

typedef struct {
    const char *state;
    const NsAccount *account;
    int folder;
    const char *path; /* inside the folder; NULL if the step has no checkpoint */
    uint64_t attempt;
    uint64_t serial;    /* of the latest copy, from 1 */
    struct stat latest; /* the file as it was then, or as it was restored */
    double saved, tried, copy_time;
    unsigned restless;  /* copies in a row that the task's next write overtook */
    bool warned_safely; /* the warning came while the file was closed */
} NsSaver;

NsSaver ns_saver_new(const char *state, const NsAccount *account, const NsSandbox *sandbox, uint64_t attempt);

/* When to call ns_saver_save next, on the boot clock, given the head's latest beat. Infinite if never. */
double ns_saver_due(const NsSaver *saver, const NsBeat *beat);

/* Whether a new copy was made. */
bool ns_saver_save(NsSaver *saver);

/* Saves, and then sends SIGTERM to the group at a moment when that cuts no write short. */
void ns_saver_warn(NsSaver *saver, pid_t group);

/* Saves what the task wrote in answer to the warning. Call it before any of its processes is killed. */
void ns_saver_save_answer(NsSaver *saver);
