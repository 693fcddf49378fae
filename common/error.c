#include "common/error.h"

#include <errno.h>
#include <stdio.h>

G_DEFINE_QUARK(nodesense, ns_error)

#define FORMAT_INTO_TEXT(format) \
    va_list arguments; \
    va_start(arguments, format); \
    g_autofree char *text = g_strdup_vprintf(format, arguments); \
    va_end(arguments)

bool ns_fail(GError **error, NsErrorCode code, const char *format, ...)
{
    FORMAT_INTO_TEXT(format);
    g_set_error_literal(error, NS_ERROR, (int)code, text);
    return false;
}

bool ns_fail_errno(GError **error, NsErrorCode code, const char *format, ...)
{
    int cause = errno;
    FORMAT_INTO_TEXT(format);
    g_set_error(error, NS_ERROR, (int)code, "%s: %s", text, g_strerror(cause));
    errno = cause;
    return false;
}

void ns_say(const char *format, ...)
{
    FORMAT_INTO_TEXT(format);
    fprintf(stderr, "%s: %s\n", g_get_prgname(), text);
}

int ns_error_report(const GError *error)
{
    ns_say("%s", error->message);
    return error->domain == NS_ERROR ? error->code : NS_ERROR_USAGE;
}

void ns_log(const char *format, ...)
{
    FORMAT_INTO_TEXT(format);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *date = g_date_time_format(now, "%F %T");
    fprintf(stderr, "%s %s: %s\n", date, g_get_prgname(), text);
}
