/* One run as an SVG chart: a lane for each slot, and time to the right. */
#pragma once

#include "sim/sim.h"

#define NS_GANTT_NODES 200 /* the first of them are drawn */

/* Sorts the NsSimBars. */
GString *ns_gantt_draw(const NsSimScenario *scenario, const NsSimResult *result, GArray *bars);
