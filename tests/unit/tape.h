/* A channel in memory, for one thread. */
#pragma once

#include "common/channel.h"

/* Writing appends to the tape, and reading takes from its front, a random amount at a time. An empty tape
 * reads as a closed connection. The tape must outlive the channel. */
NsChannel *tape_channel(GByteArray *tape);
