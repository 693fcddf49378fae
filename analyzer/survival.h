/* How long spells last, with no model assumed: Kaplan-Meier curves, and a Weibull fit to judge the two-state
 * model by. Lengths are seconds. Whatever is undefined is NaN. */
#pragma once

#include "analyzer/estimate.h"

/* Arrays of double. A spell is censored if all that is known is that it lasted at least that long. */
typedef struct {
    GArray *ended, *censored;
} NsLengths;

NsLengths ns_lengths_new(void);
void ns_lengths_clear(NsLengths *lengths);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NsLengths, ns_lengths_clear)

/* Adds the up spells, which a failure ends, or the failed spells, which a repair ends. */
void ns_lengths_add(NsLengths *lengths, const NsTimeline *timeline, double until, NsSpellKind kind);

typedef struct {
    double length;
    uint64_t at_risk; /* spells at least this long */
    uint64_t ended;   /* of them, those that ended here; the others that the next step lacks were censored */
    NsInterval survival; /* the chance of lasting longer */
} NsStep;

/* An NsStep for each distinct length, in their order. Sorts the lengths. */
GArray *ns_kaplan_meier(NsLengths *lengths);

/* The first length at which the curve is at or below one half. */
double ns_curve_median(const GArray *curve);

/* Survival is exp(-(length / scale) ^ shape). */
typedef struct {
    NsInterval shape, scale;
    double p_value; /* of shape 1: the constant rate that the two-state model assumes */
} NsWeibull;

/* By maximum likelihood, from the spells of the curve that are longer than 0. */
NsWeibull ns_weibull_fit(const GArray *curve);
