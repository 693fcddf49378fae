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

void timeline_fall(NsPlanner *planner, Node *node, double now, bool observed)
{
    NsCause unannounced = observed ? NS_CAUSE_LOST : NS_CAUSE_UNOBSERVED;
    bool silent = now - node->renewed > SILENT * NS_BEAT_PERIOD;
    double time = silent ? node->renewed : now;
    if (!observed && planner->watched_until > 0)
        time = fmin(time, planner->watched_until); /* beats that lay unread prove nothing later */
    node->overdue = false;
    record(planner, node, (NsEvent){ time, node->serving ? unannounced : NS_CAUSE_STOPPED });
    if (planner->serving == 1 && node->serving && now - planner->last_fall < TOGETHER)
        planner->deserted = now;
    if (node->serving)
        planner->last_fall = now;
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

void timeline_rise(NsPlanner *planner, Node *node, double now, const NsArrival *arrival, bool same_run)
{
    NsAccountOfNode account = arrival->account;
    account.whole |= same_run;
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
