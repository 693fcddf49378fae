/* Reaching into a folder that someone else fills, without ever following a link out of it. */
#pragma once

#include "common/files.h"

/* Remembers the last parent, since paths come in order. Starts as { root, .parent = -1 }. */
typedef struct {
    int root; /* borrowed */
    NsFd parent;
    char *parent_path;
} NsTree;

void ns_tree_forget(NsTree *tree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NsTree, ns_tree_forget)

/* The folder that holds `path`, which must be inside; or -1 with errno set. The tree owns the descriptor
 * until its next call. Sets *name to the last part of the path. */
int ns_tree_parent(NsTree *tree, const char *path, bool create, const char **name);

/* The rest return false, -1 or NULL with errno set. */
int ns_tree_open(NsTree *tree, const char *path); /* for reading, without waiting on a pipe */

/* Removes a file or a whole folder, even a read-only one. A missing one is no error. */
bool ns_remove_at(int folder, const char *name);
bool ns_remove_tree(const char *path);

/* Sorts names or paths by their bytes. */
void ns_sort_names(GPtrArray *names);

/* The sorted names in a folder, without "." and "..". */
GPtrArray *ns_list_folder(int folder);
int ns_open_folder_at(int parent, const char *name);

/* Copies `size` bytes from the start of one file to the position of the other, sharing the disk blocks
 * where the file system can. errno is 0 if the source is shorter. */
bool ns_copy_bytes(int from, int to, uint64_t size);
