#include "analyzer/forecast_rhythm.h"

#include <glib.h>
#include <math.h>

#define HOUR 3600.0
#define DAY_HOURS 24
#define PRIOR_FAILURES 30.0 /* an hour's factor starts as if this many had shown no rhythm */
#define WEEK_REACH 4        /* hours to each side that share their evidence on the day of the week */
#define SURPRISE 2.0        /* an hour counts for at most this many times its forecast, and this many more */
#define WEEKLY_FADING 0.95
#define FITS_APART (2 * DAY_HOURS * HOUR)

static int hour_of_week(double hour)
{
    int slot = (int)(hour - floor(hour / NS_WEEK_HOURS) * NS_WEEK_HOURS);
    return CLAMP(slot, 0, NS_WEEK_HOURS - 1);
}

static double factor_in(const NsRhythm *rhythm, int slot)
{
    return 1 + rhythm->excess[slot + 1] - rhythm->excess[slot];
}

/* Observed over expected around a slot, under a triangular kernel: the mean of a gamma posterior. */
static double ratio_around(const NsRhythmCount *counts, int slots, int slot, int reach)
{
    NsRhythmCount sum = { PRIOR_FAILURES, PRIOR_FAILURES };
    for (int step = -reach; step <= reach; step++) {
        int other = slot + step;
        other += other < 0 ? slots : other >= slots ? -slots : 0;
        double weight = 1 - ABS(step) * (1.0 / (reach + 1));
        sum.failures += weight * counts[other].failures;
        sum.expected += weight * counts[other].expected;
    }
    return sum.failures / sum.expected;
}

/* First the time of day, then the time of week for what that leaves unexplained. */
static void fit(NsRhythm *rhythm)
{
    NsRhythmCount all = { 1, 1 };
    NsRhythmCount day[DAY_HOURS] = { 0 };
    for (int slot = 0; slot < NS_WEEK_HOURS; slot++) {
        all.failures += rhythm->hours[slot].failures;
        all.expected += rhythm->hours[slot].expected;
    }
    NsRhythmCount week[NS_WEEK_HOURS];
    for (int slot = 0; slot < NS_WEEK_HOURS; slot++) {
        week[slot] = rhythm->hours[slot];
        week[slot].expected *= all.failures / all.expected;
        day[slot % DAY_HOURS].failures += week[slot].failures;
        day[slot % DAY_HOURS].expected += week[slot].expected;
    }
    double daily[DAY_HOURS];
    for (int slot = 0; slot < DAY_HOURS; slot++)
        daily[slot] = ratio_around(day, DAY_HOURS, slot, 1);
    for (int slot = 0; slot < NS_WEEK_HOURS; slot++)
        week[slot].expected *= daily[slot % DAY_HOURS];

    double factors[NS_WEEK_HOURS];
    double mean = 0;
    for (int slot = 0; slot < NS_WEEK_HOURS; slot++) {
        factors[slot] = daily[slot % DAY_HOURS] * ratio_around(week, NS_WEEK_HOURS, slot, WEEK_REACH);
        mean += factors[slot] / NS_WEEK_HOURS;
    }
    for (int slot = 0; slot < NS_WEEK_HOURS; slot++)
        rhythm->excess[slot + 1] = rhythm->excess[slot] + factors[slot] / mean - 1;
}

/* The cap keeps one mass outage from passing for a habit. A true habit raises its own cap. */
static void close_hour(NsRhythm *rhythm, int slot)
{
    NsRhythmCount *count = &rhythm->hours[slot];
    double most = SURPRISE * (rhythm->open.expected * factor_in(rhythm, slot) + 1);
    count->failures = count->failures * WEEKLY_FADING + MIN(rhythm->open.failures, most);
    count->expected = count->expected * WEEKLY_FADING + rhythm->open.expected;
    rhythm->open = (NsRhythmCount){ 0 };
}

void ns_rhythm_pass(NsRhythm *rhythm, double from, double until, double rate)
{
    double first = floor(from / HOUR);
    rhythm->open_hour = floor(until / HOUR);
    /* Further weeks without an event would say the same of every hour. */
    int hours = (int)MIN(rhythm->open_hour - first, NS_WEEK_HOURS);
    int slot = hour_of_week(first);
    for (int hour = 0; hour < hours; hour++) {
        rhythm->open.expected += rate * (hour ? HOUR : CLAMP((first + 1) * HOUR - from, 0, HOUR));
        close_hour(rhythm, (slot + hour) % NS_WEEK_HOURS);
    }
    rhythm->open.expected += rate * (until - MAX(from, rhythm->open_hour * HOUR));
    if (hours && until >= rhythm->next_fit) {
        fit(rhythm);
        rhythm->next_fit = until + FITS_APART;
    }
}

void ns_rhythm_count(NsRhythm *rhythm, double time, int failures)
{
    if (time >= rhythm->open_hour * HOUR)
        rhythm->open.failures = MAX(rhythm->open.failures + failures, 0);
}

static double excess_until(const NsRhythm *rhythm, double hours)
{
    int slot = hour_of_week(hours);
    return rhythm->excess[slot] + (hours - floor(hours)) * (factor_in(rhythm, slot) - 1);
}

double ns_rhythm_stretch(const NsRhythm *rhythm, double now, double horizon)
{
    double from = now / HOUR;
    if (horizon < 1) /* the difference below would be mostly rounding */
        return horizon * factor_in(rhythm, hour_of_week(from));
    return horizon + HOUR * (excess_until(rhythm, from + horizon / HOUR) - excess_until(rhythm, from));
}
