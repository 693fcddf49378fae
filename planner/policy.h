#pragma once

#include "planner/state.h"

const Policy *policy_find(const char *name);
uint64_t policy_size(Step *step, Node *node, uint64_t available, uint64_t probe, double now);
void policy_note_change(Step *step, Node *node);
void policy_forget(Step *step);
