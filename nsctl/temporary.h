/* The pool that `run` makes for one job where none is set up.
 *
 * A detached keeper process stands by. If nsctl vanishes, as with its terminal, the keeper lets the job end,
 * saves its output in the submit folder, and removes the pool. */
#pragma once

#include "nsctl/client.h"

typedef struct NsTemporaryPool NsTemporaryPool;

/* Points the client at the new pool. One that `remembers` keeps its folder, in the user's cache, so that a
 * later run of a workflow finds what this one has made. */
NsTemporaryPool *ns_temporary_start(NsClient *client, bool remembers, GError **error);
void ns_temporary_remove(NsTemporaryPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsTemporaryPool, ns_temporary_remove)

/* Stops the pool but keeps its folder, which holds results that could not be delivered, and says where. */
void ns_temporary_spare(NsTemporaryPool *pool);
