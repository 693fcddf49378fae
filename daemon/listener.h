/* Takes TCP connections through the TLS handshake, and passes each on by its purpose. */
#pragma once

#include "daemon/head.h"

bool ns_listener_start(NsHead *head, NsDatabase *reader, const NsHeadOptions *options, GError **error);
