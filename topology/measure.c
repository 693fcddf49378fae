#include "topology/draft.h"

#include "common/cost.h"
#include "common/quote.h"

#include <math.h>

typedef struct {
    const char *name;
    double scale;
} Unit;

static const Unit time_units[] = {
    { "s", 1 },
    { "sec", 1 },
    { "seconds", 1 },
    { "ms", 1e-3 },
    { "msec", 1e-3 },
    { "milliseconds", 1e-3 },
    { "us", 1e-6 },
    { "usec", 1e-6 },
    { "microseconds", 1e-6 },
    { "\u00b5s", 1e-6 },
    { "\u03bcs", 1e-6 },
    { "ns", 1e-9 },
    { NULL },
};

static const struct {
    const char *name, *wanted;
} measures[] = {
    [NS_MEASURE_LATENCY] = { "latency", "seconds from 0, or a time such as 5ms" },
    [NS_MEASURE_BANDWIDTH] = { "bandwidth", "bytes a second above 0, or a rate such as 10MB/s or 1Gbit/s" },
    [NS_MEASURE_AVAILABILITY] = { "availability", "a part from 0 to 1, or one such as 99.9%" },
    [NS_MEASURE_SPEED] = { "speed", "a number above 0" },
};

static double time_scale(const char *name)
{
    const Unit *unit = time_units;
    while (unit->name && g_ascii_strcasecmp(unit->name, name) != 0)
        unit++;
    return unit->name ? unit->scale : NAN;
}

static bool is_per_second(const char *rest)
{
    return !*rest || !g_ascii_strcasecmp(rest, "ps") || (*rest == '/' && time_scale(rest + 1) == 1);
}

/* Where they are not spelled out, letter case tells bits from bytes. `100mb` could be a size in either. */
static double quantum_scale(const char *unit)
{
    static const Unit words[] = {
        { "bits", 0.125 }, { "bit", 0.125 }, { "bytes", 1 }, { "byte", 1 }, { NULL }
    };
    for (const Unit *word = words; word->name; word++)
        if (!g_ascii_strncasecmp(unit, word->name, strlen(word->name)))
            return is_per_second(unit + strlen(word->name)) ? word->scale : NAN;
    if (*unit == 'b')
        return unit[1] && is_per_second(unit + 1) ? 0.125 : NAN;
    return *unit == 'B' && is_per_second(unit + 1) ? 1 : NAN;
}

static double rate_scale(const char *unit)
{
    static const char prefixes[] = "KMGT";
    const char *prefix = strchr(prefixes, g_ascii_toupper(*unit));
    if (!prefix)
        return quantum_scale(unit);
    bool binary = unit[1] == 'i';
    return pow(binary ? 1024 : 1000, (double)(prefix - prefixes + 1)) * quantum_scale(unit + 1 + binary);
}

static double scale_of(NsMeasure measure, const char *unit)
{
    if (!*unit)
        return 1;
    if (measure == NS_MEASURE_LATENCY)
        return time_scale(unit);
    if (measure == NS_MEASURE_BANDWIDTH)
        return rate_scale(unit);
    return measure == NS_MEASURE_AVAILABILITY && g_str_equal(unit, "%") ? 0.01 : NAN;
}

bool ns_measure_has_unit(NsMeasure measure, const char *unit)
{
    return !isnan(scale_of(measure, unit));
}

static double value_of(NsMeasure measure, const char *text, const char *unit, char point)
{
    if (measure == NS_MEASURE_BANDWIDTH && !g_ascii_strcasecmp(text, "inf"))
        return INFINITY;
    size_t length = strlen(text);
    while (length > 0 && !g_ascii_isdigit(text[length - 1]))
        length--;
    g_autofree char *digits = g_strndup(text, length);
    g_autofree char *own_unit = g_strstrip(g_strdup(text + length + (text[length] == '.')));
    double number;
    return ns_cost_parse(digits, point, &number) ? number * scale_of(measure, *own_unit ? own_unit : unit)
                                                 : NAN;
}

bool ns_measure_parse(NsMeasure measure, const char *text, const char *unit, char point, double *value,
                      GError **error)
{
    *value = *text ? value_of(measure, text, unit, point) : NAN;
    bool may_be_zero = measure == NS_MEASURE_LATENCY || measure == NS_MEASURE_AVAILABILITY;
    if (!*text ||
        ((*value > 0 || (*value == 0 && may_be_zero)) && (measure != NS_MEASURE_AVAILABILITY || *value <= 1)))
        return true;
    g_autofree char *quoted = ns_quote(text);
    return ns_fail(error, NS_ERROR_USAGE, "the %s is %s; give %s", measures[measure].name, quoted,
                   measures[measure].wanted);
}
