/* Where a job stands and, in words, what holds it up. */
#pragma once

#include "daemon/clients.h"

typedef struct {
    bool live; /* the planner still has it active, and `outlook` is its own */
    NsOutlook outlook;
    uint64_t awaited; /* a job that must be done first, or 0 */
    bool has_step;    /* in the planner */
    uint32_t held;    /* nodes that are connected and take no work; counted only if none takes any */
    bool disk_full;
    double now;
    char *note; /* "" if all is well */
} NsSituation;

NsSituation ns_situation_of(const NsClient *client, const NsJob *job, const NsStanding *standing);
void ns_situation_clear(NsSituation *situation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NsSituation, ns_situation_clear)

/* The answer to `status`. */
json_object *ns_describe_job(const NsClient *client, const NsJob *job);
