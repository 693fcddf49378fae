/* Errors for people, and the daemons' log. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define NS_ERROR (ns_error_quark())

/* Each code is also the exit status of a program that ends on it. */
typedef enum {
    NS_ERROR_FAILED = 1,
    NS_ERROR_USAGE = 2,   /* bad usage or input: trying again cannot help */
    NS_ERROR_NO_HEAD = 3, /* the other end is not there: trying again may help */
} NsErrorCode;

GQuark ns_error_quark(void);

/* Both set *error and return false. The second appends the text of errno. */
bool ns_fail(GError **error, NsErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool ns_fail_errno(GError **error, NsErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Prints "program: message" on stderr. */
void ns_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints the error and returns the exit status that goes with it. */
int ns_error_report(const GError *error);

/* Prints a dated line on stderr. Any thread may call it. */
void ns_log(const char *format, ...) G_GNUC_PRINTF(1, 2);
