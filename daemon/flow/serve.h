/* What the steps of a job have made, on its way to nodes and from them. For bulk threads. */
#pragma once

#include "daemon/bulk.h"

/* Answers for the blob at `index` of a request that the node may make, if a step made it. Sets *served. */
bool ns_bulk_fetch_made(const NsBulk *bulk, NsDatabase *reader, const NsFetch *request, size_t index,
                        bool *served, GError **error);

/* Answers for an attempt of a reducer or of a workflow's step. Sets *served if it is one. */
bool ns_bulk_resume_made(const NsBulk *bulk, const NsAttempt *attempt, const NsResume *request, bool *served,
                         GError **error);

/* Takes a blob that the node was asked for. */
bool ns_bulk_save(const NsBulk *bulk, const NsSave *offer, GError **error);
