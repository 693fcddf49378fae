#include "analyzer/forecast_signs.h"

#include <float.h>
#include <glib.h>
#include <math.h>

#define DAY 86400.0
#define WEEK (7 * DAY)
#define MOST_RISK 40.0 /* the chance of staying up is then below a double's precision */

/* The constants below were fitted to real logs. Lengths are multiples of the node's MTBF unless they belong
 * to the time of day, so that there is no other time scale. */
#define POOL_FAILURES 0.5 /* what the pool's MTBF is worth to a node that has never failed */
#define POOL_FADING 0.7   /* a failure: a few of its own outweigh a pool that is far off */
#define SPELL_FADING 0.97 /* a later failure */
#define SETTLING 3.5      /* the prior's hazard is 1 / (age + this) */
#define OWN_PRIOR 2.0     /* spells */
#define OWN_SHARE 0.5     /* of the prior; the Lomax hazard has the rest */
#define AGE_PRIOR 10.0    /* spells */
#define LAST_SPELLS 3
#define LATELY 7.0        /* how far back that sign looks */
#define WAS_DOWN_AGES 6.0 /* the same, in multiples of the node's age */

#define SAME_TIME 5000.0     /* seconds to each side that count as the same time of day */
#define SAME_WEEKDAY 2.0     /* the further weight of a day that is whole weeks ago */
#define DAYS_REMEMBERED 30.0 /* a day this long ago counts a quarter */
#define TIME_PRIOR 1.3       /* spells */
#define HABIT_DOWN 7200.0    /* seconds: a node that is back sooner was hardly off for the night */
#define LEAST_HABIT 0.35     /* but a restart, too, may be scheduled */
#define COMING_HOURS 23400.0 /* seconds ahead */

#define COMPANION_PRIOR 0.8  /* the weight of a companion that is never down */
#define COMPANION_MEMORY 2.0 /* after this long down, a companion counts half */

/* Sums over the kept spells and the open one. */
typedef struct {
    double failures;
    double pool_uptime; /* what the pool's MTBF adds to the uptime */
    double mtbf;
    double doomed, safe; /* uptime that was within a horizon of a failure, and that was not */
} Record;

static double square(double x)
{
    return x * x;
}

static double cube(double x)
{
    return x * x * x;
}

static double down_after(const NsMoment *moment, const NsPastSpell *spell)
{
    return CLAMP(moment->now - spell->end, 0, spell->down);
}

/* The risk that `failed` and `lasted` trials show, after `trials` more that went as `prior` has it. */
static double shrink(double failed, double lasted, double trials, double prior)
{
    double odds = expm1(MIN(prior, MOST_RISK));
    double lasting = trials / (1 + odds);
    return log1p((failed + lasting * odds) / (lasted + lasting));
}

static Record sum_record(const NsQuestion *question)
{
    const NsMoment *moment = &question->moment;
    Record record = { .pool_uptime = POOL_FAILURES * question->pool_mtbf };
    for (unsigned i = 0; i < moment->count; i++) {
        double length = moment->track->spells[i].length;
        double doomed = MIN(length, question->horizon);
        record.failures = record.failures * SPELL_FADING + 1;
        record.doomed = record.doomed * SPELL_FADING + doomed;
        record.safe = record.safe * SPELL_FADING + (length - doomed);
        record.pool_uptime *= POOL_FADING;
    }
    double uptime = record.doomed + record.safe + moment->age;
    record.safe += MAX(moment->age - question->horizon, 0);
    record.mtbf = (uptime + record.pool_uptime) / (record.failures + POOL_FAILURES);
    return record;
}

