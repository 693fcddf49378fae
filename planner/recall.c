/* Takes back subtasks that have not started, because they are queued or are still fetching their inputs,
 * when a node that could start them sooner has nothing to do. */
#include "planner/state.h"

#define LOOKED_AT 64 /* attempts, and idle nodes, in one turn */

/* A published policy has chosen the node, and would give the subtask straight back to it. */
void recall_note(Attempt *attempt)
{
    const Step *step = attempt->step;
    if (step->heuristic || (step->policy && ns_step_is_sized(step->spec)))
        return;
    attempt->in_recallable.data = attempt;
    g_queue_push_tail_link(&attempt->step->planner->recallable, &attempt->in_recallable);
}

void recall_drop(Attempt *attempt)
{
    if (g_steal_pointer(&attempt->in_recallable.data))
        g_queue_unlink(&attempt->step->planner->recallable, &attempt->in_recallable);
}

/* A node starts its attempts in order as far as their inputs allow, so the queued ones are its latest. */
bool recall_is_queued(const Attempt *attempt)
{
    const Node *node = attempt->node;
    uint32_t later = 0;
    for (const GList *each = attempt->in_node.next; each && later + node->slots < node->busy;
         each = each->next)
        later += ((const Attempt *)each->data)->whereabouts == AT_NODE;
    return later + node->slots < node->busy;
}

/* Whether the idle node would have its inputs before the queue of the attempt's own node is likely to move.
 */
static bool beats_queue(const Attempt *attempt, const Node *idle)
{
    const Pairing *pairing = pairing_find(attempt->step, attempt->node);
    double missing = (double)locality_missing(attempt->step, idle, attempt->facts.span.first);
    return !pairing->pace.settled || idle->bandwidth == 0 ||
           missing / idle->bandwidth < pairing->pace.per_unit;
}

static bool would_start_sooner(const Attempt *attempt, const Node *idle, uint64_t missing)
{
    if (idle == attempt->node || idle->id == attempt->facts.span.node ||
        !pairing_may_run(attempt->step, idle))
        return false;
    return locality_missing(attempt->step, idle, attempt->facts.span.first) < missing / 2 ||
           (recall_is_queued(attempt) && beats_queue(attempt, idle));
}

static bool recall_for(NsPlanner *planner, const Node *idle)
{
    GList *each = planner->recallable.tail;
    for (int looked = 0; each && looked < LOOKED_AT; looked++) {
        Attempt *attempt = each->data;
        uint64_t missing = locality_missing(attempt->step, attempt->node, attempt->facts.span.first);
        each = each->prev;
        if (!missing && !recall_is_queued(attempt)) {
            recall_drop(attempt);
        } else if (would_start_sooner(attempt, idle, missing)) {
            recall_drop(attempt);
            planner_act(planner, &(NsAction){ NS_ACTION_RECALL, .attempt = attempt->facts });
            return true;
        }
    }
    return false;
}

/* One recall a turn is enough, since its answer brings the next turn. */
bool recall_for_idle_nodes(NsPlanner *planner)
{
    GSequenceIter *at = g_sequence_get_begin_iter(planner->open);
    for (int looked = 0; planner->recallable.length && looked < LOOKED_AT && !g_sequence_iter_is_end(at);
         looked++) {
        const Node *node = g_sequence_get(at);
        if (node->busy >= node->slots)
            break;
        if (recall_for(planner, node))
            return true;
        at = g_sequence_iter_next(at);
    }
    GHashTableIter parked;
    void *node;
    g_hash_table_iter_init(&parked, planner->parked);
    for (int looked = 0;
         planner->recallable.length && looked < LOOKED_AT && g_hash_table_iter_next(&parked, &node, NULL);
         looked++)
        if (((Node *)node)->returning <= ((Node *)node)->slots && recall_for(planner, node))
            return true;
    return false;
}
