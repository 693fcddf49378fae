/* What the files that make up daemon/servers.h share. */
#pragma once

#include "daemon/servers.h"
#include "planner/nearness/roster.h"

struct NsServers {
    NsHead *head;
    const NsHeadOptions *options;
    NsRoster *roster; /* it has no nodes if servers are off */
    NsTimer *turn, *later;

    NsSounding sounding;
    uint64_t survey; /* the id of the probe that is under way, or 0 */
    bool granting;   /* its listener has not answered yet */
    NsTimer *overdue;

    NsRegion *searched; /* by the thread; or NULL */
    double search_began, rest_until;

    GQueue waiting;       /* wishes */
    double waiting_since; /* without a break; or infinite */
};

/* Has the probes, the searches and the wishes looked at soon. */
void ns_servers_stir(NsServers *servers);

/* Answers the wishes that need wait no longer. Returns when the next has waited enough; infinite if none. */
double ns_servers_answer_wishes(NsServers *servers, double now);
