/* Drives the roster of servers (planner/nearness/roster.h): makes its probes, runs its searches on a thread,
 * and refers nodes to their servers. All for the loop. */
#pragma once

#include "daemon/grants.h"

/* The options must last. */
void ns_servers_start(NsHead *head, const NsHeadOptions *options);

/* Whether the administrator lets this node listen for others. */
bool ns_servers_allow(const NsHead *head, const NsMember *member);

/* `own` is the head's address on the node's link. */
void ns_servers_node_up(NsHead *head, const NsMember *member, NsIp own);
void ns_servers_node_down(NsHead *head, NsNodeId node);
void ns_servers_take_finding(NsHead *head, NsNodeId node, const NsFinding *finding);

/* A node's wish for a grant at its server. */
typedef struct {
    NsNodeId node;
    NsGrant terms;         /* what it points to must last until the answer */
    uint64_t bytes;        /* that are to move: the more, the longer it waits for servers to be chosen */
    NsNodeId failed;       /* as in NsFetch */
    NsGrantAnswer *answer; /* with no referral if the head is to do it itself */
    void *data;
} NsServerWish;

/* False, and no answer, if too many are waiting already. */
bool ns_servers_refer(NsHead *head, const NsServerWish *wish);

/* The server that the node fetches from, or 0; and how many fetch from it. */
NsNodeId ns_servers_source(const NsHead *head, NsNodeId node);
unsigned ns_servers_group_size(const NsHead *head, NsNodeId node);
