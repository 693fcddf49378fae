#include "nsctl/program.h"

#include "common/files.h"
#include "common/job.h"
#include "common/quote.h"

#include <fcntl.h>
#include <unistd.h>

static bool is_installed(const char *path)
{
    static const char *const places[] = { "/usr/", "/bin/", "/sbin/", "/opt/", "/snap/", "/nix/", "/cvmfs/" };
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (g_str_has_prefix(path, places[i]))
            return true;
    return false;
}

static bool has_beside(const char *top, const char *name)
{
    g_autofree char *path = g_build_filename(top, name, NULL);
    return access(path, F_OK) == 0;
}

/* A virtualenv, a conda environment, a version manager's shim, or an interpreter beside its own library. */
static bool is_in_environment(const char *path)
{
    g_autofree char *programs = g_path_get_dirname(path);
    g_autofree char *top = g_path_get_dirname(programs);
    g_autofree char *name = g_path_get_basename(path);
    if (is_installed(path))
        return false;
    return g_str_has_suffix(programs, "/shims") ||
           (g_str_has_suffix(programs, "/bin") &&
            (has_beside(top, "pyvenv.cfg") || has_beside(top, "conda-meta") ||
             (g_str_has_prefix(name, "python") && has_beside(top, "lib"))));
}

static char *interpreter_of(const char *path)
{
    char line[256] = "";
    g_auto(NsFd) fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || read(fd, line, sizeof line - 1) < 0 || !g_str_has_prefix(line, "#!"))
        return NULL;
    const char *start = line + 2 + strspn(line + 2, " \t");
    return g_strndup(start, strcspn(start, " \t\r\n"));
}

static bool check_environment(const char *path, GError **error)
{
    g_autofree char *interpreter = interpreter_of(path);
    const char *member = is_in_environment(path)                         ? path
                         : interpreter && is_in_environment(interpreter) ? interpreter
                                                                         : NULL;
    g_autofree char *shown = member ? ns_quote(member) : NULL;
    return !member || ns_fail(error, NS_ERROR_USAGE,
                              "%s is part of a virtualenv or another environment, which works only where it "
                              "was made and so cannot be shipped; run the job in place, or use a program "
                              "that the nodes have",
                              shown);
}

static bool is_on_sandbox_path(const char *path)
{
    g_autofree char *programs = g_path_get_dirname(path);
    g_auto(GStrv) places = g_strsplit(NS_SANDBOX_PATH, ":", -1);
    return g_strv_contains((const char *const *)places, programs);
}

bool ns_program_locate(const char *folder, const char *word, NsProgram *program, GError **error)
{
    bool by_path = strchr(word, '/') != NULL;
    g_autofree char *found = by_path ? g_strdup(word) : g_find_program_in_path(word);

    g_autofree char *shown = ns_quote(word);
    if (!found ||
        !g_file_test(found,
                     G_FILE_TEST_IS_REGULAR)) /* the nodes may have it, unless it was to come from here */
        return !by_path || g_path_is_absolute(word) ||
               ns_fail(error, NS_ERROR_USAGE, "cannot ship the program %s: there is no such file", shown);
    g_autofree char *path = g_canonicalize_filename(found, folder);
    g_autofree char *inside = ns_path_within(folder, g_path_is_absolute(found) ? path : found);
    if (!inside && is_installed(path)) {
        program->word = g_path_is_absolute(word) || (!by_path && is_on_sandbox_path(path))
                            ? NULL
                            : g_steal_pointer(&path);
        return true;
    }
    if (!check_environment(path, error))
        return false;
    g_autofree char *name = g_path_get_basename(path);
    program->path = inside ? g_steal_pointer(&inside) : g_build_filename(NS_SHIPPED_PROGRAMS, name, NULL);
    program->word = g_strconcat("./", program->path, NULL);
    program->source = g_steal_pointer(&found);
    return true;
}

void ns_program_clear(NsProgram *program)
{
    g_free(program->word);
    g_free(program->source);
    g_free(program->path);
}
