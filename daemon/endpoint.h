/* Where the head listens for agents, and the addresses that it tells them. */
#pragma once

#include "daemon/head.h"

/* A listening socket, or -1. Sets the head's `addresses` and `remote`. */
int ns_endpoint_open(NsHead *head, NsDatabase *reader, const NsHeadOptions *options, GError **error);
