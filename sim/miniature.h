/* A pool and a job that are small enough to simulate often, and that stand for those of a plan. */
#pragma once

#include "sim/predict.h"
#include "sim/sim.h"

#define NS_BACK_AT_ONCE ((NsSimLaw){ 1, 1e-3 })

typedef struct {
    NsSimScenario scenario; /* with each speed as estimated */
    double stretch;         /* the plan's job takes this many times as long, outages aside; at least 1 */
    double least;           /* seconds for its longest unit on its fastest node, if that is left out */
    double *doubts;         /* for each node, the variance of the logarithm of its speed alone */
    NsSimNode *nodes;
    NsLesson *lessons;
    double *costs;
    NsHistory *history;
} NsMiniature;

NsMiniature *ns_miniature_new(const NsPredictionTask *task);
void ns_miniature_free(NsMiniature *miniature);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsMiniature, ns_miniature_free)
