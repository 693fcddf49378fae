/* Sends the files that a job's subtasks made to its owner's nsctl, which writes them. */
#pragma once

#include "daemon/clients.h"

/* Queues each archive after request->last_return, and moves that on. */
bool ns_returns_send(const NsClient *client, const NsJob *job, NsFollow *request, GError **error);
