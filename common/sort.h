/* Sorting by time or by length, in linear time: the millions of a large log take qsort most of a report. */
#pragma once

#include <glib.h>

/* Each element is a double, or a struct that starts with one; none is NaN. Equal ones keep their order. */
void ns_sort_by_number(GArray *array);
