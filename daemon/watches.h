/* Wakes the threads that follow a job when more of it has become durable. Any thread may call these. */
#pragma once

#include "daemon/head.h"

NsWatches *ns_watches_new(void);

/* `bell` is an eventfd. */
void ns_watches_add(NsWatches *watches, uint64_t job, int bell);
void ns_watches_remove(NsWatches *watches, uint64_t job, int bell);
void ns_watches_notify(NsWatches *watches, uint64_t job);
