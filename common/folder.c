#include "common/folder.h"

#include "common/files.h"
#include "common/host.h"
#include "common/quote.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MARK_SIZE 17 /* 16 hexadecimal digits and a newline */

static void spell_mark(uint64_t mark, char line[MARK_SIZE + 1])
{
    g_snprintf(line, MARK_SIZE + 1, "%016" PRIx64 "\n", mark);
}

bool ns_folder_describe(NsFolder *folder, const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return ns_fail_errno(error, NS_ERROR_USAGE, "cannot read the current folder");
    *folder =
        (NsFolder){ .path = path, .boot = ns_boot_id(), .device = status.st_dev, .inode = status.st_ino };
    return true;
}

bool ns_folder_mark(NsFolder *folder, GError **error)
{
    g_autofree char *name = g_strdup_printf(".nodesense-%u", getuid());
    g_autofree char *path = g_build_filename(folder->path, name, NULL);
    char line[MARK_SIZE + 1];
    uint64_t mark = ns_random_id();
    spell_mark(mark, line);
    g_auto(NsFd) fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0644);
    if (fd < 0 || !ns_write_all(fd, line, MARK_SIZE) || fdatasync(fd) != 0)
        return ns_fail_errno(error, NS_ERROR_FAILED, "cannot write %s", path);
    folder->mark_file = g_intern_string(name);
    folder->mark_offset = (uint64_t)lseek(fd, 0, SEEK_CUR) - MARK_SIZE;
    folder->mark = mark;
    return true;
}

static bool holds_mark(int directory, const NsFolder *folder)
{
    char wanted[MARK_SIZE + 1];
    char found[MARK_SIZE];
    spell_mark(folder->mark, wanted);
    g_auto(NsFd) fd = openat(directory, folder->mark_file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 && pread(fd, found, MARK_SIZE, (off_t)folder->mark_offset) == MARK_SIZE &&
           memcmp(found, wanted, MARK_SIZE) == 0;
}

static bool is_same(int directory, const NsFolder *folder)
{
    struct stat status;
    struct statfs system;
    if (fstat(directory, &status) != 0)
        return false;
    bool same_inode = status.st_ino == folder->inode;
    if (same_inode && status.st_dev == folder->device && g_str_equal(folder->boot, ns_boot_id()))
        return true;
    /* A copy made after submission holds the mark too, but under another inode number. FUSE file systems
     * such as sshfs make their own numbers, so there the mark must do. */
    if (!same_inode && (fstatfs(directory, &system) != 0 || system.f_type != FUSE_SUPER_MAGIC))
        return false;
    return holds_mark(directory, folder);
}

int ns_folder_open(const NsFolder *folder, GError **error)
{
    /* Opening for reading makes NFS drop what it has cached of the folder. */
    g_auto(NsFd) fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && is_same(fd, folder))
        return ns_fd_steal(&fd);
    const char *cause = fd >= 0 ? "it is a different folder of the same name" : g_strerror(errno);
    g_autofree char *path = ns_quote(folder->path);
    ns_fail(error, NS_ERROR_FAILED, "cannot run in %s: %s", path, cause);
    return -1;
}
