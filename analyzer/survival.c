#include "analyzer/survival.h"

#include "common/sort.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_math.h>
#include <gsl/gsl_roots.h>

#define LEAST_SHAPE 0.005
#define MOST_SHAPE 1000

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_root_fsolver, gsl_root_fsolver_free)

NsLengths ns_lengths_new(void)
{
    return (NsLengths){ g_array_new(FALSE, FALSE, sizeof(double)),
                        g_array_new(FALSE, FALSE, sizeof(double)) };
}

void ns_lengths_clear(NsLengths *lengths)
{
    g_array_unref(lengths->ended);
    g_array_unref(lengths->censored);
}

void ns_lengths_add(NsLengths *lengths, const NsTimeline *timeline, double until, NsSpellKind kind)
{
    NsSpellKind ending = kind == NS_SPELL_UP ? NS_SPELL_FAILED : NS_SPELL_UP;
    NsSpell spell;
    for (NsSpells spells = ns_spells_of(timeline, until); ns_spells_next(&spells, &spell);) {
        if (spell.kind != kind)
            continue;
        /* To the microsecond, so that rounding in Unix times does not part equal lengths. */
        double length = rint((spell.end - spell.start) * 1e6) / 1e6;
        g_array_append_val(spell.after == ending ? lengths->ended : lengths->censored, length);
    }
}

static double length_at(const GArray *lengths, guint index)
{
    return index < lengths->len ? g_array_index(lengths, double, index) : INFINITY;
}

/* Greenwood's (1926) variance, taken to the scale of log(-log S), so that the interval stays in 0 to 1. */
static NsInterval greenwood(double survival, double variance_of_log)
{
    NsInterval hazard = ns_interval_of_log(-log(survival), variance_of_log / gsl_pow_2(log(survival)));
    return (NsInterval){ survival, exp(-hazard.high), exp(-hazard.low) };
}

/* Kaplan and Meier (1958). A spell that is censored at a length was at risk at that length. */
GArray *ns_kaplan_meier(NsLengths *lengths)
{
    GArray *curve = g_array_new(FALSE, FALSE, sizeof(NsStep));
    ns_sort_by_number(lengths->ended);
    ns_sort_by_number(lengths->censored);
    guint total = lengths->ended->len + lengths->censored->len;
    double survival = 1;
    double variance = 0;
    for (guint ended = 0, censored = 0; ended + censored < total;) {
        NsStep step = { fmin(length_at(lengths->ended, ended), length_at(lengths->censored, censored)),
                        total - ended - censored };
        for (; length_at(lengths->ended, ended) == step.length; ended++)
            step.ended++;
        while (length_at(lengths->censored, censored) == step.length)
            censored++;
        double share = (double)step.ended / (double)step.at_risk;
        survival *= 1 - share;
        variance += share / (double)(step.at_risk - step.ended);
        step.survival = greenwood(survival, variance);
        g_array_append_val(curve, step);
    }
    return curve;
}

double ns_curve_median(const GArray *curve)
{
    for (guint i = 0; i < curve->len; i++)
        if (g_array_index(curve, NsStep, i).survival.value <= 0.5 + 1e-9)
            return g_array_index(curve, NsStep, i).length;
    return NAN;
}

/* Lengths are in units of the longest, so that no power of one overflows. */
typedef struct {
    guint count;
    double *logs, *weights; /* of each distinct length, and the number of spells that have it */
    double ended, ended_logs;
} Sample;

/* The sums of t^shape, and of the same times log t and times its square. */
typedef struct {
    double plain, by_log, by_square;
} Powers;

static Powers powers_of(const Sample *sample, double shape)
{
    Powers sums = { 0 };
    for (guint i = 0; i < sample->count; i++) {
        double power = sample->weights[i] * exp(shape * sample->logs[i]);
        sums.plain += power;
        sums.by_log += power * sample->logs[i];
        sums.by_square += power * sample->logs[i] * sample->logs[i];
    }
    return sums;
}

/* With the best scale for this shape: scale^shape = sum(t^shape) / ended. Constants are left out. */
static double log_likelihood(const Sample *sample, double shape)
{
    return sample->ended * log(shape / powers_of(sample, shape).plain) + shape * sample->ended_logs;
}

/* The likelihood equation of Cohen (1965), times the shape. It has one root at most. */
static double score(double log_shape, void *data)
{
    const Sample *sample = data;
    double shape = exp(log_shape);
    Powers sums = powers_of(sample, shape);
    return 1 + shape * (sample->ended_logs / sample->ended - sums.by_log / sums.plain);
}

static double best_shape(Sample *sample)
{
    if (!(score(log(LEAST_SHAPE), sample) > 0 && score(log(MOST_SHAPE), sample) < 0))
        return NAN;
    gsl_function function = { score, sample };
    g_autoptr(gsl_root_fsolver) solver = gsl_root_fsolver_alloc(gsl_root_fsolver_brent);
    gsl_root_fsolver_set(solver, &function, log(LEAST_SHAPE), log(MOST_SHAPE));
    for (int round = 0; round < 100 && gsl_root_fsolver_iterate(solver) == GSL_SUCCESS; round++)
        if (gsl_root_fsolver_x_upper(solver) - gsl_root_fsolver_x_lower(solver) < 1e-9)
            return exp(gsl_root_fsolver_root(solver));
    return NAN;
}

/* The intervals come from the observed information of log shape and log scale. The test is that of the
 * likelihood ratio, with one degree of freedom (Wilks 1938). */
static NsWeibull describe(const Sample *sample, double shape, double longest)
{
    Powers sums = powers_of(sample, shape);
    double log_scale = log(sums.plain / sample->ended) / shape;
    double mean_log = sums.by_log / sums.plain;
    double spread = shape * shape * (sums.by_square / sums.plain - mean_log * mean_log);
    double of_shape = 1 / (sample->ended * (1 + spread));
    double of_scale = 1 / (sample->ended * shape * shape) + gsl_pow_2(mean_log - log_scale) * of_shape;
    double ratio = 2 * (log_likelihood(sample, shape) - log_likelihood(sample, 1));
    return (NsWeibull){ ns_interval_of_log(shape, of_shape),
                        ns_interval_of_log(longest * exp(log_scale), of_scale),
                        2 * gsl_cdf_ugaussian_Q(sqrt(fmax(ratio, 0))) };
}

NsWeibull ns_weibull_fit(const GArray *curve)
{
    g_autofree double *logs = g_new(double, curve->len);
    g_autofree double *weights = g_new(double, curve->len);
    Sample sample = { 0, logs, weights };
    double longest = curve->len ? g_array_index(curve, NsStep, curve->len - 1).length : 0;
    for (guint i = 0; i < curve->len; i++) {
        const NsStep *step = &g_array_index(curve, NsStep, i);
        if (step->length <= 0)
            continue;
        logs[sample.count] = log(step->length / longest);
        weights[sample.count] = (double)(step->at_risk - (i + 1 < curve->len ? step[1].at_risk : 0));
        sample.ended += (double)step->ended;
        sample.ended_logs += (double)step->ended * logs[sample.count++];
    }
    double shape = sample.ended >= 2 ? best_shape(&sample) : NAN;
    if (isnan(shape))
        return (NsWeibull){ { NAN, NAN, NAN }, { NAN, NAN, NAN }, NAN };
    return describe(&sample, shape, longest);
}
