/* Asking the head how it would cut a job, and reading its answer. */
#pragma once

#include "nsctl/draft.h"
#include "planner/explain.h"

/* `unit_time` is as in an NsPlanRequest. */
json_object *ns_plan_ask(NsClient *client, const NsDraft *draft, double unit_time, GError **error);

/* What a prediction needs of an answer whose length is known. */
NsPlan *ns_plan_read(json_object *answer);
GArray *ns_plan_read_repairs(json_object *answer);
