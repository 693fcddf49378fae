/* Failures by the hour of the week. */
#pragma once

#include "analyzer/peers.h"

#define NS_WEEK_HOURS 168

/* Failures and uptime in each hour of the zone's week, which starts on Monday. */
void ns_week_count(const NsHistory *history, GTimeZone *zone, NsExposure hours[NS_WEEK_HOURS]);

/* The hour with the highest rate, among those with more failures than chance explains; or -1. */
int ns_week_worst(const NsExposure hours[NS_WEEK_HOURS]);
