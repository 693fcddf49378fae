/* A step's waiting units, shared out so that all nodes finish together. A quota is a number of units: which
 * ones they are is decided as its node takes them. */
#pragma once

#include "planner/state.h"

typedef struct {
    GHashTable *by_node; /* of the nodes that have units left to take, or are running them */
    uint64_t reserved;   /* units left to take */
} Quotas;

void quotas_init(Quotas *quotas);
void quotas_clear(Quotas *quotas);

/* Replaces the quotas; some node gets one. With `one_round`, only the first part of what waits is shared
 * out. It looks at every node, of which one must be able to run the step. */
void quotas_share_out(Quotas *quotas, Step *step, bool one_round, double now);

/* The node's next block, or 0. */
uint64_t quotas_take(Quotas *quotas, const Node *node, uint64_t available);

/* Drops the node's quota if it has finished it or cannot run the step now, and says whether it did. */
bool quotas_review(Quotas *quotas, const Step *step, const Node *node);
