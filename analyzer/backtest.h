/* Forecasts against what happened: a history is replayed, and each forecast knows only its own past. */
#pragma once

#include "analyzer/forecast.h"

#define NS_MOST_HORIZONS 8
#define NS_CALIBRATION_BINS 10

/* Every node that is up is asked about at `from`, and then at regular moments. Times are seconds. */
typedef struct {
    double from;
    double every;                      /* 0 for about a thousand moments */
    double horizons[NS_MOST_HORIZONS]; /* a 0 ends the list */
    uint64_t most_questions; /* pairs of a moment and a node; more are sampled evenly. 0 for 100,000. */
} NsBacktest;

/* The means are NaN where there are no forecasts. */
typedef struct {
    uint64_t forecasts;
    double forecast; /* the mean chance that was given of staying up */
    double happened; /* the share that stayed up */
} NsCalibration;

/* A Brier score is the mean squared error of the chances: lower is better. */
typedef struct {
    double horizon;
    NsCalibration all;
    double brier;
    double exponential_brier; /* of exp(-horizon * failures / uptime), from the node's own past */
    double smoothed_brier;    /* the same, with one more failure and the pool's MTBF added to each node */
    NsCalibration bins[NS_CALIBRATION_BINS]; /* by forecast, in equal steps from 0 to 1 */
} NsScore;

/* Fills one score a horizon. Returns the forecaster as it stands at the history's end, which the caller
 * frees; its nodes are the indexes of the timelines.
 *
 * A horizon that passes the history's end is not asked about, even if the node failed before. A forecast
 * whose outcome is censored earlier is left out, and those that were followed for longer take its weight. */
NsForecaster *ns_backtest(const NsHistory *history, const NsBacktest *test, NsScore *scores);
