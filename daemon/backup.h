/* Backups of the head's state. One is a folder with a copy of the database and with the large files that it
 * names. Those are hard links inside the state folder, which is safe because nothing changes such a file
 * while it has two. */
#pragma once

#include "daemon/head.h"

#define NS_FOLDER_BACKUPS "backups"

/* For a thread other than the loop. Returns its path, and drops old ones once it has been found sound. */
char *ns_backup_make(NsHead *head, NsDatabase *reader, GError **error);

/* The path of the newest in the state folder, or NULL. */
char *ns_backup_latest(const char *folder);

/* Puts a backup in the place of the state, which must have been claimed, and keeps that beside it. */
bool ns_backup_restore(const char *folder, const char *backup, GError **error);

/* Fails if a restore was cut short. */
bool ns_backup_check_whole(const char *folder, GError **error);

/* The run that the backup has forgotten may have started subtasks that now wait. So jobs that ran in place
 * sit out a lease, and those under --once are cancelled. */
void ns_backup_mind_jobs(NsHead *head, NsDatabase *reader);
