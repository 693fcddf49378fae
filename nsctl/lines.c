#include "nsctl/lines.h"

#include "common/files.h"
#include "common/quantity.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_SIZE (1U << 16)

static bool read_all(const char *path, GString *text, GError **error)
{
    g_auto(NsFd) fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return ns_fail_errno(error, NS_ERROR_USAGE, "cannot read %s", path);
    while (text->len < NS_MAX_TABLE && status.st_size < NS_MAX_TABLE) {
        size_t held = text->len;
        ssize_t count = read(fd, g_string_set_size(text, held + READ_SIZE)->str + held, READ_SIZE);
        if (count < 0)
            return ns_fail_errno(error, NS_ERROR_USAGE, "cannot read %s", path);
        g_string_truncate(text, held + (size_t)count);
        if (count == 0)
            return true;
    }
    return ns_fail(error, NS_ERROR_USAGE, "%s is larger than the limit of %s; split it between jobs", path,
                   ns_size_text(NS_MAX_TABLE).text);
}

static bool drop_mark(const char *path, GString *text, GError **error)
{
    if (g_str_has_prefix(text->str, "\xef\xbb\xbf"))
        g_string_erase(text, 0, 3);
    if (!g_str_has_prefix(text->str, "\xff\xfe") && !g_str_has_prefix(text->str, "\xfe\xff"))
        return true;
    gsize size;
    g_autofree char *converted =
        g_convert(text->str, (gssize)text->len, "UTF-8", "UTF-16", NULL, &size, error);
    if (!converted) {
        g_prefix_error(error, "%s, as UTF-16: ", path);
        return false;
    }
    g_string_append_len(g_string_truncate(text, 0), converted, (gssize)size);
    return true;
}

GString *ns_read_text(const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!read_all(path, text, error) || !drop_mark(path, text, error))
        return NULL;
    if (strlen(text->str) == text->len)
        return g_steal_pointer(&text);
    size_t line = 1;
    for (const char *at = text->str; (at = strchr(at, '\n')); at++)
        line++;
    ns_fail(error, NS_ERROR_USAGE,
            "%s, line %zu: a NUL byte, so this is not a text file; save it as plain UTF-8", path, line);
    return NULL;
}

size_t ns_line_length(const char *text, const char **next)
{
    size_t length = strcspn(text, "\r\n");
    *next = text + length + (text[length] == '\r');
    *next += **next == '\n';
    return length;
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
