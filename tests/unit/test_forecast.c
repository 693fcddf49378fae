#include "analyzer/backtest.h"
#include "tests/unit/test.h"

#define HOUR 3600.0
#define DAY (24 * HOUR)
#define EPOCH (20000 * DAY) /* a midnight */

#define EXPECT_WITHIN(value, wanted, factor) \
    EXPECT(fabs(log((value) / (wanted))) < log(factor), "%g is not near %g", value, (double)(wanted))

static double exponential(double mean)
{
    return -mean * log(1 - g_rand_double(test_random()));
}

static void add(NsHistory *history, unsigned node, double time, NsCause cause)
{
    g_autofree char *name = g_strdup_printf("%u", node);
    NsEvent event = { time, cause };
    g_array_append_val(ns_history_timeline(history, name)->events, event);
    history->until = fmax(history->until, time);
}

/* Weibull spells with short repairs. The node is down from `until`, for no failure. */
static void add_spells(NsHistory *history, unsigned node, double from, double until, double scale,
                       double shape)
{
    double time = from;
    while (time < until) {
        add(history, node, time, NS_CAUSE_NONE);
        time += scale * pow(exponential(1), 1 / shape);
        add(history, node, fmin(time, until), time < until ? NS_CAUSE_LOST : NS_CAUSE_UNOBSERVED);
        time += scale / 50;
    }
}

static NsHistory *new_pool(unsigned nodes, double span, double scale, double shape)
{
    NsHistory *history = ns_history_new();
    for (unsigned node = 0; node < nodes; node++)
        add_spells(history, node, EPOCH, EPOCH + span, scale, shape);
    return history;
}

static void record_event(void *forecaster, guint node, NsEvent event)
{
    ns_forecaster_record(forecaster, node, event);
}

static NsForecaster *learn(const NsHistory *history)
{
    NsForecaster *forecaster = ns_forecaster_new();
    ns_history_replay(history, record_event, forecaster);
    return forecaster;
}

static NsScore score_second_half(const NsHistory *history, double horizon)
{
    NsBacktest test = { (EPOCH + history->until) / 2, 0, { horizon }, 20000 };
    NsScore score;
    ns_forecaster_free(ns_backtest(history, &test, &score));
    return score;
}

static double mean_hazard(NsForecaster *forecaster, unsigned nodes, double now, double horizon)
{
    double sum = 0;
    for (unsigned node = 0; node < nodes; node++)
        sum += ns_forecaster_hazard(forecaster, node, now, horizon);
    return sum / nodes;
}

/* Fails every node and brings it back at once. */
static void restart_all(NsForecaster *forecaster, unsigned nodes, double time)
{
    for (unsigned node = 0; node < nodes; node++) {
        ns_forecaster_record(forecaster, node, (NsEvent){ time, NS_CAUSE_NONE });
        ns_forecaster_record(forecaster, node, (NsEvent){ time, NS_CAUSE_CRASH });
        ns_forecaster_record(forecaster, node, (NsEvent){ time, NS_CAUSE_NONE });
    }
}

TEST(a_constant_hazard_is_recovered)
{
    g_autoptr(NsHistory) history = new_pool(50, 100 * DAY, DAY, 1);
    g_autoptr(NsForecaster) forecaster = learn(history);
    for (int doublings = -10; doublings <= 1; doublings++)
        EXPECT_WITHIN(mean_hazard(forecaster, 50, history->until, ldexp(DAY, doublings)), 1 / DAY, 1.3);
    NsScore score = score_second_half(history, DAY / 4);
    ck_assert_double_eq_tol(score.all.forecast, score.all.happened, 0.02);
    ck_assert_double_lt(score.brier, 1.02 * score.exponential_brier);
}

