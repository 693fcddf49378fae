#include "analyzer/forecast_companions.h"

#define FADING 0.97F /* a failure */
#define WEAR 0.25F

/* As in Misra and Gries's search for frequent items, a stranger wears down a place until it can take it. */
void ns_companions_meet(NsCompanions *companions, uint32_t other, float weight)
{
    int weakest = 0;
    for (int i = 0; i < NS_COMPANIONS; i++) {
        if (companions->nodes[i] == other && companions->shared[i] > 0) {
            companions->shared[i] += weight;
            return;
        }
        if (companions->shared[i] < companions->shared[weakest])
            weakest = i;
    }
    if (companions->shared[weakest] < weight) {
        companions->nodes[weakest] = other;
        companions->shared[weakest] = weight;
    } else {
        companions->shared[weakest] -= WEAR * weight;
    }
}

void ns_companions_fade(NsCompanions *companions)
{
    for (int i = 0; i < NS_COMPANIONS; i++)
        companions->shared[i] *= FADING;
}
