#include "logger/zone.h"

#include <math.h>

#define DAY 86400

static const struct {
    const char *name;
    int hours;
} abbreviations[] = {
    { "Z", 0 },     { "UTC", 0 },   { "GMT", 0 },   { "WET", 0 },   { "WEST", 1 }, { "CET", 1 },
    { "CEST", 2 },  { "EET", 2 },   { "EEST", 3 },  { "JST", 9 },   { "KST", 9 },  { "HKT", 8 },
    { "AEST", 10 }, { "AEDT", 11 }, { "NZST", 12 }, { "NZDT", 13 }, { "EST", -5 }, { "EDT", -4 },
    { "MST", -7 },  { "MDT", -6 },  { "PDT", -7 },
};

NsZone *ns_zone_new(const char *name)
{
    /* GLib would take UTC+2 as POSIX does, for two hours west. Nobody who types it means that. */
    if ((g_ascii_strncasecmp(name, "UTC", 3) == 0 || g_ascii_strncasecmp(name, "GMT", 3) == 0) && name[3])
        return NULL;
    GTimeZone *rules = g_str_equal(name, "local")             ? g_time_zone_new_local()
                       : g_ascii_strcasecmp(name, "UTC") == 0 ? g_time_zone_new_utc()
                                                              : g_time_zone_new_identifier(name);
    if (!rules)
        return NULL;
    NsZone *zone = g_new0(NsZone, 1);
    zone->rules = rules;
    return zone;
}

void ns_zone_free(NsZone *zone)
{
    g_time_zone_unref(zone->rules);
    g_free(zone);
}

static int interval_at(const NsZone *zone, double time)
{
    return g_time_zone_find_interval(zone->rules, G_TIME_TYPE_UNIVERSAL, (gint64)floor(time));
}

static int offset_at(const NsZone *zone, double time)
{
    return g_time_zone_get_offset(zone->rules, interval_at(zone, time));
}

double ns_zone_resolve(NsZone *zone, double wall)
{
    int day = (int)floor(wall / DAY);
    unsigned slot = (unsigned)day % NS_ZONE_DAYS;
    if (!zone->days[slot].known || zone->days[slot].day != day) {
        zone->days[slot].known = true;
        zone->days[slot].day = day;
        zone->days[slot].before = offset_at(zone, (day - 1.0) * DAY);
        zone->days[slot].after = offset_at(zone, (day + 2.0) * DAY);
    }
    int before = zone->days[slot].before;
    int after = zone->days[slot].after;
    if (before == after)
        return wall - before;
    bool fits_before = offset_at(zone, wall - before) == before;
    bool fits_after = offset_at(zone, wall - after) == after;
    zone->doubtful += fits_before == fits_after;
    return wall - (fits_after && !fits_before ? after : before);
}

bool ns_zone_abbreviation(const NsZone *zone, const char *abbreviation, double wall, int *offset)
{
    for (size_t i = 0; i < G_N_ELEMENTS(abbreviations); i++) {
        *offset = abbreviations[i].hours * 3600;
        if (g_ascii_strcasecmp(abbreviations[i].name, abbreviation) == 0)
            return true;
    }
    for (int side = -1; side <= 1; side += 2) {
        int interval = interval_at(zone, wall + side * DAY);
        *offset = g_time_zone_get_offset(zone->rules, interval);
        if (g_str_equal(g_time_zone_get_abbreviation(zone->rules, interval), abbreviation))
            return true;
    }
    return false;
}
