/* Proof that a node sees the submit folder itself, and not another folder of the same name.
 *
 * Under the submitter's kernel, device and inode numbers prove it. Elsewhere only a fresh write can: the
 * submitter appends a random mark to a small hidden file, and the node must find that mark. */
#pragma once

#include "common/error.h"

#include <stdint.h>

typedef struct {
    const char *path;
    const char *boot;
    uint64_t device, inode;
    const char *mark_file; /* in the folder; empty if there is no mark */
    uint64_t mark_offset, mark;
} NsFolder;

/* Describes the folder at `path`, which must outlive the description. */
bool ns_folder_describe(NsFolder *folder, const char *path, GError **error);

/* Adds a mark, for nodes on other machines. */
bool ns_folder_mark(NsFolder *folder, GError **error);

/* A descriptor for the folder, or -1 if this process cannot see it. May block on a network file system. */
int ns_folder_open(const NsFolder *folder, GError **error);
