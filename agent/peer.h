/* Goes to another node that the head has referred this one to. Any thread may call these; they block. */
#pragma once

#include "agent/agent.h"

/* A channel on which the grant has been presented, and which gives up after NS_PEER_TIMEOUT of silence. The
 * node must have the referral's key, and must take the call within `patience` seconds. */
NsChannel *ns_peer_visit(const NsAgent *agent, const NsReferral *referral, double patience, GError **error);

/* A bulk connection to the head, through the node of an NS_GRANT_RESULTS. */
NsChannel *ns_peer_pass_through(const NsAgent *agent, const NsReferral *referral, GError **error);
