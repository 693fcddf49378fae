#include "tests/unit/test.h"
#include "analyzer/backtest.h"

static void add(NsHistory *history, unsigned node, double time, NsCause cause)
{
    g_autofree char *name = g_strdup_printf("%u", node);
    NsEvent event = { time, cause };
    g_array_append_val(ns_history_timeline(history, name)->events, event);
}

static NsScore score_of(const NsHistory *history, NsBacktest test)
{
    NsScore score;
    ns_forecaster_free(ns_backtest(history, &test, &score));
    return score;
}

/* Spells end in a failure at the rate 1, and in a drain at the rate `drains`. */
static NsHistory *random_history(unsigned nodes, double until, double drains)
{
    NsHistory *history = ns_history_new();
    history->until = until;
    for (unsigned node = 0; node < nodes; node++) {
        double time = 0;
        while (time < until) {
            add(history, node, time, NS_CAUSE_NONE);
            time -= log(1 - g_rand_double(test_random())) / (1 + drains);
            bool drained = g_rand_double(test_random()) < drains / (1 + drains);
            add(history, node, time, drained ? NS_CAUSE_DRAINED : NS_CAUSE_LOST);
            time += 0.1;
        }
    }
    return history;
}

TEST(a_small_history_is_scored_as_by_hand)
{
    g_autoptr(NsHistory) history = ns_history_new();
    add(history, 0, 0, NS_CAUSE_NONE);
    add(history, 0, 10, NS_CAUSE_LOST);
    add(history, 0, 20, NS_CAUSE_NONE);
    add(history, 0, 33, NS_CAUSE_SHUTDOWN);
    history->until = 60;
    NsScore score = score_of(history, (NsBacktest){ .from = 10, .every = 10, .horizons = { 5 } });
    ck_assert_uint_eq(score.all.forecasts, 2); /* at 20 and 30 */
    ck_assert_double_eq(score.all.happened, 0.5);
    EXPECT_NEAR(score.exponential_brier, (pow(1 - exp(-5.0 / 10), 2) + pow(exp(-5.0 / 20), 2)) / 2, 1e-12);
}

TEST(a_horizon_past_the_end_is_left_out_even_if_the_node_failed)
{
    g_autoptr(NsHistory) history = ns_history_new();
    add(history, 0, 0, NS_CAUSE_NONE);
    add(history, 0, 9, NS_CAUSE_LOST);
    history->until = 10;
    NsScore score = score_of(history, (NsBacktest){ .every = 1, .horizons = { 5 } });
    ck_assert_uint_eq(score.all.forecasts, 6);
}

TEST(an_empty_history_has_no_forecasts)
{
    g_autoptr(NsHistory) history = ns_history_new();
    history->until = 10;
    NsScore score = score_of(history, (NsBacktest){ .horizons = { 5 } });
    ck_assert_uint_eq(score.all.forecasts, 0);
    ck_assert_double_nan(score.brier);
}

TEST(censoring_does_not_bias_what_happened)
{
    g_autoptr(NsHistory) history = random_history(50, 200, 2);
    NsScore score = score_of(history, (NsBacktest){ .from = 50, .horizons = { 0.5 } });
    ck_assert_double_eq_tol(score.all.happened, exp(-0.5), 0.025);
    ck_assert_double_eq_tol(score.all.forecast, exp(-0.5), 0.025);
}

TEST(a_sample_of_the_questions_gives_about_the_same_score)
{
    g_autoptr(NsHistory) history = random_history(50, 100, 0);
    NsBacktest test = { .from = 20, .horizons = { 0.5 } };
    NsScore all = score_of(history, test);
    test.most_questions = 5000;
    NsScore some = score_of(history, test);
    ck_assert_uint_le(some.all.forecasts, 5000);
    EXPECT_NEAR(some.brier, all.brier, 0.03);
    uint64_t binned = 0;
    for (int bin = 0; bin < NS_CALIBRATION_BINS; bin++)
        binned += some.bins[bin].forecasts;
    ck_assert_uint_eq(binned, some.all.forecasts);
}

TEST(a_forecast_knows_nothing_of_later_events)
{
    g_autoptr(NsHistory) history = random_history(10, 50, 0);
    NsBacktest test = { .from = 30, .every = 100, .horizons = { 1 } };
    NsScore score = score_of(history, test);
    history->until = 30;
    NsScore unused;
    g_autoptr(NsForecaster) forecaster = ns_backtest(history, &test, &unused);
    double sum = 0;
    for (guint node = 0; node < history->timelines->len; node++) {
        NsSpells spells = ns_spells_of(g_ptr_array_index(history->timelines, node), 30);
        if (spells.end[-1].cause == NS_CAUSE_NONE)
            sum += ns_forecaster_survival(forecaster, node, 30, 1);
    }
    EXPECT_NEAR(score.all.forecast, sum / (double)score.all.forecasts, 1e-12);
}
