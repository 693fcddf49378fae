#include "common/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEEPEST 512 /* folders in folders; each level holds a descriptor */

void ns_tree_forget(NsTree *tree)
{
    ns_fd_close(&tree->parent);
    g_clear_pointer(&tree->parent_path, g_free);
}

int ns_open_folder_at(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int ns_tree_parent(NsTree *tree, const char *path, bool create, const char **name)
{
    const char *slash = strrchr(path, '/');
    *name = slash ? slash + 1 : path;
    if (!slash)
        return tree->root;
    size_t length = (size_t)(slash - path);
    if (tree->parent_path && strlen(tree->parent_path) == length &&
        memcmp(tree->parent_path, path, length) == 0)
        return tree->parent;
    ns_tree_forget(tree);
    g_autofree char *parent_path = g_strndup(path, length);
    g_auto(GStrv) parts = g_strsplit(parent_path, "/", -1);
    for (char **part = parts; *part; part++) {
        g_auto(NsFd) above = ns_fd_steal(&tree->parent);
        int from = above >= 0 ? above : tree->root;
        if (create)
            mkdirat(from, *part, 0777);
        if ((tree->parent = ns_open_folder_at(from, *part)) < 0)
            return -1;
    }
    tree->parent_path = g_steal_pointer(&parent_path);
    return tree->parent;
}

int ns_tree_open(NsTree *tree, const char *path)
{
    const char *name;
    int parent = ns_tree_parent(tree, path, false, &name);
    return parent < 0 ? -1 : openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void ns_sort_names(GPtrArray *names)
{
    g_ptr_array_sort(names, compare_names);
}

GPtrArray *ns_list_folder(int folder)
{
    _Alignas(struct dirent64) char buffer[16384];
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    ssize_t size = lseek(folder, 0, SEEK_SET);
    while (size >= 0 && (size = getdents64(folder, buffer, sizeof buffer)) > 0) {
        for (ssize_t at = 0; at < size; at += ((struct dirent64 *)(buffer + at))->d_reclen) {
            const char *name = buffer + at + offsetof(struct dirent64, d_name);
            if (!g_str_equal(name, ".") && !g_str_equal(name, ".."))
                g_ptr_array_add(names, g_strdup(name));
        }
    }
    if (size < 0)
        return NULL;
    ns_sort_names(names);
    return g_steal_pointer(&names);
}

static bool remove_within(int folder, const char *name, unsigned depth)
{
    if (unlinkat(folder, name, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR || depth == DEEPEST)
        return false;
    g_auto(NsFd) inner = ns_open_folder_at(folder, name);
    if (inner < 0 && errno == EACCES && fchmodat(folder, name, 0700, AT_SYMLINK_NOFOLLOW) == 0)
        inner = ns_open_folder_at(folder, name);
    g_autoptr(GPtrArray) names = inner < 0 ? NULL : ns_list_folder(inner);
    if (!names)
        return false;
    if (names->len)
        fchmod(inner, 0700);
    for (guint i = 0; i < names->len; i++)
        remove_within(inner, g_ptr_array_index(names, i), depth + 1);
    return unlinkat(folder, name, AT_REMOVEDIR) == 0;
}

bool ns_remove_at(int folder, const char *name)
{
    return remove_within(folder, name, 0);
}

bool ns_remove_tree(const char *path)
{
    return ns_remove_at(AT_FDCWD, path);
}

bool ns_copy_bytes(int from, int to, uint64_t size)
{
    for (off_t offset = 0; (uint64_t)offset < size;) {
        size_t wanted = MIN(size - (uint64_t)offset, 1U << 30);
        ssize_t count = copy_file_range(from, &offset, to, NULL, wanted, 0);
        if (count < 0) /* between file systems, for one */
            count = sendfile(to, from, &offset, wanted);
        if (count == 0)
            errno = 0;
        if (count <= 0)
            return false;
    }
    return true;
}
