/* Lets other nodes in, as far as the head has granted it. A grant is for one connection by one node. The
 * agent listens only while a grant is waiting for its connection, and only on the address of its link to the
 * head. All for the loop. */
#pragma once

#include "agent/agent.h"
#include "common/ip.h"

NsServer *ns_server_new(NsAgent *agent);

/* The link to the head has come up from this address, or with NULL has gone. Grants end with their link. */
void ns_server_link_changed(NsServer *server, const NsIp *own);

/* Takes an NS_MSG_GRANT. */
void ns_server_take(NsServer *server, const NsMessage *message);
