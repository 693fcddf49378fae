#include "agent/health.h"

#include "agent/uplink.h"
#include "common/files.h"
#include "common/host.h"
#include "common/quantity.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIME_LIMIT 30 /* seconds */

typedef struct {
    NsAgent *agent;
    char *complaint;
} Finding;

typedef struct {
    NsAgent *agent;
    GPid group; /* of the latest check, or 0 */
} Checker;

static void lead_group(void *unused)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    setpgid(0, 0);
}

/* Keeps the start of the output, and drops the rest. False at its end. */
static bool take_output(int output, GString *printed)
{
    char chunk[16384];
    ssize_t size = read(output, chunk, sizeof chunk);
    if (size > 0)
        g_string_append_len(printed, chunk, MIN(size, NS_MAX_COMPLAINT - (ssize_t)printed->len));
    return size != 0;
}

/* Its status, or -1 if it has taken too long. Its group is killed, but may be stuck on a dead mount. */
static int await_check(pid_t pid, int output, GString *printed)
{
    g_auto(NsFd) process = pidfd_open(pid, 0);
    struct pollfd watched[] = { { process, POLLIN }, { output, POLLIN } };
    double deadline = ns_boot_clock() + TIME_LIMIT;
    for (double left; !watched[0].revents && (left = deadline - ns_boot_clock()) > 0;)
        if (poll(watched, G_N_ELEMENTS(watched), (int)(left * 1000) + 1) > 0 && watched[1].revents &&
            !take_output(output, printed))
            watched[1].fd = -1;
    int status = 0;
    kill(-pid, SIGKILL);
    return watched[0].revents && waitpid(pid, &status, 0) == pid ? status : -1;
}

/* It goes into logs and tables, so what cannot be shown is replaced, in place. */
static char *first_line(char *text)
{
    text[strcspn(g_strstrip(text), "\r\n")] = '\0';
    for (char *at = text; *at; at = g_utf8_next_char(at))
        if (!g_unichar_isprint(g_utf8_get_char_validated(at, -1)))
            *at = *at == '\t' ? ' ' : '?';
    return text;
}

/* Why the node is not well, or NULL. */
static char *check(char *command, GPid *group)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return g_strdup(g_strerror(errno));
    g_auto(NsFd) output = ends[0];
    g_autoptr(GError) error = NULL;
    bool started = g_spawn_async_with_fds("/", (char *[]){ "/bin/sh", "-c", command, NULL }, NULL,
                                          G_SPAWN_DO_NOT_REAP_CHILD, lead_group, NULL, group, -1, ends[1],
                                          ends[1], &error);
    close(ends[1]);
    if (!started)
        return g_strdup(error->message);
    g_autoptr(GString) printed = g_string_new(NULL);
    int status = await_check(*group, output, printed);
    if (status < 0)
        return g_strdup_printf("the check has not ended in %s", ns_duration_text(TIME_LIMIT).text);
    if (g_spawn_check_wait_status(status, NULL))
        return NULL;
    const char *line = first_line(printed->str);
    return g_strdup(*line ? line : "the check has failed, and printed nothing");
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

static Finding *examine(Checker *checker)
{
    checker->group = 0;
    char *complaint = check(checker->agent->settings->health_check, &checker->group);
    return g_memdup2(&(Finding){ checker->agent, complaint }, sizeof(Finding));
}

/* No check starts until the last is gone, so those that are stuck do not pile up. */
static void *keep_checking(void *data)
{
    Checker *checker = data;
    for (;;) {
        while (checker->group > 0 && waitpid(-checker->group, NULL, 0) > 0) {
        }
        g_usleep((gulong)(checker->agent->settings->health_period * G_USEC_PER_SEC));
        ns_loop_post(checker->agent->loop, take_finding, examine(checker));
    }
    return NULL;
}

void ns_health_start(NsAgent *agent)
{
    static Checker checker;
    if (!agent->settings->health_check)
        return;
    checker.agent = agent;
    take_finding(examine(&checker));
    g_thread_unref(g_thread_new("health", keep_checking, &checker));
}
