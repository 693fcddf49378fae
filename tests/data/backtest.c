/* Usage: backtest FILE FROM EVERY HORIZON...
 *
 * Prints the forecaster's scores on a log as CSV, a row a horizon. All numbers are seconds; FROM counts from
 * the log's first event. NS_TIME_UNIT, NS_OBSERVED_FROM and NS_NODE_COUNT are options for reading the log. */
#include "analyzer/backtest.h"
#include "logger/import.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define FIRST_HORIZON 4 /* its place among the arguments */

static double first_time(const NsHistory *history)
{
    double first = history->until;
    for (guint i = 0; i < history->timelines->len; i++) {
        const NsTimeline *timeline = g_ptr_array_index(history->timelines, i);
        first = fmin(first, g_array_index(timeline->events, NsEvent, 0).time);
    }
    return first;
}

int main(int argc, char **argv)
{
    int horizons = argc - FIRST_HORIZON;
    if (horizons < 1 || horizons > NS_MOST_HORIZONS) {
        fputs("Usage: backtest FILE FROM EVERY HORIZON...\n", stderr);
        return 2;
    }
    NsImportOptions options = { .time_unit = getenv("NS_TIME_UNIT"),
                                .observed_from = getenv("NS_OBSERVED_FROM"),
                                .node_count = getenv("NS_NODE_COUNT") };
    g_autoptr(GError) error = NULL;
    g_autoptr(NsHistory) history = ns_import(argv[1], &options, &error);
    if (!history) {
        fprintf(stderr, "backtest: %s\n", error->message);
        return 2;
    }

    NsBacktest test = { first_time(history) + g_ascii_strtod(argv[2], NULL), g_ascii_strtod(argv[3], NULL),
                        .most_questions = 1000000 };
    for (int i = 0; i < horizons; i++)
        test.horizons[i] = g_ascii_strtod(argv[FIRST_HORIZON + i], NULL);
    NsScore scores[NS_MOST_HORIZONS] = { 0 };
    ns_forecaster_free(ns_backtest(history, &test, scores));

    puts("horizon,forecasts,forecast,happened,brier,exponential,smoothed");
    for (const NsScore *score = scores; score < scores + horizons; score++)
        printf("%g,%" G_GUINT64_FORMAT ",%g,%g,%g,%g,%g\n", score->horizon, score->all.forecasts,
               score->all.forecast, score->all.happened, score->brier, score->exponential_brier,
               score->smoothed_brier);
    return 0;
}
