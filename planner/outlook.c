/* Answers about steps and nodes. None of them changes anything. */
#include "planner/state.h"

#include <math.h>

#define NEAR_FUTURE 8 /* a node's present spell is this many times as long */

NsTally ns_planner_tally(const NsPlanner *planner, NsStepId id)
{
    const Step *step = planner_step(planner, id);
    return (NsTally){ step->state, step_waiting(step), step->assigned,
                      step->done,  step->failed.units, step->attempts.length };
}

/* Adds an attempt that holds a slot to the units that are left, and to the longest time that is left. One
 * that is overdue is given as long again as it is late. */
static void add_rest(const Attempt *attempt, double now, double *units, double *longest)
{
    const Pairing *pairing = pairing_find(attempt->step, attempt->node);
    double size = step_cost(attempt->step, attempt->facts.span);
    if (!pairing || !pairing->pace.settled) {
        *units += size;
        return;
    }
    double whole = pairing->pace.startup + size * pairing->pace.per_unit;
    double rest = fabs(whole - fmax(now - attempt->started, 0));
    *units += size * rest / whole;
    *longest = fmax(*longest, rest);
}

NsOutlook ns_planner_outlook(const NsPlanner *planner, double now, NsStepId id)
{
    const Step *step = planner_step(planner, id);
    NsOutlook outlook = { .released = INFINITY,
                          .nodes = planner->serving,
                          .refusing = step->refusing - MIN(step->benched, step->refusing),
                          .deferred = step->deferred,
                          .benched = step->benched };
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL); /* Node -> slots */
    double units = step_waiting_cost(step);
    double longest = 0;
    for (const GList *each = step->attempts.head; each; each = each->next) {
        const Attempt *attempt = each->data;
        guint slots = GPOINTER_TO_UINT(g_hash_table_lookup(taken, attempt->node));
        outlook.copies += !copy_is_original(attempt);
        if (attempt->expiry) {
            outlook.stranded++;
            outlook.released = fmin(outlook.released, attempt->expires);
            longest = fmax(longest, attempt->expires - now);
        } else if (attempt->whereabouts == RETURNING) {
            outlook.returning++;
            continue;
        } else if (slots < attempt->node->slots) {
            g_hash_table_insert(taken, attempt->node, GUINT_TO_POINTER(slots + 1));
            outlook.running++;
            add_rest(attempt, now, &units, &longest);
            continue;
        }
        units += step_cost(step, attempt->facts.span);
    }
    /* While units wait, the slots that the step does not hold are busy with other steps. */
    double part = step_waiting(step) ? outlook.running / (double)(planner->slots - step->refusing_slots) : 1;
    double seconds = units / (pairing_total_rate(step) * part);
    outlook.remaining = step->state == NS_STATE_ACTIVE && isfinite(seconds) ? fmax(seconds, longest) : NAN;
    return outlook;
}

NsNodeOutlook ns_planner_node_outlook(const NsPlanner *planner, double now, NsNodeId id)
{
    const Node *node = planner_node(planner, id);
    return (
        NsNodeOutlook){ node->uptime,
                        timeline_hazard(planner, node, now, (now - node->uptime.latest.time) / NEAR_FUTURE),
                        MIN(node->busy, node->slots),
                        node->round_trip > 0 ? node->round_trip : NAN,
                        node->bandwidth > 0 ? node->bandwidth : NAN,
                        node->architecture,
                        timeline_held_as(node->holds),
                        node->repute.convictions };
}
