/* How one log tells the time: its unit, origin, order of dates and time zone. */
#pragma once

#include "logger/import.h"
#include "logger/zone.h"

typedef enum {
    NS_ORDER_UNKNOWN,
    NS_ORDER_DMY,
    NS_ORDER_MDY,
    NS_ORDER_YMD
} NsDateOrder;

typedef struct {
    const NsImportOptions *options;
    const char *text; /* the whole log, in which one 31/01/2024 settles what 01/02/2024 means */
    double unit, duration_unit, origin; /* seconds; the second is 0 if not given */
    NsDateOrder order;
    NsZone *zone;
    const char *zone_name;

    bool order_inferred, zone_used, fractions;
    double least, most; /* of the times that were numbers, as they stood */
} NsClock;

/* `zone` is the format's habit, which the options may overrule. Clear it even if this fails. */
bool ns_clock_init(NsClock *clock, const NsImportOptions *options, const char *zone, const char *text,
                   GError **error);
void ns_clock_clear(NsClock *clock);

/* Errors name the value and the remedy, but not the place. */
bool ns_clock_time(NsClock *clock, const char *text, double *time, GError **error);
bool ns_clock_duration(const NsClock *clock, const char *text, double *seconds, GError **error);

/* Says what was assumed of the dates read so far. */
void ns_clock_note(const NsClock *clock, NsHistory *history);
