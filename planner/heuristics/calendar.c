#include "planner/heuristics/calendar.h"

/* The first booking that ends no sooner than the time. That is usually near the end. */
static uint32_t first_reaching(const Calendar *calendar, double time)
{
    uint32_t at = calendar->count;
    while (at && calendar->bookings[at - 1].until >= time)
        at--;
    return at;
}

const Booking *calendar_at(const Calendar *calendar, double time)
{
    uint32_t at = first_reaching(calendar, time);
    return at < calendar->count && calendar->bookings[at].from <= time ? &calendar->bookings[at] : NULL;
}

static void make_room(Calendar *calendar, Planning *planning)
{
    const Booking *old = calendar->bookings;
    calendar->room = 2 * calendar->room + 4;
    calendar->bookings = SCRATCH(planning, Booking, calendar->room);
    for (uint32_t i = 0; i < calendar->count; i++)
        calendar->bookings[i] = old[i];
}

double calendar_book(Calendar *calendar, Planning *planning, double time, double seconds, uint32_t task)
{
    if (calendar->count == calendar->room)
        make_room(calendar, planning);
    Booking *bookings = calendar->bookings;
    Booking merged = { time, time + seconds, task };
    uint32_t first = first_reaching(calendar, time);
    uint32_t end = first;
    for (; end < calendar->count && bookings[end].from <= merged.until; end++) {
        merged.from = MIN(merged.from, bookings[end].from);
        merged.until += bookings[end].until - MAX(bookings[end].from, time);
    }
    if (end < calendar->count)
        memmove(bookings + first + 1, bookings + end, (calendar->count - end) * sizeof *bookings);
    bookings[first] = merged;
    calendar->count += 1 + first - end;
    planning->work += calendar->count - first;
    return merged.until;
}
