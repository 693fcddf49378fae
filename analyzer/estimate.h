/* The two-state Markov model of a node, estimated from its spells. Times are seconds, and rates are per
 * second.
 *
 * Whatever is undefined is NaN or infinite. Intervals are 95% ones, and assume that the model holds. */
#pragma once

#include "logger/history.h"

#define NS_Z95 1.959963984540054 /* the normal quantile that leaves 2.5% above it */

typedef struct {
    double value, low, high;
} NsInterval;

/* value ± NS_Z95 standard errors on the logarithmic scale. */
NsInterval ns_interval_of_log(double value, double variance_of_log);
NsInterval ns_interval_inverse(NsInterval interval);

/* Open spells add their time and no event, which is how the model censors them. */
typedef struct {
    double uptime;
    double downtime;   /* in failed spells */
    double announced;  /* shut down, stopped or drained */
    double unobserved; /* after the node's first event */
    uint64_t failures; /* from up to failed */
    uint64_t repairs;  /* from failed to up */
} NsSpellTally;

/* Of the time from `since` to `until`, with the events after `since` and up to `until`. */
NsSpellTally ns_tally_of(const NsTimeline *timeline, double since, double until);
void ns_tally_add(NsSpellTally *sum, const NsSpellTally *part);

bool ns_spell_is_failure(const NsSpell *spell);

/* The central 95% of gamma distributions of shape `base` + a count and rate 1. A quantile is slow to find,
 * and many nodes share a count, so they are kept. Zero all but the base to start. */
typedef struct {
    double base;
    NsInterval known[512];
} NsGammas;

NsInterval ns_gammas_get(NsGammas *gammas, uint64_t count);

typedef struct {
    NsInterval lambda, mu, mtbf, mttr, availability;
    NsInterval stay;    /* up throughout the horizon */
    NsInterval up_down; /* down at the horizon, if up now */
    NsInterval down_up;
} NsReliability;

/* The base of `gammas` must be 0. */
NsReliability ns_estimate(const NsSpellTally *tally, double horizon, NsGammas *gammas);
