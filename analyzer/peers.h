/* A node among its peers: what it can borrow from them, and whether it fails much more than they do. */
#pragma once

#include "analyzer/estimate.h"

/* Events in a time: failures in uptime, or repairs in downtime. */
typedef struct {
    uint64_t events;
    double time;
} NsExposure;

/* How rates are spread over the nodes: a gamma distribution, worth `gammas.base` events in `time`. */
typedef struct {
    NsGammas gammas;
    double time;
} NsPrior;

void ns_prior_fit(NsPrior *prior, const NsExposure *nodes, guint count);

/* The node's rate, given the pool's and its own record. Above 0 and finite if any node has any time. */
NsInterval ns_prior_rate(NsPrior *prior, NsExposure node);

#define NS_MUCH_MORE 2 /* times the peers' rate */

/* The p-value of the claim that the node's rate is at most NS_MUCH_MORE times that of the others, which do
 * not include it. */
double ns_excess_p_value(NsExposure node, NsExposure others);

/* The largest p-value that counts as a finding, or -1, such that 5% of findings at most are expected to be
 * false. With nothing to find, 5% of pools at most get a finding, however many nodes they have. */
double ns_discovery_threshold(const double *p_values, guint count);

/* Whether a Poisson count with this mean would be so high, in any of the trials, one time in twenty at most.
 */
bool ns_is_beyond_chance(uint64_t count, double mean, double trials);
