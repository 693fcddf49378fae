#include "sim/life.h"

#include <math.h>

bool sim_life_is_up(const SimLife *life)
{
    return ns_cause_kind(life->latest.cause) == NS_SPELL_UP;
}

/* The length of a spell that has lasted for `age` already, by inverting its conditional survival. */
static double draw_length(SimLife *life, NsSimLaw law, double age)
{
    if (law.scale == 0)
        return INFINITY;
    double exposure = pow(age / law.scale, law.shape) - log(ns_chance_uniform(&life->chance));
    return law.scale * pow(exposure, 1 / law.shape);
}

static NsEvent find_next(SimLife *life)
{
    const NsSimNode *node = life->node;
    if (node->timeline && life->replayed < node->timeline->events->len) {
        NsEvent event = g_array_index(node->timeline->events, NsEvent, life->replayed);
        if (node->up.scale == 0 || event.time <= life->start) {
            life->replayed++;
            return event;
        }
    }
    if (node->up.scale == 0)
        return (NsEvent){ INFINITY };
    bool up = sim_life_is_up(life);
    double age = node->timeline ? fmax(life->start - life->latest.time, 0) : 0;
    return (NsEvent){ life->latest.time + draw_length(life, up ? node->up : node->down, age),
                      up ? NS_CAUSE_LOST : NS_CAUSE_NONE };
}

void sim_life_advance(SimLife *life)
{
    life->latest = life->next;
    life->next = find_next(life);
}

SimLife sim_life_at_start(const NsSimScenario *scenario, uint32_t node, GArray *past)
{
    SimLife life = { &scenario->nodes[node], scenario->start,
                     .latest = { scenario->start, NS_CAUSE_UNOBSERVED },
                     .chance = ns_chance_new(scenario->seed, NS_CHANCE_SPELLS, node) };
    double since = scenario->start - scenario->past;
    life.next = life.node->timeline ? find_next(&life)
                                    : (NsEvent){ isfinite(since) ? since : scenario->start, NS_CAUSE_NONE };
    while (life.next.time <= scenario->start) {
        sim_life_advance(&life);
        if (past && life.next.time > since)
            g_array_append_vals(past, &(NsEvent){ fmax(life.latest.time, since), life.latest.cause }, 1);
    }
    return life;
}
