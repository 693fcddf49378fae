/* The attempts that the agent was given and that have not ended: their queue, and the slots that run them.
 * An attempt that ends, in any way, goes to the outbox. */
#pragma once

#include "agent/agent.h"

void ns_work_start(NsAgent *agent);

/* Takes a step, an assignment, a kill or a forget from the head. False for anything else. */
bool ns_work_take(NsAgent *agent, const NsMessage *message);

/* The head describes steps anew on each link. */
void ns_work_forget_steps(NsAgent *agent);

/* Passes the agent's latest renewal on to the runners. */
void ns_work_renew(NsAgent *agent);

void ns_work_stop_all(NsAgent *agent);
bool ns_work_is_idle(const NsAgent *agent);

/* Adds the ids, as numbers. */
void ns_work_list(const NsAgent *agent, GByteArray *ids);
