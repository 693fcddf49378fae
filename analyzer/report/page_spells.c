/* How long spells last, and whether the two-state model describes them. */
#include "analyzer/report/spells.h"

#include <math.h>

#define LEAST_ENDED 10     /* spells, for the test's approximation to hold */
#define SIGNIFICANCE 0.025 /* for each of the two tests, so that together they err one time in twenty */
#define FINEST_DROP 0.005
#define FINEST_STRETCH 1.5

typedef struct {
    const char *site, *spells, *rate;
    uint64_t count, ended;
    double median;
    NsWeibull weibull;
} Fit;

#define AT(member) offsetof(Fit, member)
#define OF_POINT(member) offsetof(NsCurvePoint, member)

static const NsField fit_fields[] = {
    { "site", "Site", NS_AS_NAME, AT(site) },
    { "spells", "Spells", NS_AS_WORDS, AT(spells) },
    { "count", "Count", NS_AS_COUNT, AT(count) },
    { "ended", "Ended", NS_AS_COUNT, AT(ended) },
    { "median", "Median", NS_AS_DURATION, AT(median) },
    { "shape", "Weibull shape", NS_AS_NUMBER, AT(weibull.shape), NS_FIELD_INTERVAL },
    { "scale", "Scale", NS_AS_DURATION, AT(weibull.scale), NS_FIELD_INTERVAL | NS_FIELD_BRIEF },
    { "p_value", NULL, NS_AS_NUMBER, AT(weibull.p_value) },
    { "rate", "Rate with age", NS_AS_WORDS, AT(rate) },
    { NULL },
};

static const NsField point_fields[] = {
    { "site", NULL, NS_AS_NAME, OF_POINT(site) },
    { "spells", NULL, NS_AS_WORDS, OF_POINT(spells) },
    { "length", NULL, NS_AS_DURATION, OF_POINT(step.length) },
    { "at_risk", NULL, NS_AS_COUNT, OF_POINT(step.at_risk) },
    { "survival", NULL, NS_AS_SHARE, OF_POINT(step.survival), NS_FIELD_INTERVAL },
    { NULL },
};

static const char steady[] = "steady";

static const char *judge_rate(const Fit *fit)
{
    if (fit->ended < LEAST_ENDED || isnan(fit->weibull.p_value))
        return NULL;
    if (fit->weibull.p_value >= SIGNIFICANCE)
        return steady;
    return fit->weibull.shape.value < 1 ? "falls" : "rises";
}

/* Keeps the steps that a chart can tell apart, and the last. */
static void add_points(NsTable *points, NsCurvePoint point, const GArray *curve)
{
    point.step = (NsStep){ .survival.value = 1 };
    for (guint i = 0; i < curve->len; i++) {
        const NsStep *step = &g_array_index(curve, NsStep, i);
        bool apart = point.step.survival.value - step->survival.value >= FINEST_DROP ||
                     step->length > point.step.length * FINEST_STRETCH;
        if ((step->ended && apart) || i + 1 == curve->len) {
            point.step = *step;
            ns_table_add(points, &point, sizeof point);
        }
    }
}

static const Fit *add_fit(NsTable *fits, NsTable *points, const NsRecord *group, NsSpellKind kind,
                          double until)
{
    g_auto(NsLengths) lengths = ns_lengths_new();
    for (guint i = 0; i < group->members->len; i++)
        ns_lengths_add(&lengths, ((const NsRecord *)g_ptr_array_index(group->members, i))->timeline, until,
                       kind);
    g_autoptr(GArray) curve = ns_kaplan_meier(&lengths);
    Fit fit = { .site = group->name,
                .spells = kind == NS_SPELL_UP ? "up" : "down",
                .count = lengths.ended->len + lengths.censored->len,
                .ended = lengths.ended->len,
                .median = ns_curve_median(curve),
                .weibull = ns_weibull_fit(curve) };
    fit.rate = judge_rate(&fit);
    const Fit *row = ns_table_add(fits, &fit, sizeof fit);
    add_points(points, (NsCurvePoint){ fit.site, fit.spells, kind, .fit = &row->weibull }, curve);
    return row;
}

static void introduce(NsTable *table, const Fit *up, const Fit *down)
{
    if (up->rate && up->rate != steady)
        ns_table_say(table,
                     "The two-state model does not hold: the failure rate %s with the time that a node "
                     "has been up%s. Trust the forecast more than the MTBF, whose intervals assume the "
                     "model.",
                     up->rate, up->weibull.shape.value < 1 ? ", or nodes differ" : "");
    else if (down->rate && down->rate != steady)
        ns_table_say(table,
                     "The two-state model does not hold: the repair rate %s with the time that a node "
                     "has been down. The MTTR's intervals assume the model.",
                     down->rate);
    else if (up->rate)
        ns_table_say(table,
                     "The two-state model holds, as far as these spells can tell: no rate changes with "
                     "age.");
    else
        ns_table_say(table,
                     "Too few spells have ended, or too few lengths differ, to test the two-state model.");
}

static int by_nodes(const void *left, const void *right)
{
    return ns_larger_first((double)(*(NsRecord *const *)left)->nodes,
                           (double)(*(NsRecord *const *)right)->nodes);
}

void ns_page_spells(NsDocument *document)
{
    NsTable *fits = ns_document_add(document, &(NsTable){ "fits", "How long spells last", fit_fields });
    NsTable *points =
        ns_document_add(document, &(NsTable){ "curves", NULL, point_fields, .chart = ns_chart_curves });
    const Fit *up = add_fit(fits, points, &document->pool, NS_SPELL_UP, document->until);
    const Fit *down = add_fit(fits, points, &document->pool, NS_SPELL_FAILED, document->until);
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    g_ptr_array_extend(sites, document->sites, NULL, NULL);
    g_ptr_array_sort(sites, by_nodes);
    for (guint i = 0; i < sites->len; i++) {
        add_fit(fits, points, g_ptr_array_index(sites, i), NS_SPELL_UP, document->until);
        add_fit(fits, points, g_ptr_array_index(sites, i), NS_SPELL_FAILED, document->until);
    }
    introduce(fits, up, down);
    if (sites->len)
        ns_table_say(fits, "The rows with no site are the pool's.");
    ns_table_show(fits, NULL, 10);
}
