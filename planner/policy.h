/* The six named policies, which size the subtasks of a range in place of auto. docs/policies.md defines them.
 * What they plan is not stored: after a restart they plan anew for the units that wait. */
#pragma once

#include "planner/state.h"

const Policy *policy_find(const char *name); /* NULL for auto */

/* For a free slot.  The result must be assigned at once; 0 makes the node wait. */
uint64_t policy_size(Step *step, Node *node, uint64_t available, double now);

/* For a range that has not been added: the node's first block once speeds are known, or 0 if that cannot be
 * told. Ask once for each node, and then call policy_forget. */
uint64_t policy_foresee_size(Step *step, Node *node, uint64_t available, double now);

/* Whether each slot gets as much of the step, whatever its speed. */
bool policy_deals_equally(const Step *step);

/* After an attempt of the step has closed on the node, or the node has started or stopped serving. */
void policy_note_change(Step *step, Node *node);

/* Whether nodes that wait would get none of its fresh units, however many there were. */
bool policy_is_in_round(const Step *step);

void policy_forget(Step *step);
