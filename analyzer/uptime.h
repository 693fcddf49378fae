/* A node's uptime and failures so far, kept up to date one event at a time. Times are seconds. */
#pragma once

#include "analyzer/forecast.h"

typedef struct {
    NsEvent latest;
    double closed; /* uptime before that */
    uint64_t failures;
    double previous; /* the time of the event before the latest */
} NsUptime;

#define NS_NO_UPTIME ((NsUptime){ .latest.cause = NS_CAUSE_UNOBSERVED })

void ns_uptime_record(NsUptime *uptime, NsEvent event);

/* Corrects the cause of the latest event, which must have ended an up spell. NS_CAUSE_NONE takes the event
 * back. */
void ns_uptime_amend(NsUptime *uptime, NsCause cause);

/* An open up spell counts: it is censored, not dropped. */
double ns_uptime_total(const NsUptime *uptime, double now);

/* All that the planner knows of how nodes fail. */
typedef struct {
    NsForecaster *forecaster;
    GArray *uptimes; /* NsUptime, for each timeline */
} NsExperience;

/* It takes time for a long history, and may be made on any thread. */
NsExperience ns_experience_of(const NsHistory *history);
