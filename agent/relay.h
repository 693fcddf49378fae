/* What a node does for another that has come with a grant. Both block. */
#pragma once

#include "agent/agent.h"

typedef struct {
    NsAgent *agent;
    const NsGrant *grant;
    NsChannel *channel;
    int socket;          /* under the channel */
    const int *orphaned; /* atomic: the head no longer knows of the grant */
} NsVisit;

/* Answers one NS_MSG_FETCH from the cache. Under NS_GRANT_RELAY it fetches what it lacks, and sends that on
 * as it arrives. The receiver is the one to verify it. */
bool ns_relay_content(const NsVisit *visit, GError **error);

/* Joins the socket to one of the head's. The visitor has its own TLS with the head through it, so a server
 * can neither read nor change a result. */
bool ns_relay_results(const NsVisit *visit, GError **error);
