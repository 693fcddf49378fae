/* Events as text, such as "0 up, 10 crash, 12.5 up", so that tests of timelines can be read. */
#pragma once

#include "logger/event.h"

#include <glib.h>

GArray *events_from(const char *text);

/* Lives until the test ends. */
const char *events_text(const GArray *events);
