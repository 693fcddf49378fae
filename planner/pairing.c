/* What is known of each step on each node, and the sums over nodes that a step keeps of it. */
#include "common/architecture.h"
#include "planner/blame.h"

#include <math.h>

#define OVERRUN 1.5
#define EVEN 0.02 /* a spread */

Pairing *pairing_find(const Step *step, const Node *node)
{
    return step->pairings ? g_hash_table_lookup(step->pairings, GUINT_TO_POINTER(node->id)) : NULL;
}

Pairing *pairing_get(Step *step, Node *node)
{
    Pairing *pairing = pairing_find(step, node);
    if (!pairing) {
        pairing = g_new(Pairing, 1);
        *pairing = (Pairing){ .step = step,
                              .node = node,
                              .seen.variance = INFINITY,
                              .node_level = estimate_node_level(step, node),
                              .in_node.data = pairing };
        pairing->share = (NsShare){ .step = step->id, .node = node->id, .startup = NAN, .per_unit = NAN };
        g_queue_push_tail_link(&node->pairings, &pairing->in_node);
        g_hash_table_insert(step->pairings, GUINT_TO_POINTER(node->id), pairing);
    }
    return pairing;
}

void pairing_free(Pairing *pairing)
{
    blame_forget_pairing(pairing);
    g_queue_unlink(&pairing->node->pairings, &pairing->in_node);
    g_free(pairing);
}

static bool goes_by_levels(const Step *step)
{
    return !step->spec->fresh && !(step->planner->blind & NS_BLIND_SPEED);
}

static double speed_of(const Step *step, const Node *node)
{
    return goes_by_levels(step) ? node->speed : 1;
}

/* Of all slots that may run the step. */
static double total_speed(const Step *step)
{
    const NsPlanner *planner = step->planner;
    return (goes_by_levels(step) ? planner->speed : (double)planner->slots) - step->refusing_speed;
}

void pairing_count(Pairing *pairing, int sign)
{
    Step *step = pairing->step;
    int64_t slots = (int64_t)sign * pairing->node->slots;
    double speed = (double)slots * speed_of(step, pairing->node);
    if (!pairing->node->serving)
        return;
    if (pairing->refused) {
        step->refusing += (uint32_t)sign;
        step->refusing_slots += (uint64_t)slots;
        step->refusing_speed = step->refusing ? step->refusing_speed + speed : 0;
    } else if (pairing->pace.settled) {
        step->known_slots += (uint64_t)slots;
        step->known_speed = step->known_slots ? step->known_speed + speed : 0;
        step->known_rate = step->known_slots ? step->known_rate + (double)slots / pairing->pace.per_unit : 0;
    }
}

/* The seconds that moving a subtask's data adds to it. A stated profile is taken to hold on a link of the
 * pool's mean bandwidth. */
static double exchange_time(const Pairing *pairing, double seconds, const NsTraffic *traffic)
{
    const NsProfile *profile = &pairing->step->spec->profile;
    const NsPlanner *planner = pairing->step->planner;
    if (planner->blind & NS_BLIND_LINKS)
        return 0;
    if (profile->compute == 0)
        return traffic->send_time + traffic->return_time;
    double slowness =
        pairing->node->bandwidth > 0 ? planner->bandwidth / planner->measured / pairing->node->bandwidth : 1;
    return seconds * (profile->send + profile->give_back) / profile->compute * slowness;
}

/* `exchange` is the seconds that moving its data took beside that. */
static void time_subtask(Pairing *pairing, NsSpan span, double seconds, double exchange, uint64_t bytes)
{
    Step *step = pairing->step;
    NsPace *pace = &pairing->pace;
    uint64_t units = span.end - span.first;
    pairing_count(pairing, -1);
    /* A node that was spared the subtask of one unit takes its start-up from the others. */
    if (!pace->largest && units > 1 && ns_step_is_sized(step->spec) && !isnan(step->startup)) {
        double startup = fmin(step->startup, seconds / 2);
        ns_pace_observe(pace, true, 1, startup + (seconds + exchange - startup) / (double)units);
    }
    ns_pace_observe(pace, ns_step_is_sized(step->spec), units, seconds + exchange);
    pairing_count(pairing, +1);
    estimate_observe(pairing, step_cost(step, span), seconds, bytes);
    if (step->spec->costs) {
        pairing_count(pairing, -1);
        pace->per_unit = estimate_of(step, pairing->node).per_cost;
        pairing_count(pairing, +1);
    }
}

