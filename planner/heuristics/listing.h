/* The orders in which the list heuristics take tasks. Each fills `list` with all tasks, parents first. */
#pragma once

#include "planner/heuristics/planning.h"

/* Each branch is followed to its end before the next. */
void listing_depth_first(Planning *planning, uint32_t *list);

/* Topcuoglu, Hariri and Wu, 2002. Returns the ranks, by task. */
const double *listing_by_upward_rank(Planning *planning, uint32_t *list);

/* Hagras and Janecek, 2003. */
void listing_by_critical_parents(Planning *planning, uint32_t *list);

/* Arabnejad and Barbosa, 2014. Returns the optimistic cost table, a row of hosts for each task. */
const double *listing_by_optimistic_cost(Planning *planning, uint32_t *list);
