/* The timelines of a set of nodes, from the head's record or from a log. */
#pragma once

#include "logger/event.h"

#include <glib.h>
#include <stdint.h>

/* The CPUs that a node had up to a time. */
typedef struct {
    double until;
    uint32_t cpus;
} NsFormerSize;

typedef struct {
    char *name;
    const char *site; /* interned, or NULL */
    uint32_t cpus;    /* 0 if unknown */
    /* NsEvent, by time; several may share one. The node is observed from the first to the history's end.
     * A first event that is not an up is a state that it was found in, and no failure. */
    GArray *events;
    GArray *former_sizes; /* NsFormerSize, by time; NULL if `cpus` never changed */
} NsTimeline;

typedef struct {
    GPtrArray *timelines; /* in the order in which they were first named */
    GHashTable *by_name;
    double until;     /* the end of observation. Later events are ignored. */
    GPtrArray *notes; /* texts for the user: what was assumed, merged or left out in reading it */
} NsHistory;

NsHistory *ns_history_new(void);
void ns_history_free(NsHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsHistory, ns_history_free)

/* Adds the node if it is new. */
NsTimeline *ns_history_timeline(NsHistory *history, const char *name);

void ns_timeline_add_size(NsTimeline *timeline, NsFormerSize size);

/* The node's size just after this time, and how long that lasts. Unknown CPUs count as one. */
NsFormerSize ns_timeline_size_after(const NsTimeline *timeline, double time);

void ns_history_note(NsHistory *history, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A longest run of events of one kind. */
typedef struct {
    double start, end;
    NsSpellKind kind;
    NsCause cause; /* of its first event */
    NsSpellKind
        before; /* NS_SPELL_UNKNOWN at the start of observation, and the same at its end for `after` */
    NsSpellKind after;
} NsSpell;

/* for (NsSpells spells = ns_spells_of(timeline, until); ns_spells_next(&spells, &spell);) */
typedef struct {
    const NsEvent *next, *end;
    double until;
    NsSpellKind before;
} NsSpells;

NsSpells ns_spells_of(const NsTimeline *timeline, double until);
bool ns_spells_next(NsSpells *spells, NsSpell *spell);

/* Calls back with every event up to the history's end, in the order of time across all nodes. */
typedef void NsReplay(void *data, guint timeline, NsEvent event);
void ns_history_replay(const NsHistory *history, NsReplay *replay, void *data);
