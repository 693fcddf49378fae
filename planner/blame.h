/* Tells a node that breaks subtasks from subtasks that are broken. docs/failures.md gives the rules.
 *
 * A node whose subtasks of one step keep failing while others fare better sits out of that step, for ever
 * longer. One whose failures then succeed elsewhere, for several commands, is quarantined. Each return is the
 * probe, and one success clears it. Nothing of this is stored. */
#pragma once

#include "planner/state.h"

void blame_note_success(const Attempt *attempt);
void blame_note_failure(const Attempt *attempt);

/* The node sits out as for a streak of failures. If that does not help soon, it has refused the step. */
void blame_note_no_room(Pairing *pairing);

/* After a failure, for a subtask that has used up its tries: whether they say too little against it. */
bool blame_earns_another_try(const Attempt *attempt);

/* Whether the node should leave a retry to one that has failed less. */
bool blame_spares_retry(const Step *step, const Node *node, const NsSpan *span);

/* A subtask that has no second try is no probe for a node in quarantine. */
bool blame_forbids(const Step *step, const Node *node);

/* Lets the nodes back whose time has come. */
void blame_expire(NsPlanner *planner, double now);
double blame_next_expiry(const NsPlanner *planner);

void blame_forget_pairing(Pairing *pairing);
void blame_pardon(NsPlanner *planner, Node *node);