TEST(a_hazard_that_falls_or_rises_with_age_is_recovered)
{
    static const double shapes[] = { 0.5, 2 };
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        g_autoptr(NsHistory) history = new_pool(50, 100 * DAY, DAY, shapes[i]);
        g_autoptr(NsForecaster) forecaster = learn(history);
        restart_all(forecaster, 50, history->until);
        for (int quarters = 1; quarters <= 4; quarters *= 2) {
            double age = quarters / 4.0;
            double risk = pow(age + 0.25, shapes[i]) - pow(age, shapes[i]);
            EXPECT_WITHIN(mean_hazard(forecaster, 50, history->until + age * DAY, DAY / 4) * DAY / 4, risk,
                          1.6);
        }
        NsScore score = score_second_half(history, DAY / 4);
        ck_assert_double_lt(score.brier, 0.97 * score.exponential_brier);
    }
}

TEST(a_shaky_node_in_a_steady_pool_gets_its_own_hazard)
{
    g_autoptr(NsHistory) history = new_pool(100, 100 * DAY, 100 * DAY, 1);
    add_spells(history, 100, history->until - 40 * HOUR, history->until, HOUR, 1);
    g_autoptr(NsForecaster) forecaster = learn(history);
    EXPECT_WITHIN(ns_forecaster_hazard(forecaster, 100, history->until, HOUR / 2), 1 / HOUR, 4);
    EXPECT_WITHIN(mean_hazard(forecaster, 100, history->until, DAY), 1 / (100 * DAY), 2);
    EXPECT_WITHIN(ns_forecaster_hazard(forecaster, 5000, history->until, DAY), 1 / (100 * DAY), 3);
}

TEST(nodes_that_get_worse_or_are_repaired_are_followed)
{
    g_autoptr(NsHistory) history = new_pool(40, 60 * DAY, DAY, 1);
    double change = history->until;
    double end = change + 60 * DAY;
    for (unsigned node = 0; node < 40; node++) {
        double worse = node < 10 ? end - 2 * DAY : end;
        add_spells(history, node, change, worse, node < 30 ? DAY : 30 * DAY, 1);
        add_spells(history, node, worse, end, DAY / 15, 1);
    }
    g_autoptr(NsForecaster) forecaster = learn(history);
    EXPECT_WITHIN(mean_hazard(forecaster, 10, end, HOUR), 15 / DAY, 3);
    double repaired = 0;
    for (unsigned node = 30; node < 40; node++)
        repaired += log(ns_forecaster_hazard(forecaster, node, end, DAY)) / 10;
    ck_assert_double_lt(exp(repaired), 1 / (4 * DAY));
}

TEST(a_log_rescaled_from_weeks_to_seconds_is_forecast_as_well)
{
    static const double scales[] = { 7 * DAY, HOUR, 1, 0.01 };
    uint32_t seed = g_rand_int(test_random());
    double briers[G_N_ELEMENTS(scales)];
    for (size_t i = 0; i < G_N_ELEMENTS(scales); i++) {
        g_rand_set_seed(test_random(), seed);
        g_autoptr(NsHistory) history = new_pool(30, 60 * scales[i], scales[i], 0.6);
        briers[i] = score_second_half(history, scales[i] / 4).brier;
        EXPECT_NEAR(briers[i], briers[0], 0.02);
    }
}

TEST(a_node_that_is_switched_off_each_evening_is_expected_to_be)
{
    g_autoptr(NsHistory) history = new_pool(20, 20 * DAY, DAY, 1);
    for (int day = 0; day < 20; day++) {
        add(history, 20, EPOCH + day * DAY + test_between(2, 14) * HOUR, NS_CAUSE_NONE);
        add(history, 20, EPOCH + day * DAY + test_between(17, 19) * HOUR, NS_CAUSE_SHUTDOWN);
    }
    g_autoptr(NsForecaster) forecaster = learn(history);
    double midnight = EPOCH + 20 * DAY;
    ns_forecaster_record(forecaster, 20, (NsEvent){ midnight + 8 * HOUR, NS_CAUSE_NONE });
    ck_assert_double_gt(ns_forecaster_survival(forecaster, 20, midnight + 10 * HOUR, 4 * HOUR), 0.8);
    ck_assert_double_lt(ns_forecaster_survival(forecaster, 20, midnight + 16 * HOUR, 4 * HOUR), 0.4);
}

