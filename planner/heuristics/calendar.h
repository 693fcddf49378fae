/* The times at which a link is taken. What is booked first has the right of way, and what comes later fills
 * the gaps. */
#pragma once

#include "planner/heuristics/planning.h"

typedef struct {
    double from, until;
    uint32_t task; /* that was carried last in it, or NONE */
} Booking;

/* Zero it to start. */
typedef struct {
    Booking *bookings; /* in order, and apart */
    uint32_t count, room;
} Calendar;

/* The booking that the time falls into, or NULL. */
const Booking *calendar_at(const Calendar *calendar, double time);

/* Takes the first free `seconds` from `time` on, and returns when the link is free again. */
double calendar_book(Calendar *calendar, Planning *planning, double time, double seconds, uint32_t task);
