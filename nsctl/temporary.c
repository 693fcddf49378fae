#include "nsctl/temporary.h"

#include "common/tree.h"
#include "nsctl/follow.h"
#include "nsctl/pool.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct NsTemporaryPool {
    char *folder;
    int keeper; /* a socket: a byte on it sends the keeper home */
    NsFd lock;  /* on a folder that stays for later runs; or -1 */
};

static void end_pool(const char *folder, bool stays, bool delivered)
{
    ns_pool_down(folder, NULL);
    if (delivered && !stays)
        ns_remove_tree(folder);
    if (!delivered)
        ns_say("the temporary pool is kept; `export NS_STATE_DIR=%s; nsctl up` brings it back with the job",
               folder);
}

/* False if its results could not be delivered. */
static bool see_job_through(const char *folder, bool stays)
{
    g_autoptr(NsClient) client = ns_client_new(folder);
    NsFollowing following = { .request = { ns_client_job_id(client, "last", NULL), .streams = { true, true },
                                           .to_end = true, .files = true },
                              .temporary = true };
    if (!following.request.job)
        return true;
    g_autofree char *name = stays ? g_strdup_printf("nodesense-%" G_GUINT64_FORMAT, following.request.job)
                                  : g_path_get_basename(folder);
    g_autofree char *path = g_strconcat(name, ".out", NULL);
    g_auto(NsFd) fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND, 0666);
    dup2(fd, STDOUT_FILENO);
    dup2(fd, STDERR_FILENO);
    g_autoptr(GError) error = NULL;
    if (!ns_follow(client, &following, &error) && error)
        ns_error_report(error);
    if (fd >= 0 && lseek(fd, 0, SEEK_END) == 0)
        unlink(path);
    return fd >= 0 && !error;
}

static void keep(const char *folder, int socket, int lock)
{
    enum {
        LOCK = STDERR_FILENO + 1
    };
    setsid();
    dup2(socket, STDIN_FILENO);
    if (lock >= 0)
        dup2(lock, LOCK);
    closefrom(LOCK + (lock >= 0));
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    if (open("/dev/null", O_WRONLY) != STDOUT_FILENO || dup(STDOUT_FILENO) != STDERR_FILENO)
        return;
    char word;
    if (read(STDIN_FILENO, &word, 1) == 1)
        return;
    end_pool(folder, lock >= 0, see_job_through(folder, lock >= 0));
}

/* A lock on the folder; or -1 if it will not do, or another run has it. */
static int take_lasting(const char *folder)
{
    if (!g_path_is_absolute(folder) || ns_is_on_network(folder) || !ns_make_folder(folder, 0700, NULL) ||
        !ns_is_own(folder))
        return -1;
    g_auto(NsFd) lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0 && !ns_state_holder(folder) ? ns_fd_steal(&lock)
                                                                                        : -1;
}

NsTemporaryPool *ns_temporary_start(NsClient *client, bool remembers, GError **error)
{
    g_autofree char *lasting = g_build_filename(g_get_user_cache_dir(), "nodesense", "pool", NULL);
    g_auto(NsFd) lock = remembers ? take_lasting(lasting) : -1;
    /* Output may be large, and /tmp is often in memory. */
    const char *parent =
        g_getenv("TMPDIR") && !ns_is_on_network(g_get_tmp_dir()) ? g_get_tmp_dir() : "/var/tmp";
    g_autofree char *folder =
        lock >= 0
            ? g_strdup(lasting)
            : g_canonicalize_filename("nodesense-XXXXXX", g_path_is_absolute(parent) ? parent : "/var/tmp");
    int sockets[2];
    pid_t keeper = -1;
    if ((lock < 0 && !g_mkdtemp(folder)) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0 || (keeper = fork()) < 0) {
        ns_fail_errno(error, NS_ERROR_NO_HEAD, "cannot make a temporary pool in %s", parent);
        return NULL;
    }
    if (keeper == 0) {
        keep(folder, sockets[1], lock);
        _exit(0);
    }
    close(sockets[1]);
    g_autoptr(NsTemporaryPool) pool = g_new(NsTemporaryPool, 1);
    *pool = (NsTemporaryPool){ g_steal_pointer(&folder), sockets[0], ns_fd_steal(&lock) };
    client->folder = g_strdup(pool->folder);
    ns_say("no pool is set up, so this job gets a temporary one on this machine (`nsctl up` starts one that "
           "stays)");
    return ns_pool_up(client, &(NsPoolShape){ .nodes = 1 }, error) ? g_steal_pointer(&pool) : NULL;
}

static void finish(NsTemporaryPool *pool, bool delivered)
{
    end_pool(pool->folder, pool->lock >= 0, delivered);
    if (pool->lock >= 0)
        flock(pool->lock, LOCK_UN); /* the keeper may still have it open */
    ns_fd_close(&pool->lock);
    send(pool->keeper, "", 1, MSG_NOSIGNAL);
    ns_fd_close(&pool->keeper);
    while (waitpid(-1, NULL, WNOHANG) > 0) {
    }
    g_free(pool->folder);
    g_free(pool);
}

void ns_temporary_remove(NsTemporaryPool *pool)
{
    finish(pool, true);
}

void ns_temporary_spare(NsTemporaryPool *pool)
{
    finish(pool, false);
}