/* A companion counts by the share of failures that it has in common, and less the longer it has been down. */
static double companions_down(const NsQuestion *question, const Record *record)
{
    double down = 0;
    double weights = COMPANION_PRIOR;
    for (int i = 0; i < NS_COMPANIONS; i++) {
        if (question->shared[i] <= 0)
            continue;
        double share = question->shared[i] / (record->failures + 3);
        double weight = share * sqrt(share);
        weights += weight;
        const NsPastSpell *last = ns_track_last_before(question->companions[i], question->moment.now);
        if (last && question->moment.now - last->end < last->down)
            down += weight / (1 + (question->moment.now - last->end) / (COMPANION_MEMORY * record->mtbf));
    }
    return down / weights;
}

/* Of the spells that reached this age, those that ended within the horizon. A spell's length is blurred by a
 * log-logistic kernel. The prior blends a Lomax hazard with how all of the node's uptime fared. */
static double risk_by_age(const NsQuestion *question, const Record *record, double stretched)
{
    const NsMoment *moment = &question->moment;
    double from = cube(moment->age) + DBL_MIN;
    double until = cube(moment->age + question->horizon) + DBL_MIN;
    double growth = question->horizon * (3 * moment->age * (moment->age + question->horizon) +
                                         square(question->horizon)); /* until - from, without the rounding */
    double failed = 0;
    double lasted = 0;
    for (unsigned i = 0; i < moment->count; i++) {
        double length = cube(moment->track->spells[i].length);
        double reached = length / (length + from);
        double scale = 1 / (length + until);
        failed += reached * growth * scale;
        lasted += length * scale;
    }
    double own = shrink(record->doomed, record->safe, OWN_PRIOR * record->mtbf, stretched / record->mtbf);
    double lomax = log1p(stretched / (SETTLING * record->mtbf + moment->age));
    return shrink(failed, lasted, AGE_PRIOR, lomax * pow(own / lomax, OWN_SHARE));
}

/* How many windows, one around each whole number of periods ago, lie in the last `ago` seconds. */
static inline double windows(double ago, double period)
{
    double periods = (ago - SAME_TIME) * (1 / period);
    periods = CLAMP(periods, 0, 1e9);
    double whole = (double)(int)periods;
    double part = (periods - whole - 1) * (period / (2 * SAME_TIME)) + 1;
    return whole + MAX(part, 0);
}

static inline double same_times(double ago)
{
    return windows(ago, DAY) + SAME_WEEKDAY * windows(ago, WEEK);
}

static double remembered(double ago)
{
    return 1 / square(1 + ago * (1 / (DAYS_REMEMBERED * DAY)));
}

/* Each earlier day on which the node was up at this time is a trial. Only the failures that look like habit
 * are forecast in this way; the others keep their share of `risk`. */
static double risk_by_time(const NsQuestion *question, const Record *record, double risk)
{
    const NsMoment *moment = &question->moment;
    double failed = 0;
    double lasted = same_times(moment->age) - same_times(MIN(question->horizon, moment->age));
    lasted *= remembered(moment->age / 4);
    double habits = 0.5;
    double weights = 1;
    for (unsigned i = 0; i < moment->count; i++) {
        const NsPastSpell *spell = &moment->track->spells[i];
        double end = MAX(moment->now - spell->end, 0);
        double down = down_after(moment, spell);
        double habit = LEAST_HABIT + (1 - LEAST_HABIT) * down / (down + HABIT_DOWN);
        double weight = remembered(end);
        habits += weight * habit;
        weights += weight;
        double before = same_times(end);
        double trials = same_times(end + spell->length) - before;
        if (trials <= 0)
            continue;
        double doomed = habit * (same_times(end + MIN(question->horizon, spell->length)) - before);
        failed += weight * doomed;
        lasted += weight * (trials - doomed);
    }
    double share = habits / weights;
    return risk * (1 - share) + shrink(failed, lasted, TIME_PRIOR * record->mtbf / DAY / share, risk * share);
}

