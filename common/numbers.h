/* --range and --array, as typed. */
#pragma once

#include "common/job.h"

/* "A-B". Sets the step's origin and units. */
bool ns_parse_range(const char *text, NsStepSpec *step, GError **error);

/* "A-B[:STEP][,...]". Sets the step's units, and fills `shape`. */
bool ns_parse_array(const char *text, NsStepSpec *step, GByteArray *shape, GError **error);
