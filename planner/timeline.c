/* Each node's timeline as it grows, and the forecast that learns from it. */
#include "planner/state.h"

#include <math.h>

#define SILENT 3.0 /* beats: a node that has not been heard for longer went down when it was last heard */
#define TOGETHER (1.5 * NS_SILENT_BEATS * NS_BEAT_PERIOD)

static void learn(NsPlanner *planner, Node *node, NsEvent event)
{
    ns_uptime_record(&node->uptime, event);
    ns_forecaster_record(planner->forecaster, node->id - 1, event);
}

static void record(NsPlanner *planner, Node *node, NsEvent event)
{
    event.time = fmax(event.time, node->uptime.latest.time);
    learn(planner, node, event);
    planner_act(planner, &(NsAction){ NS_ACTION_NODE, .node = { node->id, node->uptime } });
}

static void amend(NsPlanner *planner, Node *node, NsCause cause)
{
    if (cause == node->uptime.latest.cause)
        return;
    NsEvent amended = { node->uptime.latest.time, cause };
    ns_uptime_amend(&node->uptime, cause);
    ns_forecaster_retract(planner->forecaster, node->id - 1);
    ns_forecaster_record(planner->forecaster, node->id - 1, amended);
    planner_act(planner, &(NsAction){ NS_ACTION_AMEND, .node = { node->id, node->uptime } });
}

void ns_planner_node_recalls(NsPlanner *planner, NsNodeId id, NsEvent event)
{
    record(planner, planner_node(planner, id), event);
}

/* What the new experience has missed of a node is its latest event at most. */
void ns_planner_relearn(NsPlanner *planner, NsExperience experience)
{
    ns_forecaster_free(planner->forecaster);
    planner->forecaster = experience.forecaster;
    for (NsNodeId id = 1; id <= g_hash_table_size(planner->nodes); id++) {
        Node *node = planner_node(planner, id);
        NsEvent latest = node->uptime.latest;
        node->uptime = id <= experience.uptimes->len ? g_array_index(experience.uptimes, NsUptime, id - 1)
                                                     : NS_NO_UPTIME;
        if (latest.time > node->uptime.latest.time && (node->connected || node->incarnation))
            learn(planner, node, latest);
    }
    g_array_unref(experience.uptimes);
}

void ns_planner_watched_until(NsPlanner *planner, double time)
{
    planner->watched_until = time;
}

void ns_planner_node_overdue(NsPlanner *planner, NsNodeId id)
{
    Node *node = planner_node(planner, id);
    if (node->uptime.latest.cause != NS_CAUSE_UNOBSERVED)
        return;
    node->overdue = true;
    amend(planner, node, NS_CAUSE_LOST);
}

NsCause timeline_held_as(unsigned holds)
{
    if (holds & HOLD_DRAINED)
        return NS_CAUSE_DRAINED;
    return holds & HOLD_UNHEALTHY     ? NS_CAUSE_UNHEALTHY
           : holds & HOLD_QUARANTINED ? NS_CAUSE_QUARANTINED
                                      : NS_CAUSE_NONE;
}

/* While a node is held, that is its spell, whether it is connected or not. */
void timeline_hold(NsPlanner *planner, Node *node, unsigned before)
{
    NsCause cause = timeline_held_as(node->holds);
    if (cause == timeline_held_as(before) || cause == node->uptime.latest.cause)
        return;
    record(planner, node, (NsEvent){ planner->now, cause || node->connected ? cause : NS_CAUSE_STOPPED });
}

double timeline_fall(NsPlanner *planner, Node *node, double now, bool observed)
{
    NsCause unannounced = observed ? NS_CAUSE_LOST : NS_CAUSE_UNOBSERVED;
    bool silent = now - node->renewed > SILENT * NS_BEAT_PERIOD;
    double time = silent ? node->renewed : now;
    if (!observed && planner->watched_until > 0)
        time = fmin(time, planner->watched_until); /* beats that lay unread prove nothing later */
    node->overdue = false;
    time = fmax(time, node->uptime.latest.time);
    if (!timeline_held_as(node->holds))
        record(planner, node, (NsEvent){ time, node->holds & HOLD_LEAVING ? NS_CAUSE_STOPPED : unannounced });
    if (planner->serving == 1 && node->serving && now - planner->last_fall < TOGETHER)
        planner->deserted = now;
    if (node->serving)
        planner->last_fall = now;
    return time;
}

void timeline_blame_agent(NsPlanner *planner, Node *node)
{
    if (node->uptime.latest.cause == NS_CAUSE_LOST)
        amend(planner, node, NS_CAUSE_AGENT);
}

/* A node that stayed up has failed all the same if the break cost it its work, unless every node vanished
 * with it: then it was the head's own link. */
static NsCause name_unreached(const NsPlanner *planner, const Node *node)
{
    NsEvent seen = node->uptime.latest;
    if (seen.cause == NS_CAUSE_UNOBSERVED)
        return NS_CAUSE_NONE;
    if (node->overdue)
        return NS_CAUSE_LINK;
    bool with_all = planner->deserted >= seen.time && planner->deserted - seen.time < 2 * TOGETHER;
    return seen.cause == NS_CAUSE_LOST && node->casualties && !with_all ? NS_CAUSE_LOST : NS_CAUSE_LINK;
}

static bool is_hold(NsCause cause)
{
    return cause == NS_CAUSE_DRAINED || cause == NS_CAUSE_UNHEALTHY || cause == NS_CAUSE_QUARANTINED;
}

void timeline_rise(NsPlanner *planner, Node *node, double now, const NsArrival *arrival, bool same_run)
{
    if (timeline_held_as(node->holds))
        return;
    NsAccountOfNode account = arrival->account;
    account.whole |= same_run;
    if (is_hold(node->uptime.latest.cause) && !arrival->first)
        account = (NsAccountOfNode){ 0 }; /* what it did meanwhile is no part of its record */
    g_autoptr(GArray) merged =
        ns_merge_account(node->uptime.latest, now, &account, name_unreached(planner, node));
    amend(planner, node, g_array_index(merged, NsEvent, 0).cause);
    for (guint i = 1; i < merged->len; i++)
        record(planner, node, g_array_index(merged, NsEvent, i));
    if (node->uptime.latest.cause != NS_CAUSE_NONE || arrival->first)
        record(planner, node, (NsEvent){ now, NS_CAUSE_NONE });
}

double timeline_hazard(const NsPlanner *planner, const Node *node, double now, double horizon)
{
    return ns_forecaster_hazard(planner->forecaster, node->id - 1, now, fmax(horizon, 1e-6));
}
