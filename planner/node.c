/* Nodes coming and going, and settling what a returning node still holds. */
#include "planner/blame.h"
#include "planner/culprit.h"
#include "planner/graph/hooks.h"
#include "planner/policy.h"

void ns_planner_add_node(NsPlanner *planner, NsNodeId id, const NsUptime *history)
{
    g_assert(history->latest.cause != NS_CAUSE_NONE);
    Node *node = g_new(Node, 1);
    *node = (Node){ .id = id,
                    .uptime = *history,
                    .level = UNKNOWN_NODE,
                    .speed = 1,
                    .forecast = g_new0(Forecast, 1),
                    .cached = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL) };

    g_hash_table_insert(planner->nodes, GUINT_TO_POINTER(id), node);
}

static void set_serving(NsPlanner *planner, Node *node, bool serving)
{
    if (node->serving == serving)
        return;
    int sign = serving ? +1 : -1;
    node->serving = true; /* or its pairings would not count */
    for (GList *each = node->pairings.head; each; each = each->next) {
        Pairing *pairing = each->data;
        pairing->refused &=
            !serving || pairing->pause.place; /* what it lacked may be there when it comes back */
        pairing_count(pairing, sign);
    }
    node->serving = serving;
    planner->serving += (uint32_t)sign;
    planner->pool_changes++;
    planner->slots += (uint64_t)((int64_t)sign * node->slots);
    planner->speed = planner->slots ? planner->speed + sign * node->speed * node->slots : 0;
    dispatch_reconsider_node(planner, node);
    node->refuses_all = 0;
    for (GList *each = node->pairings.head; each; each = each->next)
        policy_note_change(((Pairing *)each->data)->step, node);
    if (!serving) {
        dispatch_wake_heirs(planner);
        pairing_doubt_contested(planner);
        graphs_doubt_contested(planner);
    }
}

void node_set_holds(NsPlanner *planner, Node *node, unsigned holds)
{
    unsigned before = node->holds;
    node->holds = holds;
    timeline_hold(planner, node, before);
    set_serving(planner, node, node->connected && !(holds & ~(unsigned)HOLD_QUARANTINED));
}

static void set_hold(NsPlanner *planner, Node *node, unsigned hold, bool held)
{
    node_set_holds(planner, node, held ? node->holds | hold : node->holds & ~hold);
}

/* Adopts what the node holds, and has it kill the rest of that. Returns the ids. */
static GHashTable *adopt(NsPlanner *planner, Node *node, NsBytes held)
{
    GHashTable *listed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < ns_numbers_count(held); i++) {
        NsAttemptId id = ns_numbers_at(held, i);
        Attempt *attempt = g_hash_table_lookup(planner->attempts, &id);
        if (attempt && attempt->node != node)
            attempt = NULL;
        if (attempt)
            g_hash_table_add(listed, attempt);
        if (attempt && attempt->lapsed && attempt->step->spec->sandbox)
            attempt_reopen(attempt);
        if (attempt && !attempt->lapsed) {
            lease_resume(attempt);
            attempt->stranded = 0;
            attempt->fell_alone = false;
            culprit_clear(attempt->step, attempt->facts.span.first);
            attempt->facts.incarnation = node->incarnation;
            attempt_move(attempt, AT_NODE);
        }
        if (!attempt || attempt->lapsed || attempt->doomed)
            planner_act(planner, &(NsAction){ NS_ACTION_KILL, .attempt = { .id = id, .node = node->id } });
    }
    return listed;
}

/* An attempt that the node does not hold never arrived, or died with an earlier incarnation. If neither is
 * certain, as after a reboot or with a cloned disk, its lease runs on. */
static void close_missing(Node *node, GHashTable *listed, uint64_t ended)
{
    for (GList *each = node->attempts.head, *next; each; each = next) {
        Attempt *attempt = each->data;
        next = each->next;
        if (g_hash_table_contains(listed, attempt))
            continue;
        if (attempt->facts.incarnation == node->incarnation)
            attempt_close(attempt, NS_OUTCOME_RETURNED, 0);
        else if (attempt->facts.incarnation == ended || !attempt->facts.incarnation)
            attempt_close(attempt, NS_OUTCOME_LOST, 0);
    }
    for (GList *each = node->lapsed.head, *next; each; each = next) {
        next = each->next;
        if (!g_hash_table_contains(listed, each->data))
            attempt_forget(each->data);
    }
}

