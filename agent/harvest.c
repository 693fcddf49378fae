/* Finds what an attempt made or changed, and writes the archive of it. No link is ever followed. */
#include "agent/patterns.h"
#include "agent/places.h"
#include "agent/sandbox_state.h"
#include "common/quantity.h"
#include "common/quote.h"

#include <fcntl.h>
#include <unistd.h>

#define DEEPEST 256

static bool fail_reading(const char *path, GError **error)
{
    g_autofree char *shown = ns_quote(*path ? path : ".");
    return ns_fail(error, NS_ERROR_FAILED, "cannot read its output %.1000s: %s", shown,
                   errno ? g_strerror(errno) : "it has changed");
}

/* A task can set a file's mtime back, but not its ctime. A lease has kept a link's content as it was, and its
 * mode and times may be another task's doing. */
static bool is_unchanged(const Staged *staged, const struct stat *now)
{
    const struct stat *then = &staged->status;
    if (staged->linked)
        return now->st_ino == then->st_ino;
    return now->st_mode == then->st_mode &&
           (S_ISDIR(now->st_mode) || (now->st_ino == then->st_ino && now->st_size == then->st_size &&
                                      ns_nanoseconds(now->st_mtim) == ns_nanoseconds(then->st_mtim) &&
                                      ns_nanoseconds(now->st_ctim) == ns_nanoseconds(then->st_ctim)));
}

static bool survey_folder(NsSandbox *sandbox, int folder, GString *path, unsigned depth, GError **error)
{
    g_autoptr(GPtrArray) names = folder < 0 ? NULL : ns_list_folder(folder);
    if (!names)
        return fail_reading(path->str, error);
    size_t length = path->len;
    for (guint i = 0; i < names->len; i++) {
        const char *name = g_ptr_array_index(names, i);
        g_string_append(g_string_append(g_string_truncate(path, length), length ? "/" : ""), name);
        Change change = { 0 };
        errno = ENAMETOOLONG;
        if (path->len >= PATH_MAX || depth == DEEPEST ||
            fstatat(folder, name, &change.status, AT_SYMLINK_NOFOLLOW) != 0)
            return fail_reading(path->str, error);
        Staged *staged = g_hash_table_lookup(sandbox->staged, path->str);
        if (!staged || !(staged->seen = is_unchanged(staged, &change.status))) {
            change.path = g_strdup(path->str);
            g_array_append_val(sandbox->changes, change);
        }
        if (!S_ISDIR(change.status.st_mode))
            continue;
        g_auto(NsFd) inner = ns_open_folder_at(folder, name);
        if (!survey_folder(sandbox, inner, path, depth + 1, error))
            return false;
    }
    return true;
}

static void unsee(void *path, void *staged, void *unused)
{
    ((Staged *)staged)->seen = false;
}

bool harvest_survey(NsSandbox *sandbox, GError **error)
{
    g_autoptr(GString) path = g_string_new(NULL);
    ns_tree_forget(&sandbox->tree);
    g_array_set_size(sandbox->changes, 0);
    g_hash_table_foreach(sandbox->staged, unsee, NULL);
    return sandbox->surveyed = survey_folder(sandbox, sandbox->files, path, 0, error);
}

typedef struct {
    NsSandbox *sandbox;
    NsCapture *archive;
    GByteArray *header;
    bool declared;
    uint64_t files;
    int fd; /* to write to, if there is no `archive` */
} Harvest;

static bool put_timeless(Harvest *harvest, NsEntry entry, int fd, GError **error)
{
    entry.modified = NS_TIMELESS;
    ns_entry_put(g_byte_array_set_size(harvest->header, 0), &entry);
    return (ns_write_all(harvest->fd, harvest->header->data, harvest->header->len) &&
            ns_copy_bytes(fd, harvest->fd, entry.size)) ||
           fail_reading(entry.path, error);
}

/* The spool is the runner's, so the account's rights are set aside while it may have to be opened. */
static bool put(Harvest *harvest, const NsEntry *entry, int fd, GError **error)
{
    if (!harvest->archive)
        return put_timeless(harvest, *entry, fd, error);
    ns_entry_put(g_byte_array_set_size(harvest->header, 0), entry);
    harvest->files++;
    uint64_t limit = harvest->sandbox->step->max_output;
    if (harvest->archive->size + harvest->header->len + entry->size > limit)
        return ns_fail(error, NS_ERROR_FAILED, "the files that it made take more than %s; see --max-output",
                       ns_size_text(limit).text);
    bool opens_spool = harvest->archive->file < 0 &&
                       harvest->archive->size + harvest->header->len + entry->size > NS_INLINE_OUTPUT;
    if (opens_spool)
        ns_account_give_back(harvest->sandbox->account);
    bool written =
        ns_capture_append(harvest->archive, ns_bytes_of_array(harvest->header), fd, entry->size, error);
    if (opens_spool)
        ns_account_borrow(harvest->sandbox->account);
    return written;
}

