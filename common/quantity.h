/* Numbers, durations and sizes as people type and read them. Durations are seconds; sizes are bytes. */
#pragma once

#include "common/error.h"

#include <stdint.h>

/* `what` names the place of the text, such as an option, in the error. */
bool ns_parse_count(const char *what, const char *text, uint64_t least, uint64_t most, uint64_t *count,
                    GError **error);

/* "90s", "1.5h", "1h30m"; the units are ms, s, m or min, h, d and w. */
bool ns_parse_duration(const char *what, const char *text, double *seconds, GError **error);

/* "512", "64K", "1.5GiB" (powers of 1,024) or "2GB" (powers of 1,000). */
bool ns_parse_size(const char *what, const char *text, uint64_t *bytes, GError **error);

/* Returned by value, so that `ns_duration_text(x).text` can be an argument of printf. */
typedef struct {
    char text[32];
} NsShortText;

NsShortText ns_duration_text(double seconds);
NsShortText ns_size_text(uint64_t bytes);
NsShortText ns_count_text(uint64_t count); /* 1,234,567 */

/* "" for one and "s" for any other count. */
const char *ns_plural(uint64_t count);
