#include "analyzer/peers.h"
#include "analyzer/survival.h"
#include "analyzer/week.h"
#include "tests/unit/pools.h"
#include "tests/unit/test.h"

#define TRIALS 2000

typedef struct {
    const char *name;
    double truth;
    unsigned covered;
} Coverage;

static void cover(Coverage *coverage, NsInterval interval)
{
    coverage->covered += interval.low <= coverage->truth && coverage->truth <= interval.high;
}

/* Chance moves a share by a point or so, and an exact interval of a count covers a point or two more. */
static void expect_coverage(const Coverage *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double share = (double)list[i].covered / TRIALS;
        g_debug("%s is covered in %.1f%%", list[i].name, 100 * share);
        EXPECT(share > 0.92 && share < 0.975, "%s is covered in %.1f%%", list[i].name, 100 * share);
    }
}

static NsSpellTally tally_of(const NsHistory *history, guint node)
{
    return ns_tally_of(g_ptr_array_index(history->timelines, node), -INFINITY, history->until);
}

static GArray *up_curve(const NsHistory *history)
{
    g_auto(NsLengths) lengths = ns_lengths_new();
    for (guint i = 0; i < history->timelines->len; i++)
        ns_lengths_add(&lengths, g_ptr_array_index(history->timelines, i), history->until, NS_SPELL_UP);
    return ns_kaplan_meier(&lengths);
}

TEST(only_an_unannounced_end_of_an_up_spell_is_a_failure)
{
    static const NsEvent events[] = {
        { 10, NS_CAUSE_LINK },     { 20, NS_CAUSE_CRASH }, { 23, NS_CAUSE_NONE },
        { 30, NS_CAUSE_SHUTDOWN }, { 35, NS_CAUSE_NONE },  { 40, NS_CAUSE_DRAINED },
        { 42, NS_CAUSE_LOST },     { 43, NS_CAUSE_NONE },  { 50, NS_CAUSE_UNOBSERVED },
        { 90, NS_CAUSE_LOST },     { 101, NS_CAUSE_NONE },
    };
    g_autoptr(NsHistory) history = pools_history(100);
    NsTimeline *node = pools_node(history);
    g_array_append_vals(node->events, events, G_N_ELEMENTS(events));
    NsSpellTally tally = tally_of(history, 0);
    ck_assert_uint_eq(tally.failures, 1);
    ck_assert_uint_eq(tally.repairs, 2);
    ck_assert_double_eq(tally.uptime, 39);
    ck_assert_double_eq(tally.downtime, 14);
    ck_assert_double_eq(tally.announced, 7);
    ck_assert_double_eq(tally.unobserved, 40);
    ck_assert_uint_eq(ns_tally_of(node, -INFINITY, 20).failures + ns_tally_of(node, 20, 100).failures, 1);
}

TEST(intervals_of_the_two_state_model_cover_about_95_percent)
{
    const double lambda = 0.1;
    const double mu = 0.5;
    const double horizon = 3;
    double moved = -expm1(-(lambda + mu) * horizon) / (lambda + mu);
    Coverage list[] = {
        { "MTBF", 1 / lambda },
        { "MTTR", 1 / mu },
        { "availability", mu / (lambda + mu) },
        { "staying up", exp(-lambda * horizon) },
        { "up to down", lambda * moved },
        { "down to up", mu * moved },
    };
    NsGammas gammas = { 0 };
    g_autoptr(NsHistory) history = pools_history(300);
    pools_fill(history, TRIALS, (Habit){ 1 / lambda, 1 / mu });
    for (guint node = 0; node < TRIALS; node++) {
        NsSpellTally tally = tally_of(history, node);
        NsReliability estimate = ns_estimate(&tally, horizon, &gammas);
        const NsInterval found[] = { estimate.mtbf, estimate.mttr,    estimate.availability,
                                     estimate.stay, estimate.up_down, estimate.down_up };
        for (size_t i = 0; i < G_N_ELEMENTS(list); i++)
            cover(&list[i], found[i]);
    }
    expect_coverage(list, G_N_ELEMENTS(list));
}

TEST(intervals_of_curves_and_of_weibull_fits_cover_about_95_percent)
{
    const double age = 5;
    Coverage list[] = { { "shape", 0.6 }, { "scale", 10 }, { "Kaplan-Meier", exp(-pow(age / 10, 0.6)) } };
    for (int trial = 0; trial < TRIALS; trial++) {
        g_autoptr(NsHistory) history = pools_history(30);
        pools_fill(history, 30, (Habit){ 10, 1, 0.6 });
        g_autoptr(GArray) curve = up_curve(history);
        NsWeibull fit = ns_weibull_fit(curve);
        cover(&list[0], fit.shape);
        cover(&list[1], fit.scale);
        guint step = 0;
        while (g_array_index(curve, NsStep, step + 1).length <= age)
            step++;
        cover(&list[2], g_array_index(curve, NsStep, step).survival);
    }
    expect_coverage(list, G_N_ELEMENTS(list));
}