static bool skip(Harvest *harvest, const char *path, const char *cause, GError **error)
{
    g_autofree char *shown = ns_quote(path);
    if (harvest->declared)
        return ns_fail(error, NS_ERROR_FAILED, "its output %s %s", shown, cause);
    return put(harvest, &(NsEntry){ NS_ENTRY_SKIPPED, path, .text = cause }, -1, error);
}

static bool put_link(Harvest *harvest, const NsEntry *entry, GError **error)
{
    char target[PATH_MAX] = "";
    const char *name;
    int parent = ns_tree_parent(&harvest->sandbox->tree, entry->path, false, &name);
    if (parent < 0 || readlinkat(parent, name, target, sizeof target - 1) < 0)
        return fail_reading(entry->path, error);
    if (!ns_link_stays_inside(entry->path, target))
        return skip(harvest, entry->path, "is a link that points outside the job's folder", error);
    return put(harvest, &(NsEntry){ NS_ENTRY_LINK, entry->path, .text = target }, -1, error);
}

static bool put_change(Harvest *harvest, const Change *change, GError **error)
{
    NsEntry entry = ns_entry_for(change->path, &change->status);
    if (entry.type == NS_ENTRY_FOLDER)
        return put(harvest, &entry, -1, error);
    if (entry.type == NS_ENTRY_LINK)
        return put_link(harvest, &entry, error);
    if (!S_ISREG(change->status.st_mode))
        return skip(harvest, change->path, "is a pipe, a socket or a device", error);
    g_auto(NsFd) fd = ns_tree_open(&harvest->sandbox->tree, change->path);
    return fd < 0 ? fail_reading(change->path, error) : put(harvest, &entry, fd, error);
}

static bool put_all(Harvest *harvest, const NsSubtask *subtask, GError **error)
{
    NsSandbox *sandbox = harvest->sandbox;
    g_autoptr(NsPatterns) patterns = harvest->declared ? ns_patterns_new(sandbox->step, subtask) : NULL;
    for (guint i = 0; i < sandbox->changes->len; i++) {
        const Change *change = &g_array_index(sandbox->changes, Change, i);
        bool wanted = patterns ? ns_patterns_match(patterns, change->path)
                               : g_strcmp0(change->path, sandbox->checkpoint) != 0;
        if (wanted && !put_change(harvest, change, error))
            return false;
    }
    const char *unmet = patterns ? ns_patterns_unmet(patterns) : NULL;
    g_autofree char *shown = unmet ? ns_quote(unmet) : NULL;
    return !unmet || ns_fail(error, NS_ERROR_FAILED,
                             "it exited with status 0, but did not make its output %.1000s", shown);
}

bool ns_sandbox_harvest(NsSandbox *sandbox, const NsSubtask *subtask, NsCapture *archive, uint64_t *files,
                        GError **error)
{
    g_autoptr(GByteArray) header = g_byte_array_new();
    Harvest harvest = { sandbox, archive, header, sandbox->step->outputs.size > 0, 0 };
    ns_account_borrow(sandbox->account);
    bool harvested = harvest_survey(sandbox, error) && put_all(&harvest, subtask, error);
    ns_account_give_back(sandbox->account);
    *files = harvest.files;
    return harvested;
}

int harvest_pack_folder(NsSandbox *sandbox, const char *path, GError **error)
{
    if (!sandbox->surveyed && !harvest_survey(sandbox, error))
        return -1;
    g_auto(NsFd) fd =
        openat(sandbox->home, NS_SANDBOX_TMP, O_TMPFILE | O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0600);
    g_autoptr(GByteArray) header = g_byte_array_new();
    Harvest harvest = { sandbox, NULL, header, true, .fd = fd };
    bool packed = fd >= 0 || fail_reading(path, error);
    size_t length = strlen(path);
    for (guint i = 0; packed && i < sandbox->changes->len; i++) {
        const Change *change = &g_array_index(sandbox->changes, Change, i);
        if (strncmp(change->path, path, length) == 0 && strchr("/", change->path[length]))
            packed = put_change(&harvest, change, error);
    }
    return packed ? ns_fd_steal(&fd) : -1;
}
