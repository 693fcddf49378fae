/* Events and histories as bytes, for the wire. */
#pragma once

#include "common/bytes.h"
#include "logger/history.h"

#define NS_MAX_HISTORY (1U << 30) /* bytes: about 67 million events */

void ns_events_put(GByteArray *out, const GArray *events);

/* Appends the NsEvents, with `shift` added to their times. False unless they are sound and in order. */
bool ns_events_take(NsBytes bytes, double shift, GArray *events);

GBytes *ns_history_encode(const NsHistory *history);

/* NULL if it is malformed. */
NsHistory *ns_history_decode(NsBytes bytes);
