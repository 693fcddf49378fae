#include "daemon/backup.h"

#include "common/host.h"
#include "common/quantity.h"
#include "common/tree.h"
#include "daemon/collector.h"
#include "daemon/jobs.h"
#include "daemon/paths.h"
#include "daemon/schema.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define KEPT 3
#define UNFINISHED ".new" /* sorts before every date */
#define RESTORING "restoring"
#define JOB_GAP 100000 /* ids that the forgotten run may have given */
#define STEP_GAP (UINT64_C(1) << 32)
#define EPOCH_GAP 8192

static const char *const large[] = { NS_FOLDER_CONTENT, NS_FOLDER_OUTPUT, NS_FOLDER_CHECKPOINTS };

static char *name_moment(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    return g_date_time_format(now, "%Y%m%dT%H%M%S.%fZ");
}

/* Oldest first. */
static GPtrArray *list_backups(const char *backups)
{
    g_auto(NsFd) folder = ns_open_folder_at(AT_FDCWD, backups);
    return folder < 0 ? NULL : ns_list_folder(folder);
}

char *ns_backup_latest(const char *folder)
{
    g_autofree char *backups = g_build_filename(folder, NS_FOLDER_BACKUPS, NULL);
    g_autoptr(GPtrArray) names = list_backups(backups);
    const char *name = names && names->len ? g_ptr_array_index(names, names->len - 1) : UNFINISHED;
    return g_str_equal(name, UNFINISHED) ? NULL : g_build_filename(backups, name, NULL);
}

static bool move(const char *from, const char *to, const char *name, GError **error)
{
    g_autofree char *source = g_build_filename(from, name, NULL);
    g_autofree char *target = g_build_filename(to, name, NULL);
    return rename(source, target) == 0 || errno == ENOENT ||
           ns_fail_errno(error, NS_ERROR_FAILED, "cannot move %s", source);
}

