#include "tests/fuzz/fuzz.h"

#include "common/files.h"

#include <sys/mman.h>
#include <unistd.h>

static const struct {
    const char *name;
    FuzzTarget *run;
} targets[] = {
    { "wire", fuzz_wire },   { "log", fuzz_log },           { "table", fuzz_table },
    { "words", fuzz_words }, { "workflow", fuzz_workflow }, { "dag", fuzz_dag },
};

const char *fuzz_file(NsBytes input)
{
    static int fd;
    static char *path;
    if (!path) {
        fd = memfd_create("input", 0);
        path = g_strdup_printf("/proc/self/fd/%d", fd);
    }
    if (ftruncate(fd, 0) != 0 || pwrite(fd, input.data, input.size, 0) != (ssize_t)input.size)
        g_error("cannot keep the input: %s", g_strerror(errno));
    return path;
}

char *fuzz_text(NsBytes input)
{
    return input.size ? g_strndup((const char *)input.data, input.size) : g_strdup("");
}

bool fuzz_verdict(bool accepted, GError **error)
{
    g_assert(accepted ? !*error : *error && *(*error)->message);
    g_clear_error(error);
    return accepted;
}

static FuzzTarget *choose_target(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        if (g_strcmp0(g_getenv("NS_FUZZ"), targets[i].name) == 0)
            return targets[i].run;
    g_error("NS_FUZZ names no target");
}

/* NOLINTBEGIN(readability-identifier-naming): libFuzzer's name */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
/* NOLINTEND(readability-identifier-naming) */
{
    static FuzzTarget *target;
    if (!target)
        target = choose_target();
    target((NsBytes){ data, size });
    return 0;
}
