/* A machine's own record of its boots and logins, in the layout of this machine's C library. */
#pragma once

#include "common/bytes.h"
#include "common/error.h"
#include "logger/boots.h"

/* Appends NsEvents in the order of time: up at each boot, NS_CAUSE_SHUTDOWN, and NS_CAUSE_CRASH at the last
 * sign of life of a boot that no shutdown ended. An empty file has none. */
bool ns_wtmp_read(const char *path, GArray *events, GError **error);

/* Whether the bytes start as wtmp does. */
bool ns_wtmp_recognise(NsBytes content);

/* Passes on every whole record. `path` is for messages. */
bool ns_wtmp_parse(const char *path, NsBytes content, NsBoots *boots, GError **error);
