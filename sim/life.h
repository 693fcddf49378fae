/* A walk along one node's events, replayed or drawn. Two walks of one node meet the same events. */
#pragma once

#include "sim/chance.h"
#include "sim/sim.h"

typedef struct {
    const NsSimNode *node;
    double start;
    NsEvent latest, next; /* the time of `next` is infinite if there is none */
    guint replayed;
    NsChance chance;
} SimLife;

/* Walks up to the scenario's start, and appends the NsEvents that the head has on record to `past` unless
 * that is NULL. */
SimLife sim_life_at_start(const NsSimScenario *scenario, uint32_t node, GArray *past);

void sim_life_advance(SimLife *life);
bool sim_life_is_up(const SimLife *life);
