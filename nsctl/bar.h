/* The progress bar: one line on stderr, if that is a terminal. */
#pragma once

#include "common/wire.h"

typedef struct {
    bool enabled, shown;
    double began;
} NsBar;

NsBar ns_bar_new(void);
void ns_bar_draw(NsBar *bar, const NsProgress *progress);

/* Call it before anything else is printed. */
void ns_bar_hide(NsBar *bar);
