/* Measures a path with few bytes. The side that has dialled leads, and the other answers.
 *
 * Rounds double in size until they take a noticeable time, or are large. A token bucket makes the first ones
 * too quick and a busy machine makes some too slow, so the result is the median of three in a row. A slow
 * path is used for about a tenth of a second. */
#pragma once

#include "common/channel.h"

#define NS_PROBE_ROUND (1U << 20) /* bytes, at most */
#define NS_PROBE_BYTES (6U << 20) /* in all its rounds, at most */
#define NS_PROBE_MESSAGES 40      /* at most */

/* The choice of rounds, apart from any socket. Starts zeroed, but for `jitter`. */
typedef struct {
    uint32_t size; /* of the next round */
    double jitter; /* seconds by which the machines alone may hold up a round */
    unsigned rounds;
    unsigned telling,
        steady; /* the latest rounds in a row that took long enough; and that were large but quick */
    uint64_t bytes;
    double rates[3];
} NsGauge;

/* The bytes of the next round, or 0 at the end. */
uint32_t ns_gauge_next(NsGauge *gauge);

/* That round took this long, on a path with this round trip. */
void ns_gauge_took(NsGauge *gauge, double seconds, double round_trip);
double ns_gauge_bandwidth(const NsGauge *gauge);

/* Sets the finding's round trip and, unless the way is NS_WAY_NONE, its bandwidth. */
bool ns_probe_lead(NsChannel *channel, NsWay way, NsFinding *finding, GError **error);
bool ns_probe_answer(NsChannel *channel, const NsProbe *probe, GError **error);
