#include "common/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

void ns_fd_close(NsFd *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(ns_fd_steal(fd));
    errno = saved;
}

int ns_fd_steal(NsFd *fd)
{
    int stolen = *fd;
    *fd = -1;
    return stolen;
}

bool ns_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)data + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}

bool ns_sync_folder(const char *path)
{
    g_auto(NsFd) fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && fsync(fd) == 0;
}

bool ns_save_private(const char *path, NsBytes content, GError **error)
{
    return g_file_set_contents_full(path, (const char *)content.data, (gssize)content.size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                    error);
}

bool ns_make_folder(const char *path, mode_t mode, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *parent = g_path_get_dirname(absolute);
    if (!ns_make_folder(parent, mode, error))
        return false;
    if (mkdir(absolute, mode) != 0)
        return (errno == EEXIST && g_file_test(path, G_FILE_TEST_IS_DIR)) ||
               ns_fail_errno(error, NS_ERROR_USAGE, "cannot create the folder %s", absolute);
    if (chmod(absolute, mode) != 0 || (!ns_sync_folder(parent) && errno != EACCES))
        return ns_fail_errno(error, NS_ERROR_FAILED, "cannot create the folder %s", absolute);
    return true;
}

bool ns_is_full(const char *path)
{
    struct statfs system;
    return statfs(path, &system) == 0 && system.f_blocks &&
           system.f_bavail * (uint64_t)system.f_bsize < 1U << 20;
}

bool ns_has_room(const char *path, uint64_t size)
{
    struct statfs system;
    if (statfs(path, &system) != 0 || !system.f_blocks)
        return true;
    uint64_t block = (uint64_t)system.f_bsize;
    uint64_t reserve = MIN(system.f_blocks * block / 8, 256U << 20);
    return !size || system.f_bavail * block >= MIN(size, INT64_MAX) + reserve;
}

bool ns_is_own(const char *path)
{
    struct stat link;
    struct stat target;
    return lstat(path, &link) == 0 && stat(path, &target) == 0 && target.st_uid == geteuid() &&
           (link.st_uid == geteuid() || link.st_uid == 0);
}

bool ns_is_on_network(const char *path)
{
    struct statfs system;
    if (statfs(path, &system) != 0) {
        g_autofree char *parent = g_path_get_dirname(path);
        return !g_str_equal(parent, path) && ns_is_on_network(parent);
    }
    uint32_t type = (uint32_t)system.f_type;
    return type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC;
}

static int open_claim(const char *folder, int flags)
{
    g_autofree char *path = g_build_filename(folder, "lock", NULL);
    return open(path, flags | O_CLOEXEC, 0600);
}

bool ns_state_claim(const char *folder, GError **error)
{
    if (!ns_is_own(folder))
        return ns_fail(error, NS_ERROR_USAGE, "the state folder %s belongs to another user", folder);
    g_auto(NsFd) fd = open_claim(folder, O_RDWR | O_CREAT);
    if (fd < 0)
        return ns_fail_errno(error, NS_ERROR_USAGE, "cannot use the state folder %s", folder);
    /* A process that was killed a moment ago may not have let go yet. */
    for (int tries = 0; fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK }) != 0; tries++) {
        if (tries == 100)
            return ns_fail(error, NS_ERROR_USAGE, "the state folder %s is in use by process %d", folder,
                           ns_state_holder(folder));
        g_usleep(10000);
    }
    ns_fd_steal(&fd);
    return true;
}

pid_t ns_state_holder(const char *folder)
{
    struct flock lock = { .l_type = F_WRLCK };
    g_auto(NsFd) fd = open_claim(folder, O_RDONLY);
    return fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

char *ns_state_of_user(const char *role)
{
    /* A home folder on NFS is shared between machines, and SQLite's log does not work there. */
    if (ns_is_on_network(g_get_user_state_dir()))
        return g_strdup_printf("/var/tmp/nodesense-%u-%s", getuid(), role);
    return g_build_filename(g_get_user_state_dir(), "nodesense", role, NULL);
}

char *ns_state_of_system(const char *role)
{
    return g_build_filename("/var/lib/nodesense", role, NULL);
}

char *ns_state_default(const char *role)
{
    return geteuid() == 0 ? ns_state_of_system(role) : ns_state_of_user(role);
}

char *ns_program_beside(const char *name, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    g_autofree char *programs = self ? g_path_get_dirname(self) : NULL;
    return self ? g_build_filename(programs, name, NULL) : NULL;
}

bool ns_sync_disk(const char *folder, GError **error)
{
    g_auto(NsFd) fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (fd >= 0 && syncfs(fd) == 0) || ns_fail_errno(error, NS_ERROR_FAILED, "cannot sync %s", folder);
}

bool ns_copy_tree(const char *from, const char *into, bool linked, GError **error)
{
    const char *argv[] = { "/bin/cp", "-R", linked ? "--link" : "--reflink=auto", "--", from, into, NULL };
    g_autofree char *printed = NULL;
    int status;
    return g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, NULL, &printed, &status,
                        error) &&
           (status == 0 || ns_fail(error, NS_ERROR_FAILED, "%.*s", (int)strcspn(printed, "\n"), printed));
}
