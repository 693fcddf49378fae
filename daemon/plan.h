/* The planner's account of a job, for `plan` and `why`. docs/plan.md lists the fields. */
#pragma once

#include "daemon/clients.h"

/* NULL unless the job is active. */
json_object *ns_describe_plan(const NsClient *client, const NsJob *job);
