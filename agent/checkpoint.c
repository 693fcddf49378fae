#include "agent/checkpoint.h"

#include "agent/spool.h"
#include "common/host.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define QUIET \
    20000 /* microseconds for which the file must stay as it is, in case it is written in two goes */
#define MOST_RESTLESS 5
#define WAIT_FOR_WRITER 2.0   /* seconds, before a warning */
#define GUESSED_BANDWIDTH 1e7 /* bytes a second, until it has been measured */
#define FIXED_COST 0.03       /* seconds: the wait above, a round trip and the head's sync */

static int open_file(const NsSaver *saver, struct stat *status)
{
    g_auto(NsTree) tree = { saver->folder, .parent = -1 };
    ns_account_borrow(saver->account);
    g_auto(NsFd) fd = ns_tree_open(&tree, saver->path);
    ns_account_give_back(saver->account);
    return fd >= 0 && fstat(fd, status) == 0 && S_ISREG(status->st_mode) ? ns_fd_steal(&fd) : -1;
}

/* False only if a writer has it open. Where there are no leases, the look before and after must do. */
static bool keep_writers_out(int fd)
{
    return fcntl(fd, F_SETLEASE, F_RDLCK) == 0 || errno != EAGAIN;
}

static bool is_same(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           ns_nanoseconds(a->st_mtim) == ns_nanoseconds(b->st_mtim);
}

static bool is_still(int fd, const struct stat *before)
{
    struct stat now;
    return fstat(fd, &now) == 0 && is_same(&now, before);
}

NsSaver ns_saver_new(const char *state, const NsAccount *account, const NsSandbox *sandbox, uint64_t attempt)
{
    NsSaver saver = { state, account, ns_sandbox_folder(sandbox), ns_sandbox_checkpoint(sandbox), attempt };
    g_auto(NsFd) restored = saver.path ? open_file(&saver, &saver.latest) : -1;
    saver.saved = saver.tried = ns_boot_clock();
    return saver;
}

/* Young's interval, sqrt(2 * cost / hazard), weighs the saves against the work that a failure loses. */
double ns_saver_due(const NsSaver *saver, const NsBeat *beat)
{
    if (!saver->path)
        return INFINITY;
    double bandwidth = beat->bandwidth > 0 ? beat->bandwidth : GUESSED_BANDWIDTH;
    double cost = FIXED_COST + saver->copy_time + (double)saver->latest.st_size / bandwidth;
    double interval = beat->hazard > 0 ? fmax(sqrt(2 * cost / beat->hazard), cost) : NS_BEAT_PERIOD;
    return fmax(saver->saved + interval,
                saver->tried + CLAMP(interval / 16, 0.02, 1) * g_random_double_range(0.5, 1));
}

static bool copy(NsSaver *saver, int fd, const struct stat *status, const char *draft)
{
    double began = ns_boot_clock();
    g_auto(NsFd) out = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool whole = out >= 0 && ns_copy_bytes(fd, out, (uint64_t)status->st_size) && is_still(fd, status) &&
                 ns_spool_set_serial(out, saver->serial + 1);
    fcntl(fd, F_SETLEASE, F_UNLCK);
    saver->copy_time = ns_boot_clock() - began;
    if (!whole)
        return false;
    g_usleep(QUIET);
    return is_still(fd, status) || ++saver->restless > MOST_RESTLESS;
}

bool ns_saver_save(NsSaver *saver)
{
    struct stat status;
    g_auto(NsFd) fd = saver->path ? open_file(saver, &status) : -1;
    saver->tried = ns_boot_clock();
    if (fd < 0 || !keep_writers_out(fd) || fstat(fd, &status) != 0 || !status.st_size ||
        is_same(&status, &saver->latest))
        return false;
    g_autofree char *path = ns_spool_path(saver->state, saver->attempt, NS_CHECKPOINT);
    g_autofree char *draft = g_strconcat(path, ".new", NULL);
    if (!copy(saver, fd, &status, draft) || rename(draft, path) != 0) {
        unlink(draft);
        return false;
    }
    saver->serial++;
    saver->latest = status;
    saver->saved = ns_boot_clock();
    saver->restless = 0;
    return true;
}

void ns_saver_warn(NsSaver *saver, pid_t group)
{
    g_auto(NsFd) fd = -1;
    struct stat status;
    for (double deadline = ns_boot_clock() + WAIT_FOR_WRITER; saver->path && ns_boot_clock() < deadline;
         g_usleep(1000)) {
        ns_fd_close(&fd);
        ns_saver_save(saver);
        fd = open_file(saver, &status);
        if ((saver->warned_safely = fd < 0 || keep_writers_out(fd)))
            break;
    }
    kill(-group, SIGTERM);
}

void ns_saver_save_answer(NsSaver *saver)
{
    if (saver->warned_safely)
        ns_saver_save(saver);
}
