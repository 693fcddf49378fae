#include "agent/warden.h"

#include "agent/identity.h"
#include "agent/places.h"
#include "agent/reaper.h"
#include "agent/runner.h"
#include "agent/spool.h"
#include "common/host.h"
#include "common/tree.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FAREWELL_TIME 3 /* seconds */
#define DISMISSAL 1     /* any other byte brings the socket of a new runner */

/* The warden's and the runners' descriptors, after the standard three. */
enum {
    FD_SOCKET = 3,
    FD_LOCK,
    FD_FIRST_FREE
};

/* One byte, with room for a descriptor beside it. */
typedef struct {
    struct msghdr header;
    struct iovec vector;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} Envelope;

static void prepare_envelope(Envelope *envelope)
{
    *envelope = (Envelope){ .vector = { &envelope->byte, 1 } };
    envelope->header = (struct msghdr){ .msg_iov = &envelope->vector,
                                        .msg_iovlen = 1,
                                        .msg_control = envelope->control,
                                        .msg_controllen = sizeof envelope->control };
}

/* So that killing the agent by name spares those that clean up after it. */
static void take_name(char **argv, const char *name)
{
    static size_t room;
    if (!room) {
        const char *last = argv[g_strv_length(argv) - 1];
        room = (size_t)(last - argv[0]) + strlen(last) + 1;
    }
    memset(argv[0], 0, room);
    g_strlcpy(argv[0], name, room);
    prctl(PR_SET_NAME, name);
}

/* Keeps two descriptors at their fixed numbers, and closes the rest. */
static void keep_only(int socket, int lock)
{
    int spare_socket = fcntl(socket, F_DUPFD_CLOEXEC, FD_FIRST_FREE);
    int spare_lock = fcntl(lock, F_DUPFD_CLOEXEC, FD_FIRST_FREE);
    if (dup3(spare_socket, FD_SOCKET, O_CLOEXEC) < 0 || dup3(spare_lock, FD_LOCK, O_CLOEXEC) < 0)
        _exit(NS_ERROR_FAILED);
    closefrom(FD_FIRST_FREE);
}

/* Tasks inherit default dispositions from here; we ourselves block every signal instead of ignoring any. */
static void detach(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    setsid();
    g_auto(NsFd) nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
}

typedef enum {
    SERVING,
    DISMISSED,
    ORPHANED
} Duty;

static Duty take_request(const NsAgentSettings *settings, GHashTable *runners)
{
    Envelope envelope;
    prepare_envelope(&envelope);
    if (recvmsg(FD_SOCKET, &envelope.header, MSG_CMSG_CLOEXEC) <= 0)
        return ORPHANED;
    const struct cmsghdr *control = CMSG_FIRSTHDR(&envelope.header);
    if (!control)
        return envelope.byte == DISMISSAL ? DISMISSED : SERVING;
    int socket;
    memcpy(&socket, CMSG_DATA(control), sizeof socket);
    pid_t pid = fork();
    if (pid == 0) {
        keep_only(socket, FD_LOCK);
        take_name(settings->argv, "nsrunner");
        ns_runner_serve(settings, FD_SOCKET);
        _exit(0);
    }
    if (pid > 0)
        g_hash_table_insert(runners, GINT_TO_POINTER(pid), GINT_TO_POINTER(socket));
    else
        close(socket);
    return SERVING;
}

/* Our copy of a dead runner's socket is closed last, so the agent hears of it only when its tree is gone. */
static void clean_up_after_runners(const NsAgentSettings *settings, GHashTable *runners)
{
    for (pid_t pid; (pid = waitpid(-1, NULL, WNOHANG | __WALL)) > 0;) {
        void *socket;
        if (!g_hash_table_steal_extended(runners, GINT_TO_POINTER(pid), NULL, &socket))
            continue;
        ns_reaper_kill_all(runners);
        g_autofree char *sandbox = ns_place_of_runner(settings->folder, pid);
        ns_remove_tree(sandbox);
        close(GPOINTER_TO_INT(socket));
    }
}

static bool try_farewell(const NsIdentity *identity, const NsFarewell *farewell)
{
    SSL *connection = ns_identity_dial(identity, NS_PURPOSE_CONTROL, 1, NULL);
    if (!connection)
        return false;
    g_autoptr(NsChannel) channel = ns_tls_channel(connection, FAREWELL_TIME);
    NsMessage message = { NS_MSG_FAREWELL, .farewell = *farewell };
    return ns_channel_send(channel, &message, NULL) &&
           ns_channel_expect(channel, NS_MSG_DONE, &message, NULL);
}

