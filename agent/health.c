#include "agent/health.h"

#include "agent/uplink.h"
#include "common/files.h"
#include "common/quantity.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIME_LIMIT 30 /* seconds */

typedef struct {
    NsAgent *agent;
    char *complaint;
} Finding;

static void lead_group(void *unused)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    setpgid(0, 0);
}

/* Its status, or -1 if it has taken too long. Nothing of its group is left. */
static int await_check(pid_t pid)
{
    g_auto(NsFd) process = pidfd_open(pid, 0);
    int ended;
    while ((ended = poll(&(struct pollfd){ process, POLLIN }, 1, TIME_LIMIT * 1000)) < 0 && errno == EINTR) {
    }
    int status = 0;
    kill(-pid, SIGKILL);
    waitpid(pid, &status, 0);
    while (waitpid(-pid, NULL, 0) > 0) {
    }
    return ended > 0 ? status : -1;
}

/* Why the node is not well, or NULL. */
static char *check(char *command)
{
    g_auto(NsFd) output = memfd_create("health", MFD_CLOEXEC);
    g_autoptr(GError) error = NULL;
    GPid pid;
    if (!g_spawn_async_with_fds("/", (char *[]){ "/bin/sh", "-c", command, NULL }, NULL,
                                G_SPAWN_DO_NOT_REAP_CHILD, lead_group, NULL, &pid, -1, output, output,
                                &error))
        return g_strdup(error->message);
    int status = await_check(pid);
    if (status < 0)
        return g_strdup_printf("the check has not ended in %s", ns_duration_text(TIME_LIMIT).text);
    if (g_spawn_check_wait_status(status, NULL))
        return NULL;
    char printed[NS_MAX_COMPLAINT + 1] = "";
    if (pread(output, printed, NS_MAX_COMPLAINT, 0) > 0)
        printed[strcspn(g_strstrip(printed), "\r\n")] = '\0';
    return g_strdup(*printed ? printed : "the check has failed, and printed nothing");
}

static void take_finding(void *data)
{
    g_autofree Finding *finding = data;
    NsAgent *agent = finding->agent;
    g_autofree char *before = agent->complaint;
    agent->complaint = finding->complaint;
    if (g_strcmp0(before, agent->complaint) == 0)
        return;
    if (agent->complaint)
        ns_log("taking no new work, because the health check says: %s", agent->complaint);
    else
        ns_log("the health check passes again");
    ns_uplink_send_beat(agent);
}

static Finding *examine(NsAgent *agent)
{
    return g_memdup2(&(Finding){ agent, check(agent->settings->health_check) }, sizeof(Finding));
}

static void *keep_checking(void *data)
{
    NsAgent *agent = data;
    for (;;) {
        g_usleep((gulong)(agent->settings->health_period * G_USEC_PER_SEC));
        ns_loop_post(agent->loop, take_finding, examine(agent));
    }
    return NULL;
}

void ns_health_start(NsAgent *agent)
{
    if (!agent->settings->health_check)
        return;
    take_finding(examine(agent));
    g_thread_unref(g_thread_new("health", keep_checking, agent));
}
