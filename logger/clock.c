#include "logger/clock.h"

#include "common/quantity.h"
#include "common/quote.h"
#include "logger/calendar.h"

#include <math.h>

#define LATEST 1e11 /* the year 5138; in milliseconds, 1973 */

static const struct {
    const char *name;
    double seconds;
} units[] = {
    { "ns", 1e-9 }, { "us", 1e-6 },    { "ms", 1e-3 }, { "s", 1 },        { "seconds", 1 }, { "m", 60 },
    { "min", 60 },  { "minutes", 60 }, { "h", 3600 },  { "hours", 3600 }, { "d", 86400 },   { "days", 86400 },
};

static const char *const orders[] = {
    [NS_ORDER_DMY] = "dmy", [NS_ORDER_MDY] = "mdy", [NS_ORDER_YMD] = "ymd"
};

static bool parse_unit(const char *option, const char *text, double *seconds, GError **error)
{
    for (size_t i = 0; text && i < G_N_ELEMENTS(units); i++)
        if (g_str_equal(units[i].name, text)) {
            *seconds = units[i].seconds;
            return true;
        }
    return !text ||
           ns_fail(error, NS_ERROR_USAGE, "%s: '%s' is not ns, us, ms, s, min, h or d", option, text);
}

bool ns_clock_init(NsClock *clock, const NsImportOptions *options, const char *zone, const char *text,
                   GError **error)
{
    *clock =
        (NsClock){ options, text, .unit = 1, .zone_name = options->time_zone ? options->time_zone : zone };
    if (!(clock->zone = ns_zone_new(clock->zone_name)))
        return ns_fail(error, NS_ERROR_USAGE,
                       "--time-zone: '%s' is not a zone such as UTC, local, +02:00 or Europe/Berlin",
                       clock->zone_name);
    for (NsDateOrder order = NS_ORDER_DMY; order <= NS_ORDER_YMD; order++)
        if (g_strcmp0(options->date_order, orders[order]) == 0)
            clock->order = order;
    if (options->date_order && !clock->order)
        return ns_fail(error, NS_ERROR_USAGE, "--date-order: '%s' is not dmy, mdy or ymd",
                       options->date_order);
    if (options->time_origin && !ns_clock_time(clock, options->time_origin, &clock->origin, error)) {
        g_prefix_error(error, "--time-origin: ");
        return false;
    }
    clock->least = INFINITY;
    clock->most = -INFINITY;
    return parse_unit("--time-unit", options->time_unit, &clock->unit, error) &&
           parse_unit("--duration-unit", options->duration_unit, &clock->duration_unit, error);
}

void ns_clock_clear(NsClock *clock)
{
    g_clear_pointer(&clock->zone, ns_zone_free);
}

static bool refuse(const char *text, const char *why, GError **error)
{
    g_autofree char *start = g_strndup(text, 80);
    g_autofree char *shown = ns_is_printable(start) ? g_strdup_printf("'%s'", start) : ns_quote(start);
    return ns_fail(error, NS_ERROR_USAGE, "%s %s", shown, why);
}

static bool has_match(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static bool infer_order(NsClock *clock, const NsDateText *date)
{
#define ABOVE_12 "(?:1[3-9]|2\\d|3[01])"
#define UP_TO_12 "(?:0?[1-9]|1[0-2])"
#define DATE(first, second) "(?<![\\w./-])" first "([/.-])" second "\\1(?:19|20)\\d\\d(?![\\d./-])"
    bool day_first = date->fields[0] > 12;
    bool month_first = date->fields[1] > 12;
    if (!day_first && !month_first) {
        day_first = has_match(DATE(ABOVE_12, UP_TO_12), clock->text);
        month_first = has_match(DATE(UP_TO_12, ABOVE_12), clock->text);
        if (day_first == month_first)
            return false;
    }
    clock->order = day_first ? NS_ORDER_DMY : NS_ORDER_MDY;
    clock->order_inferred = true;
    return true;
}

static bool find_day(NsClock *clock, const char *text, const NsDateText *date, double *day, GError **error)
{
    NsDateOrder order = clock->order;
    if (date->digits[0] == 4)
        order = NS_ORDER_YMD;
    else if (date->month_at == 0)
        order = NS_ORDER_MDY;
    else if (date->month_at == 1 && date->digits[2] == 4)
        order = NS_ORDER_DMY;
    else if (date->digits[2] != 4 && !clock->options->date_order)
        return refuse(text, "has no year of four digits; give --date-order dmy, mdy or ymd", error);
    else if (!order && !infer_order(clock, date))
        return refuse(text, "may have the day or the month first; give --date-order dmy or mdy", error);
    else
        order = clock->order;
    int year_at = order == NS_ORDER_YMD ? 0 : 2;
    int month_at = order == NS_ORDER_MDY ? 0 : 1;
    int year = date->fields[year_at];
    if (date->digits[year_at] < 4)
        year += year < 69 ? 2000 : 1900; /* as POSIX has it */
    if ((date->month_at < 0 || date->month_at == month_at) &&
        ns_day_start(year, date->fields[month_at], date->fields[3 - year_at - month_at], day))
        return true;
    g_autofree char *why = g_strdup_printf("is no date in the order %s", orders[order]);
    return refuse(text, why, error);
}

/* ISO 8601 without hyphens, and its dates by week and by day of the year. */
static bool parse_rare_iso(NsClock *clock, const char *text, double *time)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(text, clock->zone->rules);
    if (!date)
        return false;
    g_autoptr(GDateTime) zoned = g_date_time_new_from_iso8601(text, NULL);
    clock->zone_used |= !zoned;
    *time = (double)g_date_time_to_unix(date) + g_date_time_get_microsecond(date) / 1e6;
    return true;
}

