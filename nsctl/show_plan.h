/* The table that `plan` and `why` share. */
#pragma once

#include "common/json.h"

/* The `most` nodes with the largest shares, and what the words in the table mean. It sorts the plan's nodes.
 */
void ns_show_plan_nodes(json_object *plan, size_t most);
