/* Units' costs, as people type them and spreadsheets save them. */
#pragma once

#include "common/job.h"

/* A number from 0 to NS_MAX_COST: 12, 1e3, 0,5, 1 500, 1,234.5 or 1.234,5. An empty text gives NaN.
 * `point` is '.' or ',', and only decides what 1,500 and 1.500 are. */
bool ns_cost_parse(const char *text, char point, double *cost);

/* A NaN gets the median, and a zero a hundredth of the least of the others. */
void ns_costs_fill_gaps(double *costs, uint64_t units);

/* The cost of each unit of a step that has a cost column, from the table that ns_units_new has accepted.
 * Its gaps are filled. Free with g_free. */
double *ns_costs_read(const NsStepSpec *spec, NsTexts table, GError **error);
