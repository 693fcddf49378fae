/* Finds the subtask that takes its nodes down with it. Losses count against it as far as its nodes' records
 * do not explain them: where they come early, or always at the same point. Nothing of this is stored. */
#pragma once

#include "planner/state.h"

typedef enum {
    CULPRIT_UNLIKELY,
    CULPRIT_SUSPECTED, /* it should run apart from other suspects, so that they are told apart */
    CULPRIT_FOUND,
} Verdict;

/* Before the failure of a node is recorded. */
void culprit_note_fall(NsPlanner *planner, Node *node, double now);

/* For an attempt that was lost. */
Verdict culprit_judge(const Attempt *attempt);

/* The units from `middle` on are split off a subtask that was found; one more loss finds either half. */
void culprit_split(Step *step, uint64_t first, uint64_t middle);

void culprit_clear(Step *step, uint64_t first);
bool culprit_is_suspect(const Step *step, uint64_t first);

/* A node runs one suspect at a time. One with enough evidence against it runs alone, and only a loss then
 * finds it. */
bool culprit_avoids(const Step *step, const Node *node, uint64_t first);
bool culprit_has_node(const Node *node);
