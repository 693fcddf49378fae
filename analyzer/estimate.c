#include "analyzer/estimate.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_math.h>
#include <gsl/gsl_sf_psi.h>

#define LARGE_SHAPE 500

NsInterval ns_interval_of_log(double value, double variance_of_log)
{
    double factor = exp(NS_Z95 * sqrt(variance_of_log));
    return (NsInterval){ value, value / factor, value * factor };
}

NsInterval ns_interval_inverse(NsInterval interval)
{
    return (NsInterval){ 1 / interval.value, 1 / interval.high, 1 / interval.low };
}

/* The same on the scale of log odds, which keeps the interval between 0 and 1. */
static NsInterval interval_of_chance(double chance, double variance_of_log_odds)
{
    NsInterval odds = ns_interval_of_log(chance / (1 - chance), variance_of_log_odds);
    return (NsInterval){ chance, 1 / (1 + 1 / odds.low), 1 / (1 + 1 / odds.high) };
}

bool ns_spell_is_failure(const NsSpell *spell)
{
    return spell->kind == NS_SPELL_FAILED && spell->before == NS_SPELL_UP;
}

NsSpellTally ns_tally_of(const NsTimeline *timeline, double since, double until)
{
    NsSpellTally tally = { 0 };
    double *const sums[] = {
        [NS_SPELL_UP] = &tally.uptime,          [NS_SPELL_FAILED] = &tally.downtime,
        [NS_SPELL_OFF] = &tally.announced,      [NS_SPELL_HELD] = &tally.announced,
        [NS_SPELL_UNKNOWN] = &tally.unobserved,
    };
    NsSpell spell;
    for (NsSpells spells = ns_spells_of(timeline, until); ns_spells_next(&spells, &spell);) {
        if (spell.end <= since)
            continue;
        *sums[spell.kind] += spell.end - MAX(spell.start, since);
        tally.failures += spell.kind == NS_SPELL_UP && spell.after == NS_SPELL_FAILED;
        tally.repairs += spell.kind == NS_SPELL_FAILED && spell.after == NS_SPELL_UP;
    }
    return tally;
}

void ns_tally_add(NsSpellTally *sum, const NsSpellTally *part)
{
    sum->uptime += part->uptime;
    sum->downtime += part->downtime;
    sum->announced += part->announced;
    sum->unobserved += part->unobserved;
    sum->failures += part->failures;
    sum->repairs += part->repairs;
}

/* GSL's search does not converge for large shapes, where Wilson and Hilferty (1931) are good to six digits.
 */
static NsInterval central_gamma(double shape)
{
    if (shape == 0)
        return (NsInterval){ 0 };
    if (shape < LARGE_SHAPE)
        return (NsInterval){ shape, gsl_cdf_gamma_Pinv(0.025, shape, 1),
                             gsl_cdf_gamma_Pinv(0.975, shape, 1) };
    double centre = 1 - 1 / (9 * shape);
    double spread = NS_Z95 / (3 * sqrt(shape));
    return (NsInterval){ shape, shape * gsl_pow_3(centre - spread), shape * gsl_pow_3(centre + spread) };
}

NsInterval ns_gammas_get(NsGammas *gammas, uint64_t count)
{
    double shape = gammas->base + (double)count;
    if (count >= G_N_ELEMENTS(gammas->known))
        return central_gamma(shape);
    if (gammas->known[count].value != shape)
        gammas->known[count] = central_gamma(shape);
    return gammas->known[count];
}

/* The exact interval of a Poisson rate: Garwood (1936). */
static NsInterval rate_of(uint64_t events, double time, NsGammas *gammas)
{
    return (NsInterval){ (double)events / time, ns_gammas_get(gammas, events).low / time,
                         ns_gammas_get(gammas, events + 1).high / time };
}

/* Of the logarithm of a sum of this many exponential times: the trigamma function, a little over 1 / n. */
static double variance_of_log(uint64_t events)
{
    return events ? gsl_sf_psi_1_int((int)MIN(events, G_MAXINT)) : NAN;
}

/* The chance of being in the other state after `time`: leave / (leave + back) * (1 - exp(-(leave + back) t)).
 * The interval is by the delta method, from the two rates, which are independent. */
static NsInterval transition(NsInterval leave, double leave_variance, double back, double back_variance,
                             double time)
{
    if (leave.value == 0)
        return (NsInterval){ 0, 0, -expm1(-leave.high * time) }; /* as if there were no way back */
    double sum = leave.value + back;
    double chance = leave.value / sum * -expm1(-sum * time);
    double slope = time / expm1(sum * time) - 1 / sum; /* of log(chance / leave), by either rate */
    double variance =
        gsl_pow_2(1 + leave.value * slope) * leave_variance + gsl_pow_2(back * slope) * back_variance;
    return interval_of_chance(chance, variance / gsl_pow_2(1 - chance));
}

NsReliability ns_estimate(const NsSpellTally *tally, double horizon, NsGammas *gammas)
{
    NsInterval lambda = rate_of(tally->failures, tally->uptime, gammas);
    NsInterval mu = rate_of(tally->repairs, tally->downtime, gammas);
    double of_lambda = variance_of_log(tally->failures);
    double of_mu = variance_of_log(tally->repairs);
    return (NsReliability){
        .lambda = lambda,
        .mu = mu,
        .mtbf = ns_interval_inverse(lambda),
        .mttr = ns_interval_inverse(mu),
        .availability =
            interval_of_chance(tally->uptime / (tally->uptime + tally->downtime), of_lambda + of_mu),
        .stay = { exp(-lambda.value * horizon), exp(-lambda.high * horizon), exp(-lambda.low * horizon) },
        .up_down = transition(lambda, of_lambda, mu.value, of_mu, horizon),
        .down_up = transition(mu, of_mu, lambda.value, of_lambda, horizon),
    };
}
