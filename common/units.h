/* From a unit's number to its values. Ranges and arrays take no memory a unit. */
#pragma once

#include "common/job.h"

typedef struct NsUnits NsUnits;

/* `table` holds the values as NsTexts: the lines, each list of a product in turn, or each row's columns.
 * Fails if they do not match the step. `spec` must outlive the result, which any thread may read. */
NsUnits *ns_units_new(const NsStepSpec *spec, GBytes *table, GError **error);
void ns_units_free(NsUnits *units);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsUnits, ns_units_free)

/* Replaces the content of `values` with those of one unit, as NsTexts. A range has none. */
void ns_units_values(const NsUnits *units, uint64_t unit, GString *values);

/* The number by which the user knows a unit: its value in a range or an array, else its place from 1. */
int64_t ns_units_number(const NsUnits *units, uint64_t unit);

/* Replaces the content of `label` with the name of a subtask in tags and messages: its values, its
 * number, or "first-last". */
void ns_units_label(const NsUnits *units, uint64_t first, uint64_t count, GString *label);
