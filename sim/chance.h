/* Random numbers that depend only on the seed and on what they are for, not on what was drawn before. So a
 * node meets the same outages under every policy, at eight bytes of state. */
#pragma once

#include <stdint.h>

typedef enum {
    NS_CHANCE_SPELLS,
    NS_CHANCE_NOISE,
    NS_CHANCE_NODES,
    NS_CHANCE_WEIGHTS,
    NS_CHANCE_HINTS,
    NS_CHANCE_START,
    NS_CHANCE_SERVERS,
} NsChanceOf;

typedef struct {
    uint64_t state;
} NsChance;

/* The stream for one subject, such as one node's spells. */
NsChance ns_chance_new(uint64_t seed, NsChanceOf purpose, uint64_t subject);

/* Strictly between 0 and 1. */
double ns_chance_uniform(NsChance *chance);

/* With mean 1. `deviation` is that of its logarithm. */
double ns_chance_lognormal(NsChance *chance, double deviation);