TEST(the_test_of_a_constant_rate_errs_about_one_time_in_twenty)
{
    Coverage kept = { "a constant rate" };
    for (int trial = 0; trial < TRIALS; trial++) {
        g_autoptr(NsHistory) history = pools_history(50);
        pools_fill(history, 10, (Habit){ 10, 1 });
        g_autoptr(GArray) curve = up_curve(history);
        kept.covered += ns_weibull_fit(curve).p_value > 0.05;
    }
    expect_coverage(&kept, 1);
}

TEST(spells_of_one_length_have_a_curve_but_no_weibull_fit)
{
    g_autoptr(NsHistory) history = pools_history(35);
    pools_node(history);
    for (int i = 1; i <= 3; i++)
        pools_cut(history, 0, 10 * i - 1, 10 * i);
    g_autoptr(GArray) curve = up_curve(history);
    ck_assert_double_eq(ns_curve_median(curve), 9);
    ck_assert_double_nan(ns_weibull_fit(curve).shape.value);
}

TEST(intervals_do_not_jump_where_large_counts_are_approximated)
{
    NsGammas gammas = { 0 };
    EXPECT_NEAR(ns_gammas_get(&gammas, 500).low - ns_gammas_get(&gammas, 499).low, 0.956, 0.01);
    EXPECT_NEAR(ns_gammas_get(&gammas, 500).high - ns_gammas_get(&gammas, 499).high, 1.044, 0.01);
}

TEST(borrowed_intervals_cover_about_95_percent_of_unlike_nodes)
{
    static NsExposure nodes[TRIALS];
    static double rates[TRIALS];
    g_autoptr(NsHistory) history = pools_history(1);
    for (guint i = 0; i < TRIALS; i++) {
        rates[i] = -log((1 - g_rand_double(test_random())) * (1 - g_rand_double(test_random())));
        pools_fill(history, 1, (Habit){ 1 / rates[i], 0.01 });
        nodes[i] = (NsExposure){ tally_of(history, i).failures, tally_of(history, i).uptime };
    }
    NsPrior prior;
    ns_prior_fit(&prior, nodes, TRIALS);
    Coverage coverage = { "the borrowed rate" };
    for (guint i = 0; i < TRIALS; i++) {
        coverage.truth = rates[i];
        cover(&coverage, ns_prior_rate(&prior, nodes[i]));
    }
    expect_coverage(&coverage, 1);
}

TEST(a_node_is_mortal_even_in_a_pool_that_never_failed)
{
    const NsExposure nodes[] = { { 0, 100 }, { 0, 0 } };
    NsPrior prior;
    ns_prior_fit(&prior, nodes, 2);
    NsInterval old = ns_prior_rate(&prior, nodes[0]);
    ck_assert(old.low > 0 && old.value < 0.01 && old.value < ns_prior_rate(&prior, nodes[1]).value);
}

/* Returns how many nodes are singled out, and whether the last is. */
static unsigned single_out(const NsHistory *history, bool *last)
{
    guint count = history->timelines->len;
    g_autofree double *p_values = g_new0(double, count);
    NsSpellTally all = { 0 };
    for (guint i = 0; i < count; i++) {
        NsSpellTally own = tally_of(history, i);
        ns_tally_add(&all, &own);
    }
    for (guint i = 0; i < count; i++) {
        NsSpellTally own = tally_of(history, i);
        p_values[i] = ns_excess_p_value((NsExposure){ own.failures, own.uptime },
                                        (NsExposure){ all.failures - own.failures, all.uptime - own.uptime });
    }
    double threshold = ns_discovery_threshold(p_values, count);
    unsigned found = 0;
    for (guint i = 0; i < count; i++)
        found += *last = p_values[i] <= threshold;
    return found;
}

TEST(among_thousands_of_like_nodes_only_the_bad_one_is_singled_out)
{
    bool last = false;
    g_autoptr(NsHistory) history = pools_history(50);
    pools_fill(history, 5000, (Habit){ 10, 0.1 });
    ck_assert_uint_eq(single_out(history, &last), 0);
    pools_fill(history, 1, (Habit){ 1, 0.1 });
    ck_assert_uint_eq(single_out(history, &last), 1);
    ck_assert(last);
}

TEST(the_week_is_the_zones_own)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_offset(2 * 3600);
    g_autoptr(NsHistory) history = pools_history(30 * 86400);
    pools_event(pools_node(history), 14 * 86400 + 1800, NS_CAUSE_LOST); /* a Thursday, 02:30 there */
    NsExposure hours[NS_WEEK_HOURS];
    ns_week_count(history, zone, hours);
    for (guint hour = 0; hour < NS_WEEK_HOURS; hour++) {
        bool then = hour == 3 * 24 + 2;
        ck_assert_uint_eq(hours[hour].events, then);
        ck_assert_double_eq(hours[hour].time, then ? 9000 : 7200);
    }
    ck_assert_int_eq(ns_week_worst(hours), -1);
    hours[9].events = 4;
    ck_assert_int_eq(ns_week_worst(hours), 9);
}
