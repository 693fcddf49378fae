#include "analyzer/peers.h"

#include "analyzer/survival.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_math.h>

/* In events: the least is Jeffreys' prior, and the most lets a node's own record win in the end. */
#define LEAST_WEIGHT 0.5
#define MOST_WEIGHT 20

#define FALSE_DISCOVERIES 0.05

/* Empirical Bayes by moments (Clayton and Kaldor 1987): a count n in time t has mean m t and variance
 * m t + v t^2, where m and v are the mean and the variance of the rates. */
void ns_prior_fit(NsPrior *prior, const NsExposure *nodes, guint count)
{
    double events = 0;
    double time = 0;
    for (guint i = 0; i < count; i++) {
        events += (double)nodes[i].events;
        time += nodes[i].time;
    }
    events = fmax(events, LEAST_WEIGHT);
    double mean = events / time;
    double excess = 0;
    double squares = 0;
    for (guint i = 0; i < count; i++) {
        excess += gsl_pow_2((double)nodes[i].events - mean * nodes[i].time) - mean * nodes[i].time;
        squares += gsl_pow_2(nodes[i].time);
    }
    double weight = excess > 0 ? mean * mean * squares / excess : MOST_WEIGHT;
    /* The pool's rate is itself known only from its events. */
    weight = fmax(1 / (1 / fmin(weight, MOST_WEIGHT) + 1 / events), LEAST_WEIGHT);
    *prior = (NsPrior){ .gammas.base = weight, .time = time > 0 ? weight / mean : NAN };
}

NsInterval ns_prior_rate(NsPrior *prior, NsExposure node)
{
    NsInterval events = ns_gammas_get(&prior->gammas, node.events);
    double time = prior->time + node.time;
    return (NsInterval){ events.value / time, events.low / time, events.high / time };
}

/* Given the sum of two Poisson counts, each is binomial: Przyborowski and Wilenski (1940). */
double ns_excess_p_value(NsExposure node, NsExposure others)
{
    double share = NS_MUCH_MORE * node.time / (NS_MUCH_MORE * node.time + others.time);
    double all = (double)(node.events + others.events);
    if (!(share > 0 && (double)node.events > share * all))
        return 1;
    double tail = gsl_cdf_beta_P(share, (double)node.events, (double)others.events + 1);
    return isnan(tail) ? 1 : tail;
}

/* Benjamini and Hochberg (1995). */
double ns_discovery_threshold(const double *p_values, guint count)
{
    g_autoptr(GArray) small = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < count; i++)
        if (p_values[i] <= FALSE_DISCOVERIES)
            g_array_append_val(small, p_values[i]);
    ns_sort_numbers(small);
    for (guint rank = small->len; rank > 0; rank--)
        if (g_array_index(small, double, rank - 1) <= FALSE_DISCOVERIES * rank / count)
            return g_array_index(small, double, rank - 1);
    return -1;
}

/* By Bonferroni's bound. The upper tail of a Poisson distribution is the lower one of a gamma. */
bool ns_is_beyond_chance(uint64_t count, double mean, double trials)
{
    return (double)count > mean && gsl_cdf_gamma_P(mean, (double)count, 1) * trials <= FALSE_DISCOVERIES;
}
