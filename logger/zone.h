/* From the time on a wall clock to Unix seconds. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define NS_ZONE_DAYS 4096

typedef struct {
    GTimeZone *rules;
    size_t doubtful; /* times that daylight saving repeats or skips */
    struct {
        bool known;
        int day, before, after;
    } days[NS_ZONE_DAYS]; /* GLib searches all of a zone's transitions for each time */
} NsZone;

/* "UTC", "local", "+02:00" or "Europe/Berlin". NULL if there is no such zone. */
NsZone *ns_zone_new(const char *name);
void ns_zone_free(NsZone *zone);

/* `wall` counts as if the clock showed UTC. A doubtful time gets the offset from before the change. */
double ns_zone_resolve(NsZone *zone, double wall);

/* The offset that an abbreviation stands for. One that has several meanings, such as CST or IST, is known
 * only if this zone uses it at that time. */
bool ns_zone_abbreviation(const NsZone *zone, const char *abbreviation, double wall, int *offset);
