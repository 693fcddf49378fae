/* The one commit path. The loop gathers writes into a batch; a thread commits and syncs one batch at a time;
 * the loop then runs what was waiting for it. Nothing is acknowledged in any other way. */
#pragma once

#include "common/loop.h"
#include "daemon/database.h"

#define NS_DATABASE "head.db"

typedef struct NsStore NsStore;

/* Called on the loop after each batch and its callbacks, with the seconds that the commit took. */
typedef void (*NsCommitted)(void *data, double seconds);

NsStore *ns_store_open(const char *folder, NsLoop *loop, NsCommitted committed, void *data, GError **error);

/* The rest of this group is for the loop only. The values are copied; `sql` must be a static string. */
void ns_store_write(NsStore *store, const char *sql, NsValues values);

/* Runs the callback once all that has been written so far is durable. Callbacks run in order. */
void ns_store_after(NsStore *store, NsCallback callback, void *data);

/* Names the batch that is being gathered. */
uint64_t ns_store_batch(const NsStore *store);

/* Whether no batch is being committed. Only then may ns_store_commit start the next. */
bool ns_store_is_idle(const NsStore *store);
bool ns_store_has_writes(const NsStore *store);
void ns_store_commit(NsStore *store);

/* For any thread: a read-only connection, which sees only what is durable. */
NsDatabase *ns_store_borrow_reader(NsStore *store, GError **error);
void ns_store_return_reader(NsStore *store, NsDatabase *reader);

/* For any thread. A commit that finds the disk full is tried again until there is room; after the second
 * call, it ends the process instead. */
bool ns_store_is_full(const NsStore *store);
void ns_store_lose_patience(NsStore *store);
