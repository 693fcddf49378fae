/* What no policy can beat, even one that knows the future. */
#include "sim/bound.h"

#include "sim/offer.h"
#include "sim/work.h"

#include <math.h>

#define PRICING_ROUNDS 200
#define PRICING_STEPS 2e7 /* cells of the matrix over all rounds */

static double time_to_supply(const NsSimScenario *scenario, SimDemand demand)
{
    g_autoptr(SimOffer) offer = sim_offer_new(scenario, demand);
    return sim_offer_when(offer, 0, 1);
}

static bool all_links_are_limited(const NsSimScenario *scenario)
{
    for (uint32_t i = 0; i < scenario->node_count; i++)
        if (scenario->nodes[i].bandwidth == 0)
            return false;
    return true;
}

double sim_bound_of_head(const NsSimScenario *scenario, double sent, double received)
{
    double bytes = scenario->half_duplex ? sent + received : fmax(sent, received);
    return scenario->head_bandwidth > 0 ? bytes / scenario->head_bandwidth : 0;
}

static double bound_of_step(const NsSimScenario *scenario)
{
    const NsSimJob *job = &scenario->job;
    g_auto(SimWork) work = sim_work_new(job);
    NsSpan all = { 0, job->spec.units };
    double in =
        job->inputs ? (double)sim_work_bytes(0, job->inputs, all) : (double)all.end * (double)job->input;
    double out =
        job->outputs ? (double)sim_work_bytes(0, job->outputs, all) : (double)all.end * (double)job->output;
    double bytes = fmax(in, out);
    /* Where units differ, a narrow link could be given the heavy ones, so the two limits hold only apart. */
    double bound = time_to_supply(scenario, (SimDemand){ work.total, job->weights ? 0 : bytes });
    if (job->weights && bytes > 0 && all_links_are_limited(scenario))
        bound = fmax(bound, time_to_supply(scenario, (SimDemand){ 0, bytes }));
    bound = fmax(bound, sim_bound_of_head(scenario, in + (double)job->common, out));

    double longest = sim_work_longest(&work);
    double soonest = INFINITY;
    for (uint32_t i = 0; i < scenario->node_count && soonest > bound; i++)
        soonest = sim_offer_earliest_end(sim_life_at_start(scenario, i, NULL), 0,
                                         longest / scenario->nodes[i].speed, soonest);
    return fmax(bound, soonest);
}

/* At any prices for the nodes' seconds, the job costs no less than each task at its cheapest node, and no
 * more than all slots for the whole makespan. Adds each node's seconds in that choice to `loads`. */
static double bound_at_prices(const NsSimScenario *scenario, const double *prices, double *loads)
{
    uint32_t nodes = scenario->node_count;
    double cost = 0;
    double rent = 0;
    for (uint64_t unit = 0; unit < scenario->job.spec.units; unit++) {
        const double *times = scenario->job.times + unit * nodes;
        uint32_t cheapest = 0;
        for (uint32_t i = 1; i < nodes; i++)
            cheapest = times[i] * prices[i] < times[cheapest] * prices[cheapest] ? i : cheapest;
        cost += times[cheapest] * prices[cheapest];
        loads[cheapest] += times[cheapest] / scenario->nodes[cheapest].slots;
    }
    for (uint32_t i = 0; i < nodes; i++)
        rent += prices[i] * scenario->nodes[i].slots;
    return cost / rent;
}

static double longest_of_times(const NsSimScenario *scenario)
{
    g_autofree SimLife *lives = g_new(SimLife, scenario->node_count);
    const double *times = scenario->job.times;
    double longest = 0;
    for (uint32_t i = 0; i < scenario->node_count; i++)
        lives[i] = sim_life_at_start(scenario, i, NULL);
    for (uint64_t unit = 0; unit < scenario->job.spec.units; unit++, times += scenario->node_count) {
        double soonest = INFINITY;
        for (uint32_t i = 0; i < scenario->node_count && soonest > longest; i++)
            soonest = sim_offer_earliest_end(lives[i], 0, times[i], soonest);
        longest = fmax(longest, soonest);
    }
    return longest;
}

/* Raising the prices of the nodes that are loaded most approaches the bound of the linear relaxation. */
static double bound_of_times(const NsSimScenario *scenario)
{
    uint32_t nodes = scenario->node_count;
    g_autofree double *prices = g_new(double, nodes);
    double bound = longest_of_times(scenario);
    double rounds = CLAMP(PRICING_STEPS / (double)scenario->job.spec.units / nodes, 1, PRICING_ROUNDS);
    for (uint32_t i = 0; i < nodes; i++)
        prices[i] = 1;
    for (int round = 1; round <= rounds && bound > 0; round++) {
        g_autofree double *loads = g_new0(double, nodes);
        double found = bound_at_prices(scenario, prices, loads);
        bound = fmax(bound, found);
        for (uint32_t i = 0; i < nodes; i++)
            prices[i] *= exp(fmin(loads[i] / found - 1, 1) / (1 + round / 2.0));
    }
    return bound;
}

double ns_sim_bound(const NsSimScenario *scenario)
{
    return scenario->job.graph   ? sim_bound_of_graph(scenario)
           : scenario->job.times ? bound_of_times(scenario)
                                 : bound_of_step(scenario);
}
