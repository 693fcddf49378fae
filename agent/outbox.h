/* Results, from the end of an attempt until the head has stored them. They are sent again on each new
 * link, and go to the spool whenever the head is not taking them promptly, so they outlive the agent. */
#pragma once

#include "agent/agent.h"

/* Takes over the results that the agent's last run left. */
bool ns_outbox_start(NsAgent *agent, GError **error);

/* Unless `urgent`, it waits a moment for others, to share their packet and their commit. */
void ns_outbox_add(NsAgent *agent, const NsResult *result, bool urgent);

/* The head has stored it. */
void ns_outbox_drop(NsAgent *agent, uint64_t attempt);

void ns_outbox_link_changed(NsAgent *agent);
void ns_outbox_beat(NsAgent *agent);
void ns_outbox_save_all(NsAgent *agent);
bool ns_outbox_is_empty(const NsAgent *agent);

/* Adds the ids, as numbers. */
void ns_outbox_list(const NsAgent *agent, GByteArray *ids);
