#include "analyzer/backtest.h"

#include <math.h>

#define MOMENTS 1009 /* a prime, so that they do not keep step with the day */
#define MOST_MOMENTS 1e9
#define QUESTIONS 100000
#define SLICES 32 /* of a horizon: outcomes and censorings are ordered no finer than this */

/* Weighted sums over forecasts. */
typedef struct {
    uint64_t forecasts;
    double weight, forecast, happened, error, exponential_error, smoothed_error;
} Sums;

/* By the slice in which the spell ended. The last holds those that lasted. */
typedef struct {
    Sums known[SLICES + 1][NS_CALIBRATION_BINS];
    uint64_t censored[SLICES + 1];
    uint64_t asked;
} Tally;

typedef struct {
    double uptime, failures;
} Record;

/* Reads ahead in a timeline, for the outcomes. */
typedef struct {
    NsSpells rest;
    NsSpell spell;
    Record before_spell;
} Cursor;

typedef struct {
    const NsBacktest *test;
    NsForecaster *forecaster;
    Cursor *cursors;
    bool *up;
    guint nodes, horizons;
    Tally *tallies;
    double until, every;
    double pairs, stride; /* the pairs of a moment and a node are numbered, by moment first */
    uint64_t asked;
    double next_time; /* of the next question */
    guint next_node;
    Record pool;
    double pool_time;
    guint pool_up;
} Run;

static bool ends_work(NsSpellKind kind)
{
    return kind == NS_SPELL_FAILED || kind == NS_SPELL_OFF;
}

/* Whether the node is up at `now`. */
static bool seek(Cursor *cursor, double now)
{
    while (cursor->spell.end <= now) {
        NsSpell ended = cursor->spell;
        if (!ns_spells_next(&cursor->rest, &cursor->spell))
            return false;
        if (ended.kind == NS_SPELL_UP) {
            cursor->before_spell.uptime += ended.end - ended.start;
            cursor->before_spell.failures += ends_work(ended.after);
        }
    }
    return cursor->spell.kind == NS_SPELL_UP && cursor->spell.start <= now;
}

static double exponential_error(Record record, double horizon, bool lasted)
{
    double chance = record.failures > 0 ? exp(-horizon * record.failures / record.uptime) : 1;
    return (chance - lasted) * (chance - lasted);
}

static void add_sums(Sums *sums, const Sums *more, double weight)
{
    sums->forecasts += more->forecasts;
    sums->weight += weight * more->weight;
    sums->forecast += weight * more->forecast;
    sums->happened += weight * more->happened;
    sums->error += weight * more->error;
    sums->exponential_error += weight * more->exponential_error;
    sums->smoothed_error += weight * more->smoothed_error;
}

static void ask(Run *run, guint node, double now)
{
    Cursor *cursor = &run->cursors[node];
    if (!seek(cursor, now))
        return;
    Record own = { cursor->before_spell.uptime + (now - cursor->spell.start), cursor->before_spell.failures };
    double pool_uptime = run->pool.uptime + run->pool_up * (now - run->pool_time);
    Record smoothed = { own.uptime + pool_uptime / run->pool.failures, own.failures + 1 };
    if (run->pool.failures == 0)
        smoothed = own;

    for (guint i = 0; i < run->horizons; i++) {
        double horizon = run->test->horizons[i];
        if (now + horizon > run->until)
            continue;
        double end = cursor->spell.end;
        bool failed = ends_work(cursor->spell.after);
        bool lasted = end > now + horizon || (end == now + horizon && !failed);
        int slice = lasted ? SLICES : (int)fmin((end - now) / horizon * SLICES, SLICES - 1);
        Tally *tally = &run->tallies[i];
        tally->asked++;
        if (!lasted && !failed) {
            tally->censored[slice]++;
            continue;
        }
        double chance = ns_forecaster_survival(run->forecaster, node, now, horizon);
        add_sums(&tally->known[slice][MIN((int)(chance * NS_CALIBRATION_BINS), NS_CALIBRATION_BINS - 1)],
                 &(Sums){ 1, 1, chance, lasted, (chance - lasted) * (chance - lasted),
                          exponential_error(own, horizon, lasted),
                          exponential_error(smoothed, horizon, lasted) },
                 1);
    }
}

