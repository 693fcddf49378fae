/* How a pool's failures spread over the hours of the week. Times are Unix seconds. */
#pragma once

#define NS_WEEK_HOURS 168

typedef struct {
    double failures;
    double expected; /* if there were no rhythm */
} NsRhythmCount;

/* Starts zeroed, which is no rhythm. */
typedef struct {
    NsRhythmCount hours[NS_WEEK_HOURS];
    NsRhythmCount open; /* the hour that has not ended */
    double open_hour;
    double excess[NS_WEEK_HOURS + 1]; /* the integral of the hazard's factor less 1, in hours */
    double next_fit;
} NsRhythm;

/* Time moves on, with `rate` failures a second to be expected in the whole pool. */
void ns_rhythm_pass(NsRhythm *rhythm, double from, double until, double rate);

/* Counts a failure, or with -1 takes one back. One in an hour that has ended is not counted. */
void ns_rhythm_count(NsRhythm *rhythm, double time, int failures);

/* How many seconds of an average hour hold the same risk as the `horizon` from `now`. */
double ns_rhythm_stretch(const NsRhythm *rhythm, double now, double horizon);
