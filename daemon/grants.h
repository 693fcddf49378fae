/* Lets one node come to another, for one purpose and one connection. All for the loop. */
#pragma once

#include "daemon/members.h"

NsGrants *ns_grants_new(void);

/* The referral lasts for the call, and has no sizes. It is NULL if the source is down, may not or cannot
 * listen, or has not answered in time. */
typedef void NsGrantAnswer(void *data, const NsReferral *referral);

/* Fills in the grant's id and peer, sends it to the source, and calls back once: at once, or when the source
 * listens. */
void ns_grants_give(NsHead *head, NsNodeId source, NsNodeId peer, NsGrant terms, NsGrantAnswer *answer,
                    void *data);

/* Whether the node has an NS_GRANT_RELAY of the step, which lets it fetch the step's inputs. */
bool ns_grants_relays(const NsHead *head, NsNodeId node, NsStepId step);

/* Whether the other is waiting on what the node relays, directly or through more servers. */
bool ns_grants_feeds(const NsHead *head, NsNodeId node, NsNodeId other);

void ns_grants_take(NsHead *head, NsNodeId source, const NsGranted *granted);
void ns_grants_node_down(NsHead *head, NsNodeId source);