void ns_planner_node_up(NsPlanner *planner, double now, NsNodeId id, const NsArrival *arrival)
{
    Node *node = planner_node(planner, id);
    g_assert(!node->connected && arrival->slots);
    bool same_run = arrival->incarnation == node->incarnation;
    node->slots = arrival->slots;
    node->incarnation = arrival->incarnation;
    node->architecture = g_intern_string(arrival->architecture);
    locality_reset_node(planner, node, arrival->cached);
    g_autoptr(GHashTable) listed = adopt(planner, node, arrival->held);
    timeline_rise(planner, node, now, arrival, same_run);
    node->connected = true;
    node->renewed = now;
    close_missing(node, listed, arrival->ended);
    node->casualties = 0;
    node->stalled = false;
    set_hold(planner, node, HOLD_LEAVING, false);
}

void ns_planner_node_renewed(NsPlanner *planner, double now, NsNodeId id, double round_trip)
{
    Node *node = planner_node(planner, id);
    node->renewed = now;
    /* One slow answer, such as from a head that was paused, must not pass for a slow link. */
    node->round_trip += (CLAMP(round_trip, 0, 4 * node->round_trip + 0.1) - node->round_trip) /
                        (node->round_trip > 0 ? 4 : 1);
}

void ns_planner_node_bandwidth(NsPlanner *planner, NsNodeId id, double bandwidth)
{
    Node *node = planner_node(planner, id);
    if (bandwidth < 1 || bandwidth > 1e12)
        return;
    planner->measured += node->bandwidth == 0;
    planner->bandwidth += bandwidth - node->bandwidth;
    node->bandwidth = bandwidth;
    planner->best_bandwidth = MAX(planner->best_bandwidth, bandwidth);
}

void ns_planner_node_leaving(NsPlanner *planner, NsNodeId id)
{
    set_hold(planner, planner_node(planner, id), HOLD_LEAVING, true);
}

void ns_planner_node_drained(NsPlanner *planner, double now, NsNodeId id, bool drained)
{
    Node *node = planner_node(planner, id);
    planner->now = now;
    if (!drained)
        blame_pardon(planner, node);
    set_hold(planner, node, HOLD_DRAINED, drained);
}

void ns_planner_node_unhealthy(NsPlanner *planner, double now, NsNodeId id, bool unhealthy)
{
    planner->now = now;
    set_hold(planner, planner_node(planner, id), HOLD_UNHEALTHY, unhealthy);
}

void ns_planner_node_down(NsPlanner *planner, double now, NsNodeId id, bool observed)
{
    Node *node = planner_node(planner, id);
    g_assert(node->connected);
    node->connected = false;
    if (observed && !(node->holds & HOLD_LEAVING))
        culprit_note_fall(planner, node, now);
    double fell = timeline_fall(planner, node, now, observed);
    set_serving(planner, node, false);
    uint32_t slots = node->slots;

    for (GList *each = node->attempts.head; each; each = each->next) {
        Attempt *attempt = each->data;
        if (attempt->whereabouts == RETURNING || (attempt->whereabouts == AT_NODE && slots && slots--))
            attempt->stranded = fell;
        lease_run_down(attempt, observed ? node->renewed : now, observed);
    }
    graphs_lose_node(planner, node);
}

void ns_planner_incarnation_ended(NsPlanner *planner, NsNodeId id, uint64_t incarnation)
{
    Node *node = planner_node(planner, id);
    if (node->incarnation == incarnation)
        timeline_blame_agent(planner, node);
    for (GList *each = node->attempts.head, *next; each; each = next) {
        Attempt *attempt = each->data;
        next = each->next;
        if (attempt->facts.incarnation == incarnation)
            attempt_close(attempt, NS_OUTCOME_LOST, 0);
    }
}

bool ns_planner_node_has_step(const NsPlanner *planner, NsNodeId node_id, NsStepId step_id)
{
    for (const GList *each = planner_node(planner, node_id)->attempts.head; each; each = each->next)
        if (((const Attempt *)each->data)->step->id == step_id)
            return true;
    return false;
}