static bool fill(NsHead *head, NsDatabase *reader, const char *backup, GError **error)
{
    g_autofree char *path = g_build_filename(backup, NS_DATABASE, NULL);
    uint64_t size = ns_database_int(
        reader, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", NS_NO_VALUES);
    if (!ns_has_room(backup, size))
        return ns_fail(error, NS_ERROR_FAILED, "there is no room for %s in %s", ns_size_text(size).text,
                       head->folder);
    ns_database_run(reader, "VACUUM INTO ?", NS_VALUES(NS_TEXT(path)));
    if (!ns_database_check(reader, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(large); i++) {
        g_autofree char *source = g_build_filename(head->folder, large[i], NULL);
        if (g_file_test(source, G_FILE_TEST_EXISTS) && !ns_copy_tree(source, backup, true, error))
            return false;
    }
    g_autoptr(NsDatabase) copy = ns_database_open(path, false, error);
    return copy && ns_database_verify(copy, error) && ns_sync_disk(backup, error);
}

static char *make_alone(NsHead *head, NsDatabase *reader, GError **error)
{
    g_autofree char *backups = g_build_filename(head->folder, NS_FOLDER_BACKUPS, NULL);
    g_autofree char *unfinished = g_build_filename(backups, UNFINISHED, NULL);
    g_autofree char *name = name_moment();
    g_autofree char *path = g_build_filename(backups, name, NULL);
    ns_remove_tree(unfinished);
    bool made = ns_make_folder(unfinished, 0700, error) && fill(head, reader, unfinished, error) &&
                ((rename(unfinished, path) == 0 && ns_sync_folder(backups)) ||
                 ns_fail_errno(error, NS_ERROR_FAILED, "%s", path));
    ns_remove_tree(unfinished);
    g_autoptr(GPtrArray) names = made ? list_backups(backups) : NULL;
    for (guint i = 0; names && i + KEPT < names->len; i++) {
        g_autofree char *old = g_build_filename(backups, g_ptr_array_index(names, i), NULL);
        if (!g_str_equal(old, path))
            ns_remove_tree(old);
    }
    return made ? g_steal_pointer(&path) : NULL;
}

char *ns_backup_make(NsHead *head, NsDatabase *reader, GError **error)
{
    ns_collector_pause(head);
    char *path = make_alone(head, reader, error);
    ns_collector_resume(head);
    if (!path)
        g_prefix_error(error, "no backup was made: ");
    return path;
}

/* `present` is the database that is being replaced. It may be NULL or damaged. */
static void raise_setting(NsDatabase *database, NsDatabase *present, const char *name, uint64_t by)
{
    double reached =
        fmax(ns_head_read_number(database, name), present ? ns_head_read_number(present, name) : 0);
    ns_database_run(database, "REPLACE INTO settings VALUES (?, ?)",
                    NS_VALUES(NS_TEXT(name), NS_INT((uint64_t)reached + by)));
}

/* Agents and users may hold ids from the run that is forgotten, or from an earlier restore of this backup. */
static bool prepare(const char *folder, const char *staged, GError **error)
{
    g_autofree char *path = g_build_filename(staged, NS_DATABASE, NULL);
    g_autoptr(NsDatabase) database = ns_database_open(path, true, error);
    if (!database || !ns_schema_apply(database, ns_schema_migrations, error) ||
        !ns_database_verify(database, error))
        return false;
    g_autofree char *present_path = g_build_filename(folder, NS_DATABASE, NULL);
    g_autoptr(NsDatabase) present = ns_database_open(present_path, false, NULL);
    raise_setting(database, present, "epoch", EPOCH_GAP + ns_random_id() % EPOCH_GAP);
    raise_setting(database, present, "last step", STEP_GAP);
    raise_setting(database, present, "last job", JOB_GAP);
    ns_database_run(database, "REPLACE INTO settings VALUES ('restored', ?)",
                    NS_VALUES(NS_REAL((double)g_get_real_time() / 1e6)));
    return ns_database_check(database, error);
}

static bool swap(const char *folder, const char *staged, const char *replaced, GError **error)
{
    static const char *const files[] = { NS_DATABASE "-wal", NS_DATABASE "-shm", NS_DATABASE };
    for (size_t i = 0; i < G_N_ELEMENTS(large) + G_N_ELEMENTS(files); i++) {
        const char *name = i < G_N_ELEMENTS(large) ? large[i] : files[i - G_N_ELEMENTS(large)];
        if (!move(folder, replaced, name, error) || !move(staged, folder, name, error))
            return false;
    }
    return true;
}

bool ns_backup_restore(const char *folder, const char *backup, GError **error)
{
    g_autofree char *database = g_build_filename(backup, NS_DATABASE, NULL);
    g_autofree char *partial =
        g_build_filename(backup, NS_FOLDER_PARTIAL, NULL); /* which only a head's own folder has */
    g_autofree char *content = g_build_filename(backup, ".", NULL);
    g_autofree char *staged = g_build_filename(folder, UNFINISHED, NULL);
    g_autofree char *swapping = g_build_filename(folder, RESTORING, NULL);
    g_autofree char *moment = name_moment();
    g_autofree char *replaced = g_strdup_printf("%s/replaced-%s", folder, moment);
    if (!g_file_test(database, G_FILE_TEST_IS_REGULAR) || g_file_test(partial, G_FILE_TEST_EXISTS))
        return ns_fail(error, NS_ERROR_USAGE, "%s is no backup: that is a folder from `nsctl backup`",
                       backup);
    ns_remove_tree(staged);
    if (!ns_make_folder(staged, 0700, error) || !ns_copy_tree(content, staged, false, error) ||
        !prepare(folder, staged, error)) {
        ns_remove_tree(staged);
        g_prefix_error(error, "%s was not restored, and nothing has changed: ", backup);
        return false;
    }
    if (!ns_make_folder(swapping, 0700, error) || !ns_make_folder(replaced, 0700, error) ||
        !ns_sync_disk(folder, error) || !swap(folder, staged, replaced, error) ||
        !ns_sync_disk(folder, error))
        return false;
    ns_remove_tree(staged);
    rmdir(swapping);
    ns_say("%s is restored. Start the head again.", backup);
    if (rmdir(replaced) != 0)
        ns_say("what it has replaced is in %s; remove that when you no longer need it", replaced);
    return true;
}

bool ns_backup_check_whole(const char *folder, GError **error)
{
    g_autofree char *swapping = g_build_filename(folder, RESTORING, NULL);
    return !g_file_test(swapping, G_FILE_TEST_EXISTS) ||
           ns_fail(error, NS_ERROR_USAGE, "a restore of %s was cut short; run `nsctl restore` again", folder);
}

void ns_backup_mind_jobs(NsHead *head, NsDatabase *reader)
{
    double restored = ns_head_read_number(reader, "restored");
    g_autoptr(NsRows) rows =
        ns_database_query(reader,
                          "SELECT jobs.id, submitted FROM standings JOIN jobs ON jobs.id = job"
                          " WHERE finished IS NULL AND submitted < ?",
                          NS_VALUES(NS_REAL(restored)));
    bool is_first_start = head->alive < restored;
    while (ns_rows_next(rows)) {
        const NsJob *job = ns_jobs_with_id(head, ns_rows_int(rows));
        double age = restored - ns_rows_real(rows);
        if (job && job->step_spec.once && is_first_start) {
            ns_log("job %" PRIu64 " is cancelled: it has --once, and units may have started since the backup",
                   job->id);
            ns_jobs_cancel(head, job->id);
        } else if (job) {
            ns_jobs_defer(head, job->id, restored, age);
        }
    }
}