static double usually_down(const NsMoment *moment)
{
    double excess = 0;
    double days = 2 + moment->age / DAY;
    for (unsigned i = 0; i < moment->count; i++) {
        const NsPastSpell *spell = &moment->track->spells[i];
        double end = MAX(moment->now - spell->end, 0);
        double down = down_after(moment, spell);
        double weight = remembered(end);
        double then = windows(end + COMING_HOURS, DAY) - windows(end - down + COMING_HOURS, DAY);
        excess += weight * (then - down * (1 / DAY));
        days += weight * (down + spell->length) * (1 / DAY);
    }
    return excess / days;
}

/* Failures and uptime count for less the longer ago they were. */
static double lately(const NsMoment *moment, double mtbf)
{
    double pace = 1 / (2 * LATELY * mtbf);
    double failures = 0;
    double uptime = 1 - 1 / square(1 + moment->age * pace);
    for (unsigned i = 0; i < moment->count; i++) {
        const NsPastSpell *spell = &moment->track->spells[i];
        double end = 1 + MAX(moment->now - spell->end, 0) * pace;
        double fading = 1 / end;
        failures += cube(fading);
        uptime += square(fading) - 1 / square(end + spell->length * pace);
    }
    return log((failures + 1) / (uptime * LATELY + 1));
}

/* The longer the node has been up, the further back it looks. */
static double was_down(const NsMoment *moment, double mtbf)
{
    double pace = 1 / (2 * (WAS_DOWN_AGES * moment->age + 0.1 * mtbf));
    double share = 0;
    for (unsigned i = 0; i < moment->count; i++) {
        const NsPastSpell *spell = &moment->track->spells[i];
        double ago = MAX(moment->now - spell->end, 0);
        share += 1 / square(1 + (ago - down_after(moment, spell)) * pace) - 1 / square(1 + ago * pace);
    }
    return share;
}

static double last_spells(const NsMoment *moment, double mtbf)
{
    unsigned failures = MIN(moment->count, LAST_SPELLS);
    double uptime = moment->age;
    for (unsigned i = moment->count - failures; i < moment->count; i++)
        uptime += moment->track->spells[i].length;
    return log((failures + 1) / (uptime / mtbf + 1));
}

/* Bounded, since a node that is far from its old self has changed for good. */
static double long_run(const NsTrack *track, const Record *record)
{
    double ratio = (record->failures + POOL_FAILURES + track->older_failures) /
                   (record->failures + POOL_FAILURES + track->older_uptime / record->mtbf);
    return 2 * (ratio - 1) / (ratio + 1) / (1 + square(log(ratio) / 2));
}

NsSigns ns_signs_read(const NsQuestion *question)
{
    const NsMoment *moment = &question->moment;
    Record record = sum_record(question);
    double mtbf = record.mtbf;
    double stretched = ns_rhythm_stretch(question->rhythm, moment->now, question->horizon);
    double plain = stretched / mtbf;
    double by_age = risk_by_age(question, &record, stretched);
    return (NsSigns){ log(plain),
                      {
                          [NS_SIGN_AGE] = log(by_age / plain),
                          [NS_SIGN_TIME] = log(risk_by_time(question, &record, by_age) / plain),
                          [NS_SIGN_CONSTANT] = 1,
                          [NS_SIGN_OLD] = log(moment->age / mtbf + 0.05) + 1,
                          [NS_SIGN_STEADY] =
                              tanh(log(mtbf / question->pool_mtbf) / 3) * 3 / (1 + 0.25 * record.failures),
                          [NS_SIGN_LAST_SPELLS] = last_spells(moment, mtbf),
                          [NS_SIGN_LATELY] = lately(moment, mtbf),
                          [NS_SIGN_LONG_RUN] = long_run(moment->track, &record),
                          [NS_SIGN_WAS_DOWN] = was_down(moment, mtbf),
                          [NS_SIGN_USUALLY_DOWN] = usually_down(moment),
                          [NS_SIGN_COMPANIONS_DOWN] = companions_down(question, &record),
                      } };
}
