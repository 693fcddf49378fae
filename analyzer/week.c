#include "analyzer/week.h"

#include <math.h>

#define HOUR 3600.0
#define WEEK (NS_WEEK_HOURS * HOUR)
#define EPOCH_AFTER_MONDAY (72 * HOUR) /* 1 January 1970 was a Thursday */

typedef struct {
    double weeks; /* since the epoch's */
    guint hour;
    double seconds; /* into the hour */
} Moment;

static Moment moment_of(double time, int offset)
{
    double local = time + offset + EPOCH_AFTER_MONDAY;
    double weeks = floor(local / WEEK);
    double rest = fmax(local - weeks * WEEK, 0);
    guint hour = (guint)fmin(rest / HOUR, NS_WEEK_HOURS - 1);
    return (Moment){ weeks, hour, rest - hour * HOUR };
}

static int offset_at(GTimeZone *zone, double time)
{
    return g_time_zone_get_offset(zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, (gint64)time));
}

/* A spell costs the same however long it is: whole hours are kept as changes from one hour to the next. It
 * takes the zone's offset at its end, so the part before a change of the clocks is an hour out. */
void ns_week_count(const NsHistory *history, GTimeZone *zone, NsExposure hours[NS_WEEK_HOURS])
{
    double changes[NS_WEEK_HOURS] = { 0 };
    memset(hours, 0, NS_WEEK_HOURS * sizeof *hours);
    for (guint index = 0; index < history->timelines->len; index++) {
        NsSpells spells = ns_spells_of(g_ptr_array_index(history->timelines, index), history->until);
        for (NsSpell spell; ns_spells_next(&spells, &spell);) {
            if (spell.kind != NS_SPELL_UP)
                continue;
            int offset = offset_at(zone, spell.end);
            Moment start = moment_of(spell.start, offset);
            Moment end = moment_of(spell.end, offset);
            changes[0] += end.weeks - start.weeks;
            changes[start.hour]++;
            changes[end.hour]--;
            hours[start.hour].time -= start.seconds;
            hours[end.hour].time += end.seconds;
            hours[end.hour].events += spell.after == NS_SPELL_FAILED;
        }
    }
    double whole = 0;
    for (guint hour = 0; hour < NS_WEEK_HOURS; hour++) {
        whole += changes[hour];
        hours[hour].time = fmax(hours[hour].time + whole * HOUR, 0);
    }
}

int ns_week_worst(const NsExposure hours[NS_WEEK_HOURS])
{
    NsExposure all = { 0 };
    for (int hour = 0; hour < NS_WEEK_HOURS; hour++) {
        all.events += hours[hour].events;
        all.time += hours[hour].time;
    }
    int worst = -1;
    double highest = 0;
    for (int hour = 0; hour < NS_WEEK_HOURS; hour++) {
        double rate = (double)hours[hour].events / hours[hour].time;
        double expected = (double)all.events * hours[hour].time / all.time;
        if (isfinite(rate) && rate > highest &&
            ns_is_beyond_chance(hours[hour].events, expected, NS_WEEK_HOURS)) {
            worst = hour;
            highest = rate;
        }
    }
    return worst;
}
