#include "planner/pace.h"

#include <math.h>

#define SIZED_MEMORY 0.5 /* the weight that is left to the past by each new subtask */
#define FIXED_MEMORY 0.9
#define LEAST_WORK (1.0 / 64) /* of a subtask's time: keeps noise from making units look free */

/* The line through the smallest subtask and the mean of the recent ones. A regression over all of them
 * would lose the start-up as soon as they are large, and would read uneven units as start-up. */
static double fit_startup(const NsPace *pace, double units, double seconds)
{
    double smallest = (double)pace->smallest;
    if (pace->largest == pace->smallest)
        return pace->shortest / 2;
    if (units < 1.25 * smallest)
        return fmin(pace->startup, pace->shortest);
    return fmax(pace->shortest - smallest * (seconds - pace->shortest) / (units - smallest), 0);
}

void ns_pace_observe(NsPace *pace, bool sized, uint64_t units, double seconds)
{
    double memory = sized ? SIZED_MEMORY : FIXED_MEMORY;
    seconds = fmax(seconds, 1e-9);
    if (!pace->largest || units < pace->smallest)
        pace->smallest = units;
    if (!pace->largest || seconds < pace->shortest)
        pace->shortest = seconds;
    if (units > pace->largest)
        pace->largest = units;
    pace->weight = pace->weight * memory + 1;
    pace->units = pace->units * memory + (double)units;
    pace->seconds = pace->seconds * memory + seconds;

    double mean_units = pace->units / pace->weight;
    double mean_seconds = pace->seconds / pace->weight;
    pace->startup = sized ? fit_startup(pace, mean_units, mean_seconds) : 0;
    pace->per_unit = fmax(mean_seconds - pace->startup, mean_seconds * LEAST_WORK) / mean_units;
    pace->settled |= !sized || (pace->largest > pace->smallest && seconds > 2 * pace->startup);
}

double ns_pace_predict(const NsPace *pace, uint64_t units)
{
    return pace->startup + (double)units * pace->per_unit;
}
