/* Figures and names as the report's readers see them. Estimates get three digits and the unit that suits. */
#pragma once

#include "common/quantity.h"

NsShortText ns_phrase_number(double number);
NsShortText ns_phrase_duration(double seconds);
NsShortText ns_phrase_time(double time); /* in the local zone */
NsShortText ns_phrase_core_time(double core_seconds);
NsShortText ns_phrase_rate(double per_second, double like); /* in the unit that suits `like` */
NsShortText ns_phrase_share(double share);
NsShortText ns_phrase_change(double of_share);
NsShortText ns_phrase_count(uint64_t count, const char *noun); /* "1 node", "1,200 nodes" */

/* "2 to 5 h", or "50 min to 2 h". Free with g_free. */
char *ns_phrase_range(NsShortText low, NsShortText high);

/* These give printable UTF-8, or NULL for NULL. Names are cut short, and so is a list. Free with g_free. */
char *ns_phrase_printable(const char *text);
char *ns_phrase_name(const char *name);
char *ns_phrase_name_within(const char *name, glong longest);
char *ns_phrase_names(const GPtrArray *names);
