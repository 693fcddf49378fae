/* Descriptors, durable writes and the state folder of a daemon. */
#pragma once

#include "common/bytes.h"
#include "common/error.h"

#include <errno.h>
#include <sys/types.h>

/* A descriptor that g_auto closes; -1 holds none. Closing keeps errno. */
typedef int NsFd;
void ns_fd_close(NsFd *fd);
int ns_fd_steal(NsFd *fd);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NsFd, ns_fd_close)

/* Both return false with errno set. */
bool ns_write_all(int fd, const void *data, size_t size);
bool ns_sync_folder(const char *path);

/* Replaces the file atomically and durably. Only its owner can read it. */
bool ns_save_private(const char *path, NsBytes content, GError **error);

/* Creates the folder and its parents durably, if they are missing. */
bool ns_make_folder(const char *path, mode_t mode, GError **error);

/* Whether the path's file system can take this many bytes more and keep a reserve for everything else. */
bool ns_has_room(const char *path, uint64_t size);

/* Whether it has less than a megabyte left. */
bool ns_is_full(const char *path);

/* Whether it exists and belongs to this user, and so does the link to it if it is one. */
bool ns_is_own(const char *path);

/* Whether the path, or the nearest parent that exists, is on NFS or SMB. */
bool ns_is_on_network(const char *path);

/* Claims a state folder for this process until it ends. Children do not inherit the claim. */
bool ns_state_claim(const char *folder, GError **error);

/* The process that holds the claim, or 0. Never call it on a folder that this process has claimed. */
pid_t ns_state_holder(const char *folder);

/* Where a daemon keeps its state unless told: the system's place for root, else the user's own.
 * `role` is "head" or "agent". Free with g_free. */
char *ns_state_default(const char *role);
char *ns_state_of_user(const char *role);
char *ns_state_of_system(const char *role);

/* The path of another of our programs, which are all installed in one folder; or NULL. Free with g_free. */
char *ns_program_beside(const char *name, GError **error);

/* Makes all that has been written to the folder's file system durable. */
bool ns_sync_disk(const char *folder, GError **error);

/* Copies a folder into another, or with `linked` gives its files second names there. It runs cp(1). */
bool ns_copy_tree(const char *from, const char *into, bool linked, GError **error);
