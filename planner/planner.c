/* The planner as a whole: its tables, its queue of actions and its turn. */
#include "planner/blame.h"
#include "planner/graph/hooks.h"
#include "planner/heuristics/agenda.h"

#include <math.h>

static void free_node(void *node)
{
    g_hash_table_unref(((Node *)node)->cached);
    g_free(((Node *)node)->forecast);
    g_free(node);
}

static guint hash_node(const void *node)
{
    return ((const Node *)node)->id;
}

GHashTable *planner_new_node_set(void)
{
    return g_hash_table_new(hash_node, NULL);
}

NsPlanner *ns_planner_new(NsAttemptId first_attempt)
{
    NsPlanner *planner = g_new(NsPlanner, 1);
    *planner = (NsPlanner){
        .nodes = g_hash_table_new_full(NULL, NULL, NULL, free_node),
        .steps = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)step_free),
        .attempts = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .open = g_sequence_new(NULL),
        .parked = planner_new_node_set(),
        .congested = planner_new_node_set(),
        .ready = g_sequence_new(NULL),
        .contested = g_sequence_new(NULL),
        .contests = 1,
        .doubtful = g_hash_table_new(NULL, NULL),
        .expiries = g_sequence_new(NULL),
        .pauses = g_sequence_new(NULL),
        .commands = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .next_review = INFINITY,
        .ask_again = INFINITY,
        .next_attempt = first_attempt,
        .forecaster = ns_forecaster_new(),
        .actions = g_array_new(FALSE, FALSE, sizeof(NsAction)),
        .dozing = planner_new_node_set(),
        .claims = g_sequence_new(NULL),
        .requests = g_array_new(FALSE, FALSE, sizeof(NsGraphRequest)),
    };
    locality_init(planner);
    return planner;
}

void ns_planner_free(NsPlanner *planner)
{
    while (planner->graphs.head)
        ns_graph_free(planner->graphs.head->data);
    g_hash_table_unref(planner->steps);
    g_hash_table_unref(planner->attempts);
    g_hash_table_unref(planner->nodes);
    g_sequence_free(planner->open);
    g_hash_table_unref(planner->parked);
    g_hash_table_unref(planner->congested);
    g_sequence_free(planner->ready);
    g_sequence_free(planner->contested);
    g_hash_table_unref(planner->doubtful);
    g_sequence_free(planner->expiries);
    g_sequence_free(planner->pauses);
    g_hash_table_unref(planner->holders);
    g_hash_table_unref(planner->commands);
    ns_forecaster_free(planner->forecaster);
    g_array_unref(planner->actions);
    g_hash_table_unref(planner->dozing);
    g_sequence_free(planner->claims);
    g_array_unref(planner->requests);
    g_free(planner);
}

Node *planner_node(const NsPlanner *planner, NsNodeId id)
{
    Node *node = g_hash_table_lookup(planner->nodes, GUINT_TO_POINTER(id));
    g_assert(node);
    return node;
}

Sample planner_sample(const Step *step)
{
    Sample sample;
    sample.count = 0;
    uint32_t nodes = g_hash_table_size(step->planner->nodes);
    for (NsNodeId id = 1; id <= nodes; id += (nodes - 1) / SURVEYED + 1) {
        const Node *node = planner_node(step->planner, id);
        if (pairing_may_run(step, node))
            sample.nodes[sample.count++] = node;
    }
    return sample;
}

Step *planner_step(const NsPlanner *planner, NsStepId id)
{
    Step *step = g_hash_table_lookup(planner->steps, &id);
    g_assert(step);
    return step;
}

void planner_act(NsPlanner *planner, const NsAction *action)
{
    g_array_append_vals(planner->actions, action, 1);
}

bool ns_planner_next_action(NsPlanner *planner, NsAction *action)
{
    if (planner->actions_taken < planner->actions->len) {
        *action = g_array_index(planner->actions, NsAction, planner->actions_taken++);
        return true;
    }
    g_array_set_size(planner->actions, 0);
    planner->actions_taken = 0;
    return false;
}

void ns_planner_commit_took(NsPlanner *planner, double seconds)
{
    planner->commit_time += (seconds - planner->commit_time) / 4;
}

void ns_planner_blind(NsPlanner *planner, NsBlindness blind)
{
    planner->blind = blind;
}

void ns_planner_expect_nodes(NsPlanner *planner, double until)
{
    planner->expecting_until = until;
}

void ns_planner_plan(NsPlanner *planner, double now)
{
    planner->next_review = INFINITY;
    planner->now = now;
    planner->turns++;
    if (now >= planner->expecting_until)
        planner->expecting_until = 0;
    lease_expire_all(planner, now);
    blame_expire(planner, now);
    graphs_settle(planner);
    dispatch_wake_if_due(planner, now);
    agenda_think(planner, now);
    do
        dispatch_all(planner, now);
    while (copy_give_way(planner, now));
    if (planner->expecting_until == 0)
        pairing_stop_refused_steps(planner);
    if (!recall_for_idle_nodes(planner) && !planner->asked && !planner->thinking.length)
        copy_onto_idle_nodes(planner, now);
}

double ns_planner_deadline(const NsPlanner *planner)
{
    if (planner->thinking.length || planner->restless.length)
        return planner->now;
    return fmin(fmin(fmin(lease_next_expiry(planner), blame_next_expiry(planner)),
                     fmin(planner->next_review, planner->ask_again)),
                planner->expecting_until > 0 ? planner->expecting_until : INFINITY);
}