TEST(a_newcomer_inherits_the_pools_day_and_week)
{
    g_autoptr(NsHistory) history = ns_history_new();
    for (unsigned node = 0; node < 300; node++) {
        add(history, node, EPOCH, NS_CAUSE_NONE);
        for (int day = 0; day < 42; day++) {
            double time = EPOCH + day * DAY + test_between(9, 17) * HOUR;
            if (day % 7 < 5 && !test_below(4)) {
                add(history, node, time, NS_CAUSE_CRASH);
                add(history, node, time + 60, NS_CAUSE_NONE);
            }
        }
    }
    g_autoptr(NsForecaster) forecaster = learn(history);
    double midnight = EPOCH + 43 * DAY;
    double noon = ns_forecaster_hazard(forecaster, 300, midnight + 12 * HOUR, HOUR);
    ck_assert_double_gt(noon, 5 * ns_forecaster_hazard(forecaster, 300, midnight + 23 * HOUR, HOUR));
    ck_assert_double_gt(noon, 3 * ns_forecaster_hazard(forecaster, 300, midnight + 4.5 * DAY, HOUR));
}

TEST(a_companions_failure_is_a_warning)
{
    g_autoptr(NsHistory) history = new_pool(10, 30 * DAY, DAY, 1);
    double time = EPOCH;
    while (time < EPOCH + 30 * DAY) {
        double end = time + exponential(DAY);
        for (unsigned node = 10; node < 12; node++) {
            add(history, node, time, NS_CAUSE_NONE);
            add(history, node, end + 60 * (node - 10), NS_CAUSE_LOST);
        }
        time = end + HOUR;
    }
    g_autoptr(NsForecaster) forecaster = learn(history);
    ns_forecaster_record(forecaster, 10, (NsEvent){ time, NS_CAUSE_NONE });
    ns_forecaster_record(forecaster, 11, (NsEvent){ time, NS_CAUSE_NONE });
    double calm = ns_forecaster_hazard(forecaster, 11, time + DAY, HOUR);
    ns_forecaster_record(forecaster, 10, (NsEvent){ time + DAY, NS_CAUSE_LOST });
    ck_assert_double_gt(ns_forecaster_hazard(forecaster, 11, time + DAY, HOUR), 1.2 * calm);
}

TEST(a_retracted_failure_leaves_the_forecast_as_it_was)
{
    g_autoptr(NsHistory) history = new_pool(10, 40 * DAY, DAY, 0.6);
    g_autoptr(NsForecaster) told = learn(history);
    g_autoptr(NsForecaster) untold = learn(history);
    double now = history->until;
    ns_forecaster_record(told, 3, (NsEvent){ now, NS_CAUSE_NONE });
    ns_forecaster_record(untold, 3, (NsEvent){ now, NS_CAUSE_NONE });
    ns_forecaster_record(untold, 10, (NsEvent){ now + DAY, NS_CAUSE_NONE }); /* so that it learns as far */
    ns_forecaster_record(told, 3, (NsEvent){ now + DAY, NS_CAUSE_LOST });
    ns_forecaster_retract(told, 3);
    ns_forecaster_retract(told, 3);
    ns_forecaster_retract(told, 99);
    ns_forecaster_record(told, 3, (NsEvent){ now + DAY, NS_CAUSE_LINK });
    EXPECT_NEAR(ns_forecaster_hazard(told, 3, now + 2 * DAY, HOUR),
                ns_forecaster_hazard(untold, 3, now + 2 * DAY, HOUR), 0.1);
}

