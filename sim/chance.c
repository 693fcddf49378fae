#include "sim/chance.h"

#include <math.h>

/* SplitMix64: Steele, Lea and Flood, "Fast splittable pseudorandom number generators", 2014. */
static uint64_t next(NsChance *chance)
{
    uint64_t bits = chance->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

NsChance ns_chance_new(uint64_t seed, NsChanceOf purpose, uint64_t subject)
{
    NsChance chance = { seed };
    chance.state = next(&chance) ^ purpose;
    chance.state = next(&chance) ^ subject;
    return (NsChance){ next(&chance) };
}

double ns_chance_uniform(NsChance *chance)
{
    return ((double)(next(chance) >> 12) + 0.5) * 0x1p-52;
}

/* By Box and Muller's transform. */
double ns_chance_lognormal(NsChance *chance, double deviation)
{
    if (deviation == 0)
        return 1;
    double radius = sqrt(-2 * log(ns_chance_uniform(chance)));
    return exp(deviation * (radius * cos(2 * M_PI * ns_chance_uniform(chance)) - deviation / 2));
}
