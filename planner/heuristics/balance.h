/* auto's search for a bag: it moves and swaps tasks until the lanes end together.
 *
 * Each lane has a price, which rises while it ends late and falls while it ends early. A change is taken if
 * it lowers the priced time of all lanes plus a penalty on uneven ends, which grows as the search goes on. So
 * a task comes to rest where it is relatively fastest, as the dual of the linear relaxation would have it. */
#pragma once

#include "planner/heuristics/planning.h"

typedef struct Balance Balance;

/* `lanes` has a lane for each task, and is replaced whenever a better choice is found. It is freed with the
 * planning. */
Balance *balance_new(Planning *planning, uint32_t *lanes, double work);

/* False when the work is used up. */
bool balance_advance(Balance *balance);
