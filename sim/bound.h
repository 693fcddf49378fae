/* The parts of ns_sim_bound that have files of their own. */
#pragma once

#include "sim/sim.h"

double sim_bound_of_graph(const NsSimScenario *scenario);

/* The seconds in which the head's link can send and receive this much. */
double sim_bound_of_head(const NsSimScenario *scenario, double sent, double received);
