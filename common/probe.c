#include "common/probe.h"

#include "common/host.h"

#include <math.h>

#define PINGS 4
#define LEAST_ROUND (8U << 10)
#define STEADY_ROUND (256U << 10)
#define PAST_BUCKETS (4U << 20) /* bytes */
#define NOTICEABLE 0.01         /* seconds */
#define MOST_JITTER 0.01
#define TELLING 3 /* rounds in a row */

uint32_t ns_gauge_next(NsGauge *gauge)
{
    if (!gauge->size)
        gauge->size = 2 * LEAST_ROUND;
    bool spent = gauge->rounds == NS_PROBE_MESSAGES - PINGS || gauge->bytes + gauge->size > NS_PROBE_BYTES;
    bool fast = gauge->bytes >= PAST_BUCKETS && gauge->steady >= TELLING;
    return spent || fast || gauge->telling == TELLING ? 0 : gauge->size;
}

void ns_gauge_took(NsGauge *gauge, double seconds, double round_trip)
{
    /* On a long path, the first round trips show only how TCP starts. */
    double enough = fmax(NOTICEABLE + fmin(gauge->jitter, MOST_JITTER), 2 * round_trip);
    double flowing = fmax(fmax(seconds - round_trip, seconds / 4), 1e-6);
    double rate = gauge->size / flowing;
    gauge->rates[gauge->rounds++ % TELLING] = rate;
    gauge->bytes += gauge->size;
    gauge->telling = flowing >= enough || gauge->size == NS_PROBE_ROUND ? gauge->telling + 1 : 0;
    /* The round that empties a token bucket ends at the link's own pace, so it must not be large. */
    bool steady = flowing < NOTICEABLE / 3 && gauge->size >= STEADY_ROUND && flowing >= 2 * round_trip;
    gauge->steady = steady ? gauge->steady + 1 : 0;
    double next =
        flowing < enough ? (steady ? 1.0 : 2.0) * gauge->size : fmax(1.3 * enough * rate, gauge->size / 8.0);
    gauge->size = (uint32_t)fmin(fmax(next, LEAST_ROUND), NS_PROBE_ROUND);
}

double ns_gauge_bandwidth(const NsGauge *gauge)
{
    const double *rate = gauge->rates;
    return fmax(fmin(rate[0], rate[1]), fmin(fmax(rate[0], rate[1]), rate[2]));
}

static bool exchange(NsChannel *channel, NsWay way, uint32_t size, double *seconds, GError **error)
{
    uint32_t pushed = way == NS_WAY_PUSH ? size : 0;
    g_autofree uint8_t *filling = g_malloc0(pushed);
    NsMessage message = { NS_MSG_PROBE, .probe = { size - pushed, { filling, pushed } } };
    double began = ns_boot_clock();
    bool answered =
        ns_channel_send(channel, &message, error) && ns_channel_expect(channel, NS_MSG_DATA, &message, error);
    *seconds = ns_boot_clock() - began;
    return answered;
}

bool ns_probe_lead(NsChannel *channel, NsWay way, NsFinding *finding, GError **error)
{
    double seconds = 0;
    double round_trip = INFINITY, longest = 0;
    for (int i = 0; i < PINGS; i++) {
        if (!exchange(channel, way, 0, &seconds, error))
            return false;
        round_trip = fmin(round_trip, seconds);
        longest = i ? fmax(longest, seconds) : 0; /* the first also waits for the end of the handshake */
    }
    NsGauge gauge = { .jitter = fmax(longest - round_trip, 0) };
    while (way != NS_WAY_NONE && ns_gauge_next(&gauge)) {
        if (!exchange(channel, way, gauge.size, &seconds, error))
            return false;
        ns_gauge_took(&gauge, seconds, round_trip);
    }
    finding->round_trip = round_trip;
    finding->bandwidth = ns_gauge_bandwidth(&gauge);
    return true;
}

bool ns_probe_answer(NsChannel *channel, const NsProbe *probe, GError **error)
{
    size_t size = MIN(probe->wanted, NS_PROBE_ROUND);
    g_autofree uint8_t *filling = g_malloc0(size);
    return ns_channel_send(channel, &(NsMessage){ NS_MSG_DATA, .data = { filling, size } }, error);
}
