/* The agent's connections for large data, and what they show of its bandwidth. Any thread may call these. */
#pragma once

#include "agent/agent.h"
#include "common/transfer.h"

NsBulk *ns_bulk_new(NsAgent *agent);

/* Lends a connection to the conversation, which counts its bytes in `transfer`. Blocks. */
typedef bool NsBulkTalk(NsChannel *channel, NsTransfer *transfer, void *data, GError **error);
bool ns_bulk_converse(NsBulk *bulk, NsTransfer *transfer, NsBulkTalk *talk, void *data, GError **error);

/* The same, once few enough others are downloading. The transfer's `cancelled` must be set. */
bool ns_bulk_download(NsBulk *bulk, NsTransfer *transfer, NsBulkTalk *talk, void *data, GError **error);

/* Bytes a second on the wire, or 0 if nothing large enough has moved yet. */
double ns_bulk_bandwidth(NsBulk *bulk);

/* Call once a beat. */
void ns_bulk_close_idle(NsBulk *bulk);
