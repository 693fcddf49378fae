#include "analyzer/forecast_weights.h"

#include <glib.h>
#include <math.h>

#define PRIOR_VARIANCE 0.005
#define LESSON_WORTH 0.5 /* lessons overlap, so each is less than a new observation */
#define FORGETTING 3e-4  /* for a failure's worth of information */
#define SURE_RISK 7.0    /* a forecast beyond this that proves wrong teaches no more than one of this */

static const double first_weights[NS_SIGNS] = {
    [NS_SIGN_AGE] = 0.4,          [NS_SIGN_TIME] = 0.55,           [NS_SIGN_CONSTANT] = 0.05,
    [NS_SIGN_OLD] = 0.05,         [NS_SIGN_STEADY] = 0.4,          [NS_SIGN_LAST_SPELLS] = 0.1,
    [NS_SIGN_LATELY] = 0.6,       [NS_SIGN_LONG_RUN] = 0.35,       [NS_SIGN_WAS_DOWN] = 0.55,
    [NS_SIGN_USUALLY_DOWN] = 1.0, [NS_SIGN_COMPANIONS_DOWN] = 1.0,
};

void ns_weights_init(NsWeights *weights)
{
    *weights = (NsWeights){ 0 };
    for (int i = 0; i < NS_SIGNS; i++) {
        weights->values[i] = first_weights[i];
        weights->covariance[i][i] = PRIOR_VARIANCE;
    }
}

static double dot(const double *left, const double *right)
{
    double sum = 0;
    for (int i = 0; i < NS_SIGNS; i++)
        sum += left[i] * right[i];
    return sum;
}

double ns_weights_risk(const NsWeights *weights, const NsSigns *signs)
{
    return exp(signs->plain + dot(weights->values, signs->values));
}

/* Moves to the most probable weights whose product with `normal` is at most `bound`. */
static void confine(NsWeights *weights, const double *normal, double bound)
{
    double excess = dot(weights->values, normal) - bound;
    if (excess <= 0)
        return;
    double direction[NS_SIGNS];
    for (int i = 0; i < NS_SIGNS; i++)
        direction[i] = dot(weights->covariance[i], normal);
    double step = excess / dot(direction, normal);
    for (int i = 0; i < NS_SIGNS; i++)
        weights->values[i] -= step * direction[i];
}

/* While the estimates enter as a geometric mean, a longer horizon is never the safer one. */
static void keep_a_mean(NsWeights *weights)
{
    static const double both[NS_SIGNS] = { [NS_SIGN_AGE] = 1, [NS_SIGN_TIME] = 1 };
    static const double negated[NS_ESTIMATES][NS_SIGNS] = { { [NS_SIGN_AGE] = -1 }, { [NS_SIGN_TIME] = -1 } };
    confine(weights, both, 1);
    for (int i = 0; i < NS_ESTIMATES; i++)
        confine(weights, negated[i], 0);
    double left = 1;
    for (int i = 0; i < NS_ESTIMATES; i++) { /* one bound may have pushed them over another */
        weights->values[i] = CLAMP(weights->values[i], 0, left);
        left -= weights->values[i];
    }
}

/* One step of an extended Kalman filter, which is Fisher scoring, for a binomial model with the complementary
 * log-log link. The covariance drifts back to the prior's, so that learning never ends. */
void ns_weights_learn(NsWeights *weights, const NsSigns *signs, bool failed)
{
    double risk = ns_weights_risk(weights, signs);
    risk = CLAMP(risk, 1e-12, SURE_RISK);
    double chance = -expm1(-risk);
    double score = LESSON_WORTH * (failed - chance) * risk / chance;
    double information = LESSON_WORTH * risk * risk * (1 - chance) / chance;

    double gain[NS_SIGNS];
    for (int i = 0; i < NS_SIGNS; i++)
        gain[i] = dot(weights->covariance[i], signs->values);
    double damping = 1 / (1 + information * dot(gain, signs->values));
    double forgotten = FORGETTING * information;
    for (int i = 0; i < NS_SIGNS; i++) {
        weights->values[i] += gain[i] * score * damping;
        for (int j = 0; j < NS_SIGNS; j++)
            weights->covariance[i][j] =
                (weights->covariance[i][j] - gain[i] * gain[j] * (information * damping)) * (1 - forgotten);
        weights->covariance[i][i] += forgotten * PRIOR_VARIANCE;
    }
    keep_a_mean(weights);
}
