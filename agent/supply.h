/* Gets what a step or an attempt needs onto the node, in the background, and keeps it there. */
#pragma once

#include "agent/agent.h"

typedef struct {
    const char *user;
    uint64_t step;
    NsBytes bundles;
    uint64_t resumed; /* an attempt whose checkpoint is needed, or 0 */
    bool for_one;     /* subtask, which will want its own copy of each file */
    bool of_attempt;  /* and not of a whole step */
    NsBytes portions;
    bool portions_apart; /* they are what is resumed from */
} NsSupplyOrder;

typedef struct {
    bool ended;
    GError *error; /* or NULL */
    double seconds;
    uint64_t bytes; /* that had to be fetched */
} NsSupply;

NsSuppliers *ns_suppliers_new(uint32_t slots);

/* Whether it takes any fetching. */
bool ns_supply_is_needed(const NsSupplyOrder *order);

/* All for the loop. The order is copied. The callback runs when it has ended, unless it was released first.
 */
NsSupply *ns_supply_start(NsAgent *agent, const NsSupplyOrder *order, NsCallback ended, void *data);
void ns_supply_release(NsSupply *supply);
