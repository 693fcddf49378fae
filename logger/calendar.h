/* The spelling of numbers and dates. What they mean in a given log is for clock.h to say. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A finite decimal number. A comma is its point only where it cannot be one between thousands. */
bool ns_parse_number(const char *text, double *number);

typedef struct {
    int fields[3]; /* the date's numbers, as they stand */
    int digits[3];
    int month_at;   /* which field was a month's name, or -1 */
    double seconds; /* since midnight */
    bool has_offset;
    int offset;   /* seconds east of UTC */
    char zone[8]; /* an abbreviation, or "" */
} NsDateText;

/* Splits such texts as "2024-01-31T10:00:00.5+01:00", "31/1/2024 10:00 PM" and "Wed Jan 31 10:00:00 2024". */
bool ns_split_date(const char *text, NsDateText *date);

/* The Unix seconds of that day's start in UTC. False if there is no such day. */
bool ns_day_start(int year, int month, int day, double *seconds);
