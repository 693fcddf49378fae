/* Turns the planner's actions into writes to the store and messages to agents. */
#pragma once

#include "daemon/head.h"

NsLedger *ns_ledger_new(void);

/* Carries out all the actions that the planner has. `result` is the one that it was just told of, or NULL. */
void ns_ledger_apply(NsHead *head, const NsResult *result);

/* Has the planner and the graphs take a turn, and carries out their actions. True if they need another at
 * once. */
bool ns_ledger_plan(NsHead *head, double now);

/* Rows that change many times in a batch are written once, by this call before the commit. */
void ns_ledger_flush(NsHead *head);
