#include "analyzer/uptime.h"

#include <math.h>

/* A pool that has never failed is taken to have had this much of a failure. A count, unlike a default
 * MTBF, sets no time scale. */
#define PRIOR_FAILURES 0.1

void ns_uptime_join(NsPoolUptime *pool, const NsUptime *node)
{
    pool->base += node->closed;
    pool->failures += node->failures;
}

static void count_failures(NsPoolUptime *pool, NsUptime *node, int change)
{
    pool->failures += (uint64_t)change;
    node->failures += (uint64_t)change;
}

void ns_uptime_record(NsPoolUptime *pool, NsUptime *node, NsEvent event)
{
    if (node->latest.cause == NS_CAUSE_NONE) {
        node->closed = ns_uptime_total(node, event.time);
        pool->base += event.time;
        pool->up--;
    }
    if (event.cause == NS_CAUSE_NONE) {
        pool->base -= event.time;
        pool->up++;
    }
    count_failures(pool, node, ns_cause_is_failure(event.cause));
    node->latest = event;
}

void ns_uptime_amend(NsPoolUptime *pool, NsUptime *node, NsCause cause)
{
    count_failures(pool, node, ns_cause_is_failure(cause) - ns_cause_is_failure(node->latest.cause));
    node->latest.cause = cause;
}

double ns_uptime_total(const NsUptime *node, double now)
{
    return node->closed + (node->latest.cause == NS_CAUSE_NONE ? fmax(now - node->latest.time, 0) : 0);
}

/* The mean of a gamma posterior whose prior is worth one failure at the pool's rate. */
double ns_uptime_hazard(const NsPoolUptime *pool, const NsUptime *node, double now)
{
    double pool_mtbf = fmax(pool->base + pool->up * now, 1e-6) / ((double)pool->failures + PRIOR_FAILURES);
    return ((double)node->failures + 1) / (ns_uptime_total(node, now) + pool_mtbf);
}
