/* Sends the files that a job's subtasks made to its owner's nsctl, which writes them. */
#pragma once

#include "daemon/clients.h"

typedef struct {
    uint64_t job;
    const NsAttempt *attempt; /* whose archive it is; with NULL, it is a list of portions */
    uint64_t files, size;
    NsValue data;
} NsKept;

/* On the loop: stores files until they are fetched. */
void ns_returns_keep(NsHead *head, const NsKept *kept);

/* Queues each archive after request->last_return, and moves that on. */
bool ns_returns_send(const NsClient *client, const NsJob *job, NsFollow *request, GError **error);
