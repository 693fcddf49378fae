/* What the past says of a node's risk over a horizon. A risk is a cumulative hazard: the chance of staying
 * up is exp(-risk). The model is this project's own; docs/forecast.md describes it. */
#pragma once

#include "analyzer/forecast_companions.h"
#include "analyzer/forecast_rhythm.h"
#include "analyzer/forecast_track.h"

typedef enum {
    /* Other estimates of the risk, as the logarithm of their ratio to the plain one. Each grows with the
     * horizon, so a geometric mean of them does too. */
    NS_SIGN_AGE,  /* from its spells that reached this age */
    NS_SIGN_TIME, /* that, and what followed this time of day on earlier days */
    NS_ESTIMATES,
    /* The rest do not depend on the horizon. */
    NS_SIGN_CONSTANT = NS_ESTIMATES,
    NS_SIGN_OLD,             /* its age against its MTBF */
    NS_SIGN_STEADY,          /* its MTBF against the pool's, while it has had few failures */
    NS_SIGN_LAST_SPELLS,     /* the failure rate of its last three spells against its usual one */
    NS_SIGN_LATELY,          /* the failure rate of the last few MTBFs against its usual one */
    NS_SIGN_LONG_RUN,        /* the same of its whole record */
    NS_SIGN_WAS_DOWN,        /* the share of the time before this spell that it was down */
    NS_SIGN_USUALLY_DOWN,    /* how much more than at other times it is down in the coming hours */
    NS_SIGN_COMPANIONS_DOWN, /* the share of its companions that are down */
    NS_SIGNS
} NsSign;

typedef struct {
    double plain; /* the logarithm of the risk at a constant hazard */
    double values[NS_SIGNS];
} NsSigns;

typedef struct {
    NsMoment moment;
    double horizon; /* above 0 */
    double pool_mtbf;
    const NsRhythm *rhythm;
    const NsTrack *companions[NS_COMPANIONS];
    const float *shared; /* as in NsCompanions */
} NsQuestion;

NsSigns ns_signs_read(const NsQuestion *question);
