#include "analyzer/forecast_track.h"

#include <glib.h>
#include <math.h>

#define KEPT_SPELLS 32
#define FIRST_ROOM 8
#define OLDER_FADING 0.995F /* a failure */

void ns_track_clear(NsTrack *track)
{
    g_free(track->spells);
}

void ns_track_come_up(NsTrack *track, double time)
{
    if (track->state == NS_TRACK_FAILED)
        track->spells[track->count - 1].down = (float)(time - track->stop);
    track->start = track->state == NS_TRACK_CENSORED ? time - (track->stop - track->start) : time;
    track->state = NS_TRACK_UP;
}

static void make_room(NsTrack *track)
{
    if (track->count == KEPT_SPELLS) {
        track->older_uptime = track->older_uptime * OLDER_FADING + track->spells[0].length;
        track->older_failures = track->older_failures * OLDER_FADING + 1;
        memmove(track->spells, track->spells + 1, --track->count * sizeof *track->spells);
    } else if (track->count == track->room) {
        track->room = (uint8_t)CLAMP(2 * track->room, FIRST_ROOM, KEPT_SPELLS);
        track->spells = g_renew(NsPastSpell, track->spells, track->room);
    }
}

void ns_track_go_down(NsTrack *track, double time, bool failed)
{
    track->stop = time;
    track->state = failed ? NS_TRACK_FAILED : NS_TRACK_CENSORED;
    if (failed) {
        make_room(track);
        track->spells[track->count++] = (NsPastSpell){ time, (float)(time - track->start), INFINITY };
    }
}

void ns_track_undo_down(NsTrack *track)
{
    if (track->state == NS_TRACK_FAILED)
        track->count--;
    track->state = NS_TRACK_UP;
}

NsMoment ns_track_present(const NsTrack *track, double now)
{
    NsMoment moment = { track, track->count, now, 0 };
    if (track->state == NS_TRACK_UP)
        moment.age = MAX(now - track->start, 0);
    else if (track->state == NS_TRACK_CENSORED)
        moment.age = track->stop - track->start;
    return moment;
}

static unsigned count_ended(const NsTrack *track, double time)
{
    unsigned count = track->count;
    while (count && track->spells[count - 1].end > time)
        count--;
    return count;
}

bool ns_track_recall(const NsTrack *track, double time, double until, NsMoment *moment, bool *failed)
{
    unsigned count = count_ended(track, time);
    double start = track->start;
    *failed = false;
    if (count < track->count) {
        start = track->spells[count].end - track->spells[count].length;
        *failed = track->spells[count].end <= until;
    } else if (track->state != NS_TRACK_UP && (track->state != NS_TRACK_CENSORED || track->stop < until)) {
        return false;
    }
    *moment = (NsMoment){ track, count, time, time - start };
    return start <= time;
}

const NsPastSpell *ns_track_last_before(const NsTrack *track, double time)
{
    unsigned count = count_ended(track, time);
    return count ? &track->spells[count - 1] : NULL;
}
