#include "nsctl/lines.h"

#include "common/quantity.h"
#include "common/text.h"

GString *ns_read_text(const char *path, GError **error)
{
    g_autoptr(GString) text = ns_text_load(path, NS_MAX_TABLE, "split it between jobs", error);
    return text && ns_text_decode(path, text, error) ? g_steal_pointer(&text) : NULL;
}

bool ns_fail_long_value(const char *path, size_t line, GError **error)
{
    return ns_fail(error, NS_ERROR_USAGE,
                   "%s, line %zu: the value is longer than the %s that an argument can hold", path, line,
                   ns_size_text(NS_MAX_VALUE + 1).text);
}

bool ns_split_lines(const char *path, GString *text, uint64_t *count, GError **error)
{
    size_t kept = 0;
    size_t line = 1;
    *count = 0;
    g_string_append_c(text, '\n'); /* room for the last value's NUL */
    for (const char *at = text->str, *next; *at; at = next, line++) {
        size_t length = ns_line_length(at, &next);
        if (length > NS_MAX_VALUE)
            return ns_fail_long_value(path, line, error);
        if (strspn(at, " \t") >= length)
            continue;
        memmove(text->str + kept, at, length);
        text->str[kept + length] = '\0';
        kept += length + 1;
        ++*count;
    }
    g_string_truncate(text, kept);
    return *count || ns_fail(error, NS_ERROR_USAGE, "%s has no lines, so there is nothing to run", path);
}
