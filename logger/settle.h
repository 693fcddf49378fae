/* Turns what a format found into timelines: in order, with no overlaps, and within the time of observation.
 */
#pragma once

#include "logger/log.h"

/* Also adds the nodes that the options declare. */
bool ns_settle(NsLog *log, GError **error);