/* An agent that stopped in good order has reported its attempts itself, and is waiting for us. */
static void say_farewell(const NsAgentSettings *settings, const NsFarewell *farewell, bool dismissed)
{
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
    alarm(FAREWELL_TIME);
    g_autoptr(NsIdentity) identity = ns_identity_obtain(settings->folder, NULL, NULL, NULL);
    while (identity && !try_farewell(identity, farewell) && !dismissed)
        g_usleep(G_USEC_PER_SEC / 10);
}

static void keep_watch(const NsAgentSettings *settings, uint64_t incarnation)
{
    g_autoptr(GHashTable) runners = g_hash_table_new(NULL, NULL); /* pid -> its socket */
    struct pollfd waits[] = { { .fd = FD_SOCKET, .events = POLLIN },
                              { .fd = ns_reaper_watch(), .events = POLLIN } };
    Duty duty = SERVING;
    while (duty == SERVING && (poll(waits, G_N_ELEMENTS(waits), -1) >= 0 || errno == EINTR)) {
        if (waits[1].revents) {
            ns_reaper_acknowledge(waits[1].fd);
            clean_up_after_runners(settings, runners);
        }
        if (waits[0].revents)
            duty = take_request(settings, runners);
    }
    ns_reaper_kill_all(NULL);
    g_autoptr(GByteArray) held = g_byte_array_new();
    ns_spool_list(settings->folder, held);
    close(FD_LOCK);
    say_farewell(settings, &(NsFarewell){ incarnation, ns_bytes_of_array(held) }, duty == DISMISSED);
}

/* The lock's file names its last holder. That one is known to be over only if it held this very lock: not
 * before a reboot, and not on the machine that this folder was copied from. */
static bool take_lock(NsWarden *warden, int lock, GError **error)
{
    struct stat status;
    if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        ns_log("waiting for the tasks of the last run to end");
    if (flock(lock, LOCK_EX) != 0 || fstat(lock, &status) != 0)
        return ns_fail_errno(error, NS_ERROR_FAILED, "cannot lock the state folder");
    char before[128] = "";
    g_autofree char *place =
        g_strdup_printf("%s %ju %ju ", ns_boot_id(), (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    if (pread(lock, before, sizeof before - 1, 0) > 0 && g_str_has_prefix(before, place))
        warden->ended = g_ascii_strtoull(before + strlen(place), NULL, 16);
    g_autofree char *line = g_strdup_printf("%s%016" PRIx64 "\n", place, warden->incarnation);
    return ns_write_all(lock, line, strlen(line)) ||
           ns_fail_errno(error, NS_ERROR_FAILED, "cannot write the state folder");
}

bool ns_warden_start(NsWarden *warden, const NsAgentSettings *settings, GError **error)
{
    *warden = (NsWarden){ .incarnation = ns_random_id() };
    g_autofree char *path = g_build_filename(settings->folder, "tasks.lock", NULL);
    g_auto(NsFd) lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0)
        return ns_fail_errno(error, NS_ERROR_FAILED, "cannot open %s", path);
    if (!take_lock(warden, lock, error) || !ns_reaper_become(error))
        return false;
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0 || (warden->pid = fork()) < 0)
        return ns_fail_errno(error, NS_ERROR_FAILED, "cannot start the warden");
    if (warden->pid == 0) {
        keep_only(sockets[1], lock);
        detach();
        take_name(settings->argv, "nswarden");
        ns_reaper_become(NULL);
        keep_watch(settings, warden->incarnation);
        _exit(0);
    }
    close(sockets[1]);
    warden->socket = sockets[0];
    return true;
}

int ns_warden_new_runner(const NsWarden *warden)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return -1;
    g_auto(NsFd) ours = sockets[0];
    g_auto(NsFd) theirs = sockets[1];
    Envelope envelope;
    prepare_envelope(&envelope);
    struct cmsghdr *control = CMSG_FIRSTHDR(&envelope.header);
    *control = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(int)),
                                 .cmsg_level = SOL_SOCKET,
                                 .cmsg_type = SCM_RIGHTS };
    memcpy(CMSG_DATA(control), &theirs, sizeof theirs);
    return sendmsg(warden->socket, &envelope.header, MSG_NOSIGNAL) == 1 ? ns_fd_steal(&ours) : -1;
}

void ns_warden_dismiss(NsWarden *warden)
{
    send(warden->socket, &(char){ DISMISSAL }, 1, MSG_NOSIGNAL);
    ns_fd_close(&warden->socket);
    while (waitpid(warden->pid, NULL, 0) < 0 && errno == EINTR) {
    }
    ns_reaper_kill_all(NULL); /* there is something only if the warden itself was killed */
}