TEST(time_that_was_not_observed_is_neither_uptime_nor_a_failure)
{
    g_autoptr(NsForecaster) broken = ns_forecaster_new();
    g_autoptr(NsForecaster) whole = ns_forecaster_new();
    for (int i = 0; i < 100; i++) {
        ns_forecaster_record(broken, 0, (NsEvent){ EPOCH + i * DAY, NS_CAUSE_NONE });
        ns_forecaster_record(
            broken, 0, (NsEvent){ EPOCH + i * DAY + 1, i % 2 ? NS_CAUSE_DRAINED : NS_CAUSE_UNOBSERVED });
    }
    ns_forecaster_record(whole, 0, (NsEvent){ EPOCH, NS_CAUSE_NONE });
    EXPECT_NEAR(ns_forecaster_hazard(broken, 0, EPOCH + 100 * DAY, 10),
                ns_forecaster_hazard(whole, 0, EPOCH + 100, 10), 1e-6);
}

TEST(in_a_new_pool_the_hazard_falls_as_uptime_gathers)
{
    g_autoptr(NsForecaster) forecaster = ns_forecaster_new();
    ns_forecaster_record(forecaster, 0, (NsEvent){ EPOCH, NS_CAUSE_NONE });
    double before = ns_forecaster_hazard(forecaster, 0, EPOCH, 1);
    ck_assert_double_finite(before);
    for (int doublings = 0; doublings < 28; doublings++) {
        double age = ldexp(1, doublings);
        double hazard = ns_forecaster_hazard(forecaster, 0, EPOCH + age, 1);
        ck_assert_double_lt(hazard, before);
        EXPECT_WITHIN(hazard, 0.05 / age, 5);
        before = hazard;
    }
}

TEST(a_mass_outage_is_no_habit)
{
    g_autoptr(NsHistory) history = new_pool(500, 28 * DAY, 10 * DAY, 1);
    g_autoptr(NsForecaster) forecaster = learn(history);
    double outage = history->until;
    restart_all(forecaster, 500, outage);
    for (int day = 1; day <= 7; day++) {
        restart_all(forecaster, 1, outage + day * DAY - HOUR);
        EXPECT_WITHIN(mean_hazard(forecaster, 500, outage + day * DAY, HOUR), 1 / (10 * DAY), 3);
    }
}

TEST(an_enormous_gap_is_forgotten)
{
    static const NsCause causes[] = { NS_CAUSE_NONE, NS_CAUSE_UNOBSERVED, NS_CAUSE_LOST };
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        g_autoptr(NsHistory) history = ns_history_new();
        for (unsigned node = 0; node < 20; node++) {
            add(history, node, 0, NS_CAUSE_NONE); /* a clock that had not been set */
            add(history, node, 1, node < 2 ? causes[i] : NS_CAUSE_UNOBSERVED);
            add_spells(history, node, EPOCH, EPOCH + 2000, 100, 1);
        }
        NsScore score = score_second_half(history, 25);
        ck_assert_double_eq_tol(score.all.forecast, score.all.happened, 0.07);
    }
}

TEST(any_events_give_a_chance_that_falls_with_the_horizon)
{
    g_autoptr(NsForecaster) forecaster = ns_forecaster_new();
    double now = -DAY;
    for (int step = 0; step < 5000; step++) {
        now += test_below(3) ? exp(test_between(-12, step % 500 ? 11 : 20)) : 0;
        uint32_t node = test_below(8);
        double time = test_below(10) ? now : now - exponential(DAY);
        if (!test_below(10))
            ns_forecaster_retract(forecaster, node);
        ns_forecaster_record(forecaster, node, (NsEvent){ time, test_below(2) * test_below(NS_CAUSES) });
        node = test_below(9);
        double before = 1;
        for (int power = -8; power <= 12; power++) {
            double horizon = power == -8 ? 0 : pow(6, power);
            double chance = ns_forecaster_survival(forecaster, node, now, horizon);
            double hazard = ns_forecaster_hazard(forecaster, node, now, horizon);
            EXPECT(chance > 0 && chance < 1 && chance <= before * (1 + 1e-9), "%g after %g", chance, before);
            EXPECT(hazard > 1e-30 && isfinite(hazard), "hazard %g", hazard);
            EXPECT(fabs(exp(-hazard * horizon) - chance) < 1e-12, "hazard %g, chance %g", hazard, chance);
            before = chance;
        }
    }
}
