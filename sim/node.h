/* A simulated node as it truly is. The planner learns of it only what a live head would. Times are seconds.
 */
#pragma once

#include "logger/history.h"

/* A Weibull law: a spell outlasts t with the chance exp(-(t / scale) ^ shape). With shape 1, the scale is the
 * mean. With scale 0, the spell never ends. */
typedef struct {
    double shape, scale;
} NsSimLaw;

typedef struct {
    const char *name;
    uint32_t slots;
    double speed;     /* work a second, in each slot */
    double bandwidth; /* bytes a second, each way; 0 for no limit */
    double latency;   /* one way */
    double startup;   /* added to the job's */
    double slowdown;  /* divides its speed from `slows_at` after the job's start on; or 0 */
    double slows_at;
    uint32_t vertex; /* in the scenario's network, if that has one */

    /* A timeline alone is replayed, and the node stays as its last event leaves it. Spells are drawn from the
     * laws if `up` has a scale: then a timeline gives only the past. With neither, the node is always up. */
    const NsTimeline *timeline;
    NsSimLaw up, down;
} NsSimNode;
