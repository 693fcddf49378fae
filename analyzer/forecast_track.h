/* A node's track record, as the forecaster keeps it: its latest failures in full, and older ones as sums.
 *
 * Time in which the node was held or unobserved is cut out, so a spell here runs from a repair to the next
 * failure, and the node's age is the uptime that was seen since it last failed. Times are seconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double end;
    float length;
    float down; /* how long it then stayed down; infinite until it is back */
} NsPastSpell;

typedef enum {
    NS_TRACK_NEW,
    NS_TRACK_UP,
    NS_TRACK_FAILED,
    NS_TRACK_CENSORED,
} NsTrackState;

/* Starts zeroed. */
typedef struct {
    NsPastSpell *spells; /* the oldest first */
    double start, stop;  /* of the latest spell; `stop` only if it is not up */
    float older_uptime, older_failures;
    uint8_t count, room;
    NsTrackState state;
} NsTrack;

void ns_track_clear(NsTrack *track);

/* Only a track that is up may go down, and only one that went down may have it undone. Time does not go back.
 */
void ns_track_come_up(NsTrack *track, double time);
void ns_track_go_down(NsTrack *track, double time, bool failed);
void ns_track_undo_down(NsTrack *track);

/* What was known of a node at a moment when it was up. */
typedef struct {
    const NsTrack *track;
    unsigned count; /* of the spells that had ended */
    double now, age;
} NsMoment;

/* A node that is not up is taken to come up at `now`. */
NsMoment ns_track_present(const NsTrack *track, double now);

/* Looks back at `time`. False unless the node was up then, and it is known whether it failed by `until`,
 * which must have passed. */
bool ns_track_recall(const NsTrack *track, double time, double until, NsMoment *moment, bool *failed);

/* The last spell that had ended by `time`, or NULL. */
const NsPastSpell *ns_track_last_before(const NsTrack *track, double time);