bool ns_clock_time(NsClock *clock, const char *text, double *time, GError **error)
{
    double number;
    if (ns_parse_number(text, &number)) {
        clock->least = MIN(clock->least, number);
        clock->most = MAX(clock->most, number);
        *time = clock->origin + number * clock->unit;
        if (fabs(*time) >= LATEST)
            return refuse(text, "is thousands of years away; give its unit, such as --time-unit ms", error);
        clock->fractions |= fabs(number) < LATEST && number != (double)(gint64)number;
        return true;
    }
    NsDateText date;
    double day = 0;
    if (!ns_split_date(text, &date))
        return parse_rare_iso(clock, text, time) ||
               refuse(text,
                      has_match("^\\d{1,3}(\\D{1,3}\\d{3})+([.,]\\d+)?$", text)
                          ? "has marks between its thousands; save the numbers without them"
                          : "is not a time such as 2024-01-31T10:00:00Z or 1706695200.5",
                      error);
    if (!find_day(clock, text, &date, &day, error))
        return false;
    double wall = day + date.seconds;
    if (!date.has_offset && !*date.zone) {
        clock->zone_used = true;
        *time = ns_zone_resolve(clock->zone, wall);
        return true;
    }
    if (!date.has_offset && !ns_zone_abbreviation(clock->zone, date.zone, wall, &date.offset))
        return refuse(
            text, "does not name one time zone; give it in full, such as --time-zone America/Chicago", error);
    *time = wall - date.offset;
    return true;
}

/* [DAYS-]H:MM:SS. H:MM could as well be M:SS. */
static bool parse_stopwatch(const char *text, double *seconds)
{
    if (!has_match("^(\\d{1,5}-)?\\d{1,6}:[0-5]\\d:[0-5]\\d$", text))
        return false;
    g_auto(GStrv) parts = g_strsplit_set(text, "-:", 4);
    static const double scales[] = { 86400, 3600, 60, 1 };
    const double *scale = scales + 4 - g_strv_length(parts);
    *seconds = 0;
    for (char **part = parts; *part; part++)
        *seconds += g_ascii_strtod(*part, NULL) * *scale++;
    return true;
}

bool ns_clock_duration(const NsClock *clock, const char *text, double *seconds, GError **error)
{
    if (!ns_parse_number(text, seconds))
        return ns_parse_duration("", text, seconds, NULL) || parse_stopwatch(text, seconds) ||
               refuse(text, "is not a length such as 90, 1h30m or 1:30:00", error);
    if (clock->duration_unit == 0)
        return refuse(text, "is a length with no unit; give --duration-unit s, min, h or d", error);
    *seconds *= clock->duration_unit;
    return *seconds < LATEST || refuse(text, "is a length of thousands of years", error);
}

void ns_clock_note(const NsClock *clock, NsHistory *history)
{
    if (clock->order_inferred)
        ns_history_note(history, "Dates have the %s first, as those past the 12th show.",
                        clock->order == NS_ORDER_DMY ? "day" : "month");
    if (clock->zone_used && !clock->options->time_zone)
        ns_history_note(history, "Times that name no zone are taken as %s; --time-zone changes that.",
                        g_str_equal(clock->zone_name, "local") ? "this machine's local time"
                                                               : clock->zone_name);
    if (clock->zone->doubtful)
        ns_history_note(history,
                        "Times that daylight saving repeats or skips, taken as before the change: %s.",
                        ns_count_text(clock->zone->doubtful).text);
}
