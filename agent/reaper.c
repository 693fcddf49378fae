#include "agent/reaper.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t parse_pid(const char *text)
{
    return (pid_t)g_ascii_strtoll(text, NULL, 10);
}

bool ns_reaper_become(GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self", NULL);
    if (!self || parse_pid(self) != getpid())
        return ns_fail(error, NS_ERROR_USAGE, "/proc is missing, or is that of another PID namespace");
    return prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 ||
           ns_fail_errno(error, NS_ERROR_FAILED, "cannot adopt orphans");
}

static pid_t parent_of(const char *process)
{
    g_autofree char *path = g_build_filename("/proc", process, "stat", NULL);
    g_autofree char *status = NULL;
    const char *after_name = g_file_get_contents(path, &status, NULL, NULL) ? strrchr(status, ')') : NULL;
    return after_name && strlen(after_name) > 4 ? parse_pid(after_name + 4) : 0; /* ") S 123" */
}

static void list_children(GArray *children, GHashTable *spared)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        pid_t pid = parse_pid(name);
        if (pid > 0 && !(spared && g_hash_table_contains(spared, GINT_TO_POINTER(pid))) &&
            parent_of(name) == getpid())
            g_array_append_val(children, pid);
    }
}

static bool has_children(void)
{
    siginfo_t info;
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

/* Only children are signalled: until we reap one, its pid cannot pass to another process. */
unsigned ns_reaper_kill_all(GHashTable *spared)
{
    g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(pid_t));
    unsigned count = 0;
    while (has_children()) {
        g_array_set_size(children, 0);
        list_children(children, spared);
        if (!children->len && spared)
            break;
        if (!children->len) /* it is hidden from us, or was orphaned just now */
            if (waitpid(-1, NULL, WNOHANG | __WALL) == 0)
                g_usleep(10000);
        for (guint i = 0; i < children->len; i++) {
            kill(-g_array_index(children, pid_t, i), SIGKILL);
            kill(g_array_index(children, pid_t, i), SIGKILL);
        }
        for (guint i = 0; i < children->len; i++)
            while (waitpid(g_array_index(children, pid_t, i), NULL, __WALL) < 0 && errno == EINTR) {
            }
        count += children->len;
    }
    return count;
}

int ns_reaper_watch(void)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigaddset(&children, SIGIO);
    return signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
}

void ns_reaper_acknowledge(int watch)
{
    struct signalfd_siginfo info;
    if (read(watch, &info, sizeof info) < 0)
        g_assert(errno == EAGAIN);
}
