/* The answer to `place`: the live pool's network and its servers. */
#pragma once

#include "daemon/clients.h"

NsAnswer ns_answer_place;
