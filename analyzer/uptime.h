/* Failure rates from up and down events, kept up to date one event at a time. Times are seconds. */
#pragma once

#include "logger/event.h"

#include <stdint.h>

typedef struct {
    NsEvent latest;
    double closed; /* the length of the up spells that have ended */
    uint64_t failures;
} NsUptime;

/* The sum over a pool's nodes. Starts zeroed. */
typedef struct {
    double base; /* uptime is base + up * now */
    uint32_t up;
    uint64_t failures;
} NsPoolUptime;

/* Counts in a node whose latest event is not an up. */
void ns_uptime_join(NsPoolUptime *pool, const NsUptime *node);

void ns_uptime_record(NsPoolUptime *pool, NsUptime *node, NsEvent event);

/* Corrects the cause of the down spell that is open. */
void ns_uptime_amend(NsPoolUptime *pool, NsUptime *node, NsCause cause);

/* An open up spell counts: it is censored, not dropped. */
double ns_uptime_total(const NsUptime *node, double now);

/* Failures a second of uptime, always above zero. */
double ns_uptime_hazard(const NsPoolUptime *pool, const NsUptime *node, double now);