void pairing_observe_overrun(Pairing *pairing, NsSpan span, double seconds)
{
    NsEstimate estimate = estimate_of(pairing->step, pairing->node);
    double cost = step_cost(pairing->step, span);
    if (estimate.timed && seconds > OVERRUN * estimate_time(estimate, cost))
        time_subtask(pairing, span, seconds, 0, (uint64_t)(cost * pairing->step->bytes_per_cost));
}

void pairing_observe(Pairing *pairing, NsSpan span, double seconds, const NsTraffic *traffic)
{
    Step *step = pairing->step;
    NsShare *share = &pairing->share;
    uint64_t units = span.end - span.first;
    share->subtasks++;
    time_subtask(pairing, span, seconds, exchange_time(pairing, seconds, traffic),
                 traffic->sent + traffic->returned);
    step->proven = MAX(step->proven, units);
    step->shortest = fmin(step->shortest, pairing->pace.shortest);
    share->units += units;
    share->seconds += seconds;

    if (pairing->pace.settled) {
        share->startup = ns_step_is_sized(step->spec) ? pairing->pace.startup : NAN;
        share->per_unit = pairing->pace.per_unit;
    }
    pairing_add_traffic(pairing, traffic);
}

void pairing_add_traffic(Pairing *pairing, const NsTraffic *traffic)
{
    NsShare *share = &pairing->share;
    share->send_time += traffic->setup_time + traffic->send_time;
    share->return_time += traffic->return_time;
    share->sent += traffic->sent;
    share->returned += traffic->returned;
    planner_act(pairing->step->planner, &(NsAction){ NS_ACTION_SHARE, .share = *share });
}

void pairing_set_refused(Pairing *pairing, bool refused)
{
    pairing_count(pairing, -1);
    pairing->refused = refused;
    pairing_count(pairing, +1);
    pairing->node->refuses_all *= refused;
    dispatch_reconsider_step(pairing->step);
    if (refused) {
        dispatch_wake_parked(
            pairing->step->planner); /* a node that was passed over may now be the only one */
    }
}

bool pairing_may_run(const Step *step, const Node *node)
{
    const Pairing *pairing = pairing_find(step, node);
    const char *wanted = step->spec->architecture;
    return node->serving && !(pairing && pairing->refused) && !blame_forbids(step, node) &&
           (!wanted || ns_architecture_runs(node->architecture ? node->architecture : "", wanted));
}

/* Slots whose pace is not known yet are taken to be as their nodes' levels say. */
double pairing_total_rate(const Step *step)
{
    if (!step->known_slots)
        return NAN;
    return step->known_rate / step->known_speed * total_speed(step);
}

double pairing_share(const Step *step, const Node *node)
{
    const Pairing *pairing = step->planner->blind & NS_BLIND_SPEED ? NULL : pairing_find(step, node);
    if (step->mean_rate > 0)
        return fmin(1 / estimate_of(step, node).per_cost / step->mean_rate /
                        (double)(step->planner->slots - step->refusing_slots),
                    1);
    double usual = fmin(speed_of(step, node) / total_speed(step), 1);
    if (!pairing || !pairing->pace.settled)
        return usual;
    /* Where units are uneven, a node that has been quick of late may have had light ones. */
    double recent = fmin(1 / pairing->pace.per_unit / pairing_total_rate(step), 1);
    double luck = goes_by_levels(step) && recent > usual ? step->spread / (step->spread + EVEN) : 0;
    return recent * pow(usual / recent, luck);
}

static gboolean has_run_and_is_away(void *node, void *value, void *unused)
{
    const Pairing *pairing = value;
    return (pairing->share.subtasks || pairing->took_on) && !pairing->node->serving;
}

/* A step stops when every node at hand has refused it, unless one that has run it may come back. */
static gboolean stop_if_refused(void *key, void *value, void *unused)
{
    Step *step = key;
    if (step->refusing && step->refusing == step->planner->serving && !step->attempts.length &&
        !step->benched && !g_hash_table_find(step->pairings, has_run_and_is_away, NULL))
        step_stop(step, NS_STATE_REFUSED);
    return TRUE;
}

static void doubt(void *step, void *planner)
{
    if (((Step *)step)->refusing == ((NsPlanner *)planner)->serving)
        g_hash_table_add(((NsPlanner *)planner)->doubtful, step);
}

void pairing_doubt_contested(NsPlanner *planner)
{
    g_sequence_foreach(planner->contested, doubt, planner);
}

void pairing_stop_refused_steps(NsPlanner *planner)
{
    if (g_hash_table_size(planner->doubtful))
        g_hash_table_foreach_remove(planner->doubtful, stop_if_refused, NULL);
}
