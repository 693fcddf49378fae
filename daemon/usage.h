/* What each node's slots were used for, hour by hour. It outlives the jobs that it came from. */
#pragma once

#include "daemon/head.h"

/* In slot-seconds. */
typedef struct {
    double useful, lost, staging, copied;
} NsUsed;

NsUsage *ns_usage_new(void);

/* Spreads it over the time up to `end` that it adds up to. Negative amounts take back what was added. */
void ns_usage_add(NsHead *head, NsNodeId node, double end, NsUsed used);

/* Writes what has been added since the last commit. */
void ns_usage_flush(NsHead *head);
