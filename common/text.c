#include "common/text.h"

#include "common/files.h"
#include "common/quantity.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_SIZE (1U << 16)

static bool read_all(const char *path, size_t limit, const char *advice, GString *text, GError **error)
{
    g_auto(NsFd) fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return ns_fail_errno(error, NS_ERROR_USAGE, "cannot read %s", path);
    while (text->len < limit && (size_t)status.st_size < limit) {
        size_t held = text->len;
        ssize_t count = read(fd, g_string_set_size(text, held + READ_SIZE)->str + held, READ_SIZE);
        if (count < 0)
            return ns_fail_errno(error, NS_ERROR_USAGE, "cannot read %s", path);
        g_string_truncate(text, held + (size_t)count);
        if (count == 0)
            return true;
    }
    return ns_fail(error, NS_ERROR_USAGE, "%s is larger than the limit of %s; %s", path,
                   ns_size_text(limit).text, advice);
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

GString *ns_text_load(const char *path, size_t limit, const char *advice, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    return read_all(path, limit, advice, text, error) ? g_steal_pointer(&text) : NULL;
}

bool ns_text_decode(const char *path, GString *text, GError **error)
{
    if (!drop_mark(path, text, error))
        return false;
    if (strlen(text->str) == text->len)
        return true;
    size_t line = 1;
    for (const char *at = text->str; (at = strchr(at, '\n')); at++)
        line++;
    return ns_fail_at(error, path, line, "a NUL byte, so this is not a text file; save it as plain UTF-8");
}

size_t ns_line_length(const char *text, const char **next)
{
    size_t length = strcspn(text, "\r\n");
    *next = text + length + (text[length] == '\r');
    *next += **next == '\n';
    return length;
}

bool ns_line_is_remark(const char *line)
{
    return *line == '#' || strncmp(line, "```", 3) == 0;
}

bool ns_fail_at(GError **error, const char *path, size_t line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return ns_fail(error, NS_ERROR_USAGE, "%s, line %zu: %s", path, line, text);
}
