/* The heavy files that steps of workflows have made on this node, and that only its cache holds. Both calls
 * are for the loop. */
#pragma once

#include "agent/agent.h"

/* Tells the cache of those among a result's portions. */
void ns_holdings_adopt(NsAgent *agent, const char *user, NsBytes made);

/* Sends one to the head, in the background. If that is cut, the head asks again. */
void ns_holdings_save(NsAgent *agent, const NsSave *request);
