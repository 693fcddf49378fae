/* One machine's boots, shutdowns and signs of life, in the order in which it wrote them, as events.
 *
 * That order is trusted over the times, because a machine often boots with a wrong clock. */
#pragma once

#include "logger/event.h"

#include <glib.h>

/* Set `events`, and zero the rest. */
typedef struct {
    GArray *events; /* NsEvent, appended in the order of time */
    unsigned crashes;
    unsigned redated; /* boots that later records gave another time */
    unsigned strays;  /* records too far before their boot to be believed */
    double latest;    /* sign of life */

    bool running, corrected, started;
    double floor; /* when the boot before ended */
    double start;
} NsBoots;

/* A boot that follows no shutdown ends the one before with a crash, at its last sign of life. */
void ns_boots_boot(NsBoots *boots, double time);
void ns_boots_alive(NsBoots *boots, double time);
void ns_boots_end(NsBoots *boots, double time, NsCause cause);

/* Call it last. */
void ns_boots_finish(NsBoots *boots);
