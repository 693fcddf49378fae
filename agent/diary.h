/* Keeps the node's journal (see logger/journal.h) up to date, from a thread of its own. For the loop. */
#pragma once

#include "agent/agent.h"
#include "logger/event.h"

NsDiary *ns_diary_open(NsAgent *agent, GError **error);

void ns_diary_note(NsDiary *diary, NsCause cause);

/* Call once a beat. */
void ns_diary_alive(NsDiary *diary);

/* Returns when it is on the disk. */
void ns_diary_close(NsDiary *diary, NsCause cause);

/* What a greeting says of the past. */
typedef struct {
    GByteArray *journal, *machine;
    uint64_t mark;
} NsRecollection;

/* For a thread other than the loop: it waits for the journal to catch up. */
NsRecollection ns_diary_recollect(NsDiary *diary);
void ns_recollection_clear(NsRecollection *recollection);
