#include "common/cost.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define LONGEST 64
#define ZERO_COST 0.01 /* of the least cost that is stated */

/* Without spaces of any width, and without the apostrophes that some put between thousands. */
static bool squeeze(const char *text, char number[LONGEST])
{
    size_t length = 0;
    if (!g_utf8_validate(text, -1, NULL))
        return false;
    for (; *text; text = g_utf8_next_char(text)) {
        if (g_unichar_isspace(g_utf8_get_char(text)) || *text == '\'')
            continue;
        if (!strchr(G_CSET_DIGITS "+-.,eE", *text) || length + 1 == LONGEST)
            return false;
        number[length++] = *text;
    }
    number[length] = '\0';
    return true;
}

static bool starts_thousands(const char *mark)
{
    return strspn(mark + 1, G_CSET_DIGITS) == 3;
}

/* The decimal point that the number itself shows, or 0. */
static char evident_point(const char *number)
{
    const char *first = strpbrk(number, ".,");
    if (!first)
        return 0;
    char other = *first == '.' ? ',' : '.';
    if (strchr(first, other) || strchr(first + 1, *first))
        return other;
    bool either =
        first > number && first - number <= 3 && *number != '0' && starts_thousands(first) && !first[4];
    return (char)(either ? 0 : *first);
}

bool ns_cost_parse(const char *text, char point, double *cost)
{
    char number[LONGEST];
    *cost = NAN;
    if (!squeeze(text, number))
        return false;
    if (!*number)
        return true;
    if (evident_point(number))
        point = evident_point(number);
    char *end = number;
    for (const char *at = number; *at; at++) {
        if (*at == point)
            *end++ = '.';
        else if (*at != '.' && *at != ',')
            *end++ = *at;
        else if (!starts_thousands(at))
            return false;
    }
    *end = '\0';
    *cost = g_ascii_strtod(number, &end);
    return !*end && *cost >= 0 && *cost <= NS_MAX_COST;
}

static bool is_cost(const NsStepSpec *spec, size_t width, size_t index)
{
    return index % width + 1 == spec->cost_column;
}

static char column_point(const NsStepSpec *spec, size_t width, NsTexts table)
{
    size_t index = 0;
    char number[LONGEST];
    NS_FOR_EACH_TEXT (value, table)
        if (is_cost(spec, width, index++) && squeeze(value, number) && evident_point(number))
            return evident_point(number);
    return '.';
}

static int compare_costs(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

void ns_costs_fill_gaps(double *costs, uint64_t units)
{
    uint64_t count = 0;
    for (uint64_t unit = 0; unit < units; unit++)
        count += costs[unit] >= NS_MIN_COST;
    if (count == units)
        return;
    g_autofree double *stated = g_new(double, count + 1);
    stated[0] = 1;
    for (uint64_t unit = 0, next = 0; unit < units; unit++)
        if (costs[unit] >= NS_MIN_COST)
            stated[next++] = costs[unit];
    qsort(stated, count, sizeof *stated, compare_costs);
    for (uint64_t unit = 0; unit < units; unit++)
        if (isnan(costs[unit]))
            costs[unit] = stated[count / 2];
        else if (costs[unit] < NS_MIN_COST)
            costs[unit] = stated[0] * ZERO_COST;
}

double *ns_costs_read(const NsStepSpec *spec, NsTexts table, GError **error)
{
    size_t width = ns_texts_count(spec->columns);
    char point = column_point(spec, width, table);
    g_autofree double *costs = g_new0(double, spec->units);
    uint64_t unit = 0;
    size_t index = 0;
    NS_FOR_EACH_TEXT (value, table) {
        if (is_cost(spec, width, index++) && !ns_cost_parse(value, point, &costs[unit++])) {
            ns_fail(error, NS_ERROR_USAGE, "row %" PRIu64 ", column '%s': a cost is a number, 0 or more",
                    unit, ns_step_cost_name(spec));
            return NULL;
        }
    }
    ns_costs_fill_gaps(costs, spec->units);
    return g_steal_pointer(&costs);
}
