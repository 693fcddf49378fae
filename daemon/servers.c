#include "common/host.h"
#include "daemon/servers_state.h"
#include "daemon/session.h"

#include <fnmatch.h>
#include <math.h>

#define PROBE_TIME 8.0 /* seconds after which a probe has failed */
#define CALL_TIME 0.1  /* seconds for a near node to take a call, beside round trips to the head */
#define SEARCH_REST 3  /* times the length of a search, before the next */

void ns_servers_stir(NsServers *servers)
{
    ns_timer_set(servers->turn, 0);
}

static void end_probe(NsServers *servers, const NsFinding *finding)
{
    const NsSounding *sounding = &servers->sounding;
    if (sounding->way == NS_WAY_NONE)
        ns_log(finding->reached ? "%s is a server now, for %s and any others near it"
                                : "%s cannot be a server for %s, which has not reached it",
               ns_members_get(servers->head, sounding->listener)->name,
               ns_members_get(servers->head, sounding->dialler)->name);
    servers->survey = 0;
    ns_roster_found(servers->roster, ns_head_now(servers->head), finding);
    ns_servers_stir(servers);
}

static void fail_probe(void *data)
{
    NsServers *servers = data;
    if (servers->survey && !servers->granting)
        end_probe(servers, &(NsFinding){ 0 });
}

static double round_trip_of(const NsHead *head, NsNodeId node)
{
    return node ? fmax(ns_planner_node_outlook(head->planner, ns_head_now(head), node).round_trip, 0) : 0;
}

static void send_survey(void *data, const NsReferral *target)
{
    NsServers *servers = data;
    NsHead *head = servers->head;
    const NsSounding *sounding = &servers->sounding;
    NsSession *session = ns_members_get(head, sounding->dialler)->session;
    servers->granting = false;
    if (!session || !target) {
        fail_probe(servers);
        return;
    }
    double patience =
        CALL_TIME + 2 * (round_trip_of(head, sounding->dialler) + round_trip_of(head, sounding->listener));
    NsSurvey survey = { servers->survey, sounding->way,
                        fmin(sounding->way == NS_WAY_NONE ? 3 * patience : patience, NS_PEER_TIMEOUT),
                        *target };
    ns_session_send(session, &(NsMessage){ NS_MSG_SURVEY, .survey = survey });
    ns_head_react(head, NULL);
    ns_timer_set(servers->overdue, PROBE_TIME);
}

static void start_probe(NsServers *servers)
{
    const NsSounding *sounding = &servers->sounding;
    if (servers->survey || !ns_roster_next_probe(servers->roster, &servers->sounding))
        return;
    servers->survey = ns_random_id();
    servers->granting = true;
    if (sounding->listener)
        ns_grants_give(servers->head, sounding->listener, sounding->dialler,
                       (NsGrant){ .kind = NS_GRANT_PROBE }, send_survey, servers);
    else
        send_survey(servers, &(NsReferral){ 0 });
}

void ns_servers_take_finding(NsHead *head, NsNodeId node, const NsFinding *finding)
{
    NsServers *servers = head->servers;
    if (servers->survey && !servers->granting && finding->id == servers->survey &&
        node == servers->sounding.dialler)
        end_probe(servers, finding);
}

static void adopt(void *data)
{
    NsServers *servers = data;
    double now = ns_head_now(servers->head);
    ns_roster_adopt(servers->roster, now, g_steal_pointer(&servers->searched));
    servers->rest_until = now + SEARCH_REST * (now - servers->search_began);
    ns_servers_stir(servers);
}

static void *search(void *data)
{
    NsServers *servers = data;
    ns_region_search(servers->searched);
    ns_loop_post(servers->head->loop, adopt, servers);
    return NULL;
}

static void start_search(NsServers *servers, double now)
{
    if (servers->searched || (now < servers->rest_until && !servers->waiting.length))
        return;
    servers->search_began = now;
    if ((servers->searched = ns_roster_next_search(servers->roster, now)))
        g_thread_unref(g_thread_new("search", search, servers));
}

static void take_turn(void *data)
{
    NsServers *servers = data;
    if (servers->head->stopping)
        return;
    double now = ns_head_now(servers->head);
    start_probe(servers);
    double next = ns_servers_answer_wishes(servers, now);
    start_search(servers, now);
    if (servers->rest_until > now)
        next = fmin(next, servers->rest_until);
    if (isfinite(next))
        ns_timer_set(servers->later, fmax(next - now, 0.005));
}

bool ns_servers_allow(const NsHead *head, const NsMember *member)
{
    const NsHeadOptions *options = head->servers->options;
    for (char **pattern = options->never_serve; pattern && *pattern; pattern++)
        if (fnmatch(*pattern, member->name, 0) == 0)
            return false;
    return options->servers;
}

void ns_servers_node_up(NsHead *head, const NsMember *member, NsIp own)
{
    if (!head->servers->options->servers)
        return;
    ns_roster_node_up(head->servers->roster, member->id, member->name,
                      (NsWhereabouts){ member->own, member->seen, own, member->site, member->may_listen });
    ns_servers_stir(head->servers);
}

void ns_servers_node_down(NsHead *head, NsNodeId node)
{
    NsServers *servers = head->servers;
    if (!servers->options->servers)
        return;
    ns_roster_node_down(servers->roster, node);
    if (node == servers->sounding.dialler)
        fail_probe(servers);
    ns_servers_stir(servers);
}

NsNodeId ns_servers_source(const NsHead *head, NsNodeId node)
{
    return ns_roster_source(head->servers->roster, ns_head_now(head), node);
}

unsigned ns_servers_group_size(const NsHead *head, NsNodeId node)
{
    return ns_roster_group_size(head->servers->roster, node);
}

static double hazard_of(void *head, NsNodeId node)
{
    return ns_planner_node_outlook(((NsHead *)head)->planner, ns_head_now(head), node).hazard;
}

void ns_servers_start(NsHead *head, const NsHeadOptions *options)
{
    NsServers *servers = head->servers = g_new(NsServers, 1);
    *servers = (NsServers){ head,
                            options,
                            ns_roster_new(options->topology, hazard_of, head),
                            .turn = ns_timer_new(head->loop, take_turn, servers),
                            .later = ns_timer_new(head->loop, take_turn, servers),
                            .overdue = ns_timer_new(head->loop, fail_probe, servers),
                            .waiting_since = INFINITY };
}
