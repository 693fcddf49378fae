/* A node's own record of when its agent was running, and why it was not. It needs no head.
 *
 * The file has a fixed size: the latest sign of life, and a ring of the latest events. Each record has a
 * checksum and lies within one sector, so a power cut can lose the newest but cannot damage the rest. Events
 * are synced. Signs of life are not, so a power cut is dated as of the kernel's last write-back. */
#pragma once

#include "common/error.h"
#include "logger/event.h"

#include <stdint.h>

/* A reading of the machine's clocks, in seconds. */
typedef struct {
    double wall;
    double since_boot;
    double asleep; /* in all, since boot */
    uint32_t boot; /* names this run of the kernel */
} NsMoment;

NsMoment ns_moment_now(void);

typedef struct NsJournal NsJournal;

/* Writes down how the agent's last run ended, and that a new one has begun. `machine` holds the NsEvents of
 * the machine's own log, which may tell a shutdown from a crash. One thread may use a journal at a time. */
NsJournal *ns_journal_open(const char *path, NsMoment now, const GArray *machine, GError **error);
void ns_journal_close(NsJournal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsJournal, ns_journal_close)

void ns_journal_record(NsJournal *journal, NsMoment now, NsCause cause);

/* A sign of life. If the machine has slept since the last one, or the agent has been held up for longer than
 * `patience`, that is recorded, and the result is true. */
bool ns_journal_alive(NsJournal *journal, NsMoment now, double patience);

/* Appends the events that it holds, each with minus its age as its time: ages stay true under a wrong clock.
 * Returns the mark of the last. Marks count up within one journal, and are far apart between two. */
uint64_t ns_journal_recount(const NsJournal *journal, NsMoment now, GArray *events);
