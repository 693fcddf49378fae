/* What the nodes offer a job as they come and go. Times count from the job's start. */
#pragma once

#include "sim/life.h"

typedef struct SimOffer SimOffer;

/* What limits a node, for the whole job; a limit of 0 is left out. */
typedef struct {
    double work, bytes; /* the bytes of its busier direction */
} SimDemand;

SimOffer *sim_offer_new(const NsSimScenario *scenario, SimDemand demand);
void sim_offer_free(SimOffer *offer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SimOffer, sim_offer_free)

/* When the nodes that are up from this time on will have offered this part of the demand. Infinite if never.
 */
double sim_offer_when(SimOffer *offer, double from, double part);

/* The earliest end within one up spell of the node, of what takes it `seconds` and starts no earlier than
 * `from`; or `best` if that is earlier. */
double sim_offer_earliest_end(SimLife life, double from, double seconds, double best);