/* One pair out of each `stride`, at an offset that the golden ratio keeps from favouring any node. */
static void choose_question(Run *run)
{
    double count = (double)run->asked++;
    double offset = run->stride > 1 ? fmod(count * 0.6180339887498949, 1) : 0;
    double pair = floor((count + offset) * run->stride);
    run->next_time = INFINITY;
    if (pair < run->pairs) {
        run->next_time = run->test->from + floor(pair / run->nodes) * run->every;
        run->next_node = (guint)fmod(pair, run->nodes);
    }
}

static void ask_before(Run *run, double time)
{
    for (; run->next_time < time; choose_question(run))
        ask(run, run->next_node, run->next_time);
}

static void replay_event(void *data, guint node, NsEvent event)
{
    Run *run = data;
    ask_before(run, event.time);
    ns_forecaster_record(run->forecaster, node, event);

    NsSpellKind kind = ns_cause_kind(event.cause);
    run->pool.uptime += run->pool_up * (event.time - run->pool_time);
    run->pool.failures += run->up[node] && ends_work(kind);
    run->pool_time = event.time;
    run->pool_up -= run->up[node];
    run->up[node] = kind == NS_SPELL_UP;
    run->pool_up += run->up[node];
}

static NsCalibration calibration(const Sums *sums)
{
    return (NsCalibration){ sums->forecasts, sums->forecast / sums->weight, sums->happened / sums->weight };
}

/* An outcome weighs one over the Kaplan-Meier chance of not having been censored before it (inverse
 * probability of censoring weights: Graf, Schmoor, Sauerbrei and Schumacher, 1999). */
static NsScore score(const Tally *tally, double horizon)
{
    Sums bins[NS_CALIBRATION_BINS] = { 0 };
    uint64_t followed = tally->asked;
    double weight = 1;
    for (int slice = 0; slice <= SLICES && followed; slice++) {
        for (int bin = 0; bin < NS_CALIBRATION_BINS; bin++) {
            add_sums(&bins[bin], &tally->known[slice][bin], weight);
            followed -= tally->known[slice][bin].forecasts;
        }
        weight *= (double)followed / fmax((double)(followed - tally->censored[slice]), 1);
        followed -= tally->censored[slice];
    }
    NsScore result = { .horizon = horizon };
    Sums all = { 0 };
    for (int bin = 0; bin < NS_CALIBRATION_BINS; bin++) {
        result.bins[bin] = calibration(&bins[bin]);
        add_sums(&all, &bins[bin], 1);
    }
    result.all = calibration(&all);
    result.brier = all.error / all.weight;
    result.exponential_brier = all.exponential_error / all.weight;
    result.smoothed_brier = all.smoothed_error / all.weight;
    return result;
}

static void plan_questions(Run *run)
{
    const NsBacktest *test = run->test;
    double span = run->until - test->from;
    run->every = fmax(test->every > 0 ? test->every : span / MOMENTS, span / MOST_MOMENTS);
    run->pairs = span > 0 && run->horizons ? ceil(span / run->every) * run->nodes : 0;
    run->stride = fmax(run->pairs / (double)(test->most_questions ? test->most_questions : QUESTIONS), 1);
    choose_question(run);
}

NsForecaster *ns_backtest(const NsHistory *history, const NsBacktest *test, NsScore *scores)
{
    guint nodes = history->timelines->len;
    guint horizons = 0;
    while (horizons < NS_MOST_HORIZONS && test->horizons[horizons] > 0)
        horizons++;
    g_autofree Cursor *cursors = g_new(Cursor, nodes);
    g_autofree bool *up = g_new0(bool, nodes);
    g_autofree Tally *tallies = g_new0(Tally, NS_MOST_HORIZONS);
    for (guint node = 0; node < nodes; node++)
        cursors[node] = (Cursor){ ns_spells_of(g_ptr_array_index(history->timelines, node), history->until),
                                  { .end = -INFINITY, .kind = NS_SPELL_UNKNOWN } };

    Run run = { test, ns_forecaster_new(), cursors, up, nodes, horizons, tallies, history->until };
    plan_questions(&run);
    ns_history_replay(history, replay_event, &run);
    ask_before(&run, history->until);
    for (guint i = 0; i < horizons; i++)
        scores[i] = score(&tallies[i], test->horizons[i]);
    return run.forecaster;
}
