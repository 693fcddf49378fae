#include "nsctl/publisher.h"

#include "common/host.h"
#include "common/quote.h"
#include "common/tree.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define SYNCED_ONE_BY_ONE 64 /* files; past that, one sync of the file system is quicker */

struct NsPublisher {
    uint64_t job;
    char *folder;
    NsNotice *notice;
    void *data;
    NsFd root;
    NsTree tree;
    GHashTable *written;  /* paths */
    GHashTable *unsynced; /* paths of files and folders, while they are few */
    uint8_t buffer[NS_CHUNK], other[NS_CHUNK];
};

/* One archive on its way in. */
typedef struct {
    NsPublisher *publisher;
    NsChannel *channel;
    uint64_t left;
    int64_t unit;
    GPtrArray *locked; /* new folders that forbid writing, as their mode and then their path */
} Arrival;

/* Where one entry goes. */
typedef struct {
    char *path;
    const char *name;
    int parent;
    char draft[40]; /* its name until it is complete, or "" */
} Spot;

static const Spot *volatile unfinished;

static void remove_draft_and_end(int number)
{
    if (unfinished)
        unlinkat(unfinished->parent, unfinished->draft, 0);
    raise(number);
}

/* Signals that would end nsctl must not leave half a file behind. Those that it catches unwind by themselves.
 */
static void tidy_up_on_signals(void)
{
    static const int numbers[] = { SIGHUP, SIGINT, SIGTERM, SIGPIPE };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaction(
                numbers[i],
                &(struct sigaction){ .sa_handler = remove_draft_and_end, .sa_flags = (int)SA_RESETHAND },
                NULL);
    }
}

NsPublisher *ns_publisher_new(uint64_t job, const char *folder, NsNotice *notice, void *data)
{
    tidy_up_on_signals();
    NsPublisher *publisher = g_new(NsPublisher, 1);
    publisher->job = job;
    publisher->folder = g_strdup(folder);
    publisher->notice = notice;
    publisher->data = data;
    publisher->root = -1;
    publisher->tree = (NsTree){ .parent = -1 };
    publisher->written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    publisher->unsynced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return publisher;
}

void ns_publisher_free(NsPublisher *publisher)
{
    ns_tree_forget(&publisher->tree);
    ns_fd_close(&publisher->root);
    g_hash_table_unref(publisher->written);
    g_hash_table_unref(publisher->unsynced);
    g_free(publisher->folder);
    g_free(publisher);
}

uint64_t ns_publisher_count(const NsPublisher *publisher)
{
    return g_hash_table_size(publisher->written);
}

static void clear_spot(Spot *spot)
{
    if (*spot->draft)
        unlinkat(spot->parent, spot->draft, 0);
    unfinished = NULL;
    g_free(spot->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Spot, clear_spot)

static void tell(const NsPublisher *publisher, const char *path, const char *what, const char *other)
{
    g_autofree char *first = ns_quote(path);
    g_autofree char *second = other ? ns_quote(other) : g_strdup("");
    g_autofree char *text = g_strconcat(first, what, second, NULL);
    publisher->notice(publisher->data, text);
}

static bool fail_writing(const NsPublisher *publisher, const char *path, GError **error)
{
    int cause = errno;
    g_autofree char *whole = g_build_filename(publisher->folder, path, NULL);
    g_autofree char *shown = ns_quote(whole);
    return ns_fail(error, NS_ERROR_FAILED,
                   "cannot write %s: %s. The head keeps the files; `nsctl fetch --to DIR %" PRIu64
                   "` puts them elsewhere",
                   shown, g_strerror(cause), publisher->job);
}

static bool take(Arrival *arrival, void *data, size_t size, GError **error)
{
    if (size > arrival->left)
        return ns_fail(error, NS_ERROR_FAILED, "the files of unit %" PRId64 " are malformed", arrival->unit);
    arrival->left -= size;
    return ns_channel_read(arrival->channel, data, size, error);
}

static bool is_folder(int parent, const char *name)
{
    struct stat status;
    return fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
}

static bool is_blocked(const Spot *spot, const NsEntry *entry)
{
    if (spot->parent < 0)
        return errno == ENOTDIR || errno == ELOOP;
    bool taken = faccessat(spot->parent, spot->name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
    return taken && is_folder(spot->parent, spot->name) != (entry->type == NS_ENTRY_FOLDER);
}

/* What cannot go to its own place, because a link or something of another kind is in the way, goes to the
 * same place in a folder named after the job. */
static bool find_spot(NsPublisher *publisher, const NsEntry *entry, Spot *spot, GError **error)
{
    spot->path = g_strdup(entry->path);
    spot->parent = ns_tree_parent(&publisher->tree, spot->path, true, &spot->name);
    if (is_blocked(spot, entry)) {
        g_free(spot->path);
        spot->path = g_strdup_printf("nodesense-%" PRIu64 "/%s", publisher->job, entry->path);
        tell(publisher, entry->path, " has a link, a file or a folder in its way, so it is in ", spot->path);
        spot->parent = ns_tree_parent(&publisher->tree, spot->path, true, &spot->name);
    }
    return spot->parent >= 0 || fail_writing(publisher, spot->path, error);
}

static bool write_draft(Arrival *arrival, const NsEntry *entry, Spot *spot, GError **error)
{
    NsPublisher *publisher = arrival->publisher;
    g_snprintf(spot->draft, sizeof spot->draft, ".nodesense-%" PRIx64 ".tmp", ns_random_id());
    unfinished = spot;
    if (entry->type == NS_ENTRY_LINK)
        return symlinkat(entry->text, spot->parent, spot->draft) == 0 ||
               fail_writing(publisher, spot->path, error);
    g_auto(NsFd) fd = openat(spot->parent, spot->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_writing(publisher, spot->path, error);
    for (uint64_t done = 0; done < entry->size; done += NS_CHUNK) {
        size_t count = MIN(entry->size - done, NS_CHUNK);
        if (!take(arrival, publisher->buffer, count, error))
            return false;
        if (!ns_write_all(fd, publisher->buffer, count))
            return fail_writing(publisher, spot->path, error);
    }
    fchmod(fd, entry->mode); /* not every file system has modes */
    return close(ns_fd_steal(&fd)) == 0 || fail_writing(publisher, spot->path, error);
}

static bool is_identical(NsPublisher *publisher, const Spot *spot, const NsEntry *entry,
                         const struct stat *old)
{
    if (entry->type == NS_ENTRY_LINK) {
        ssize_t length = readlinkat(spot->parent, spot->name, (char *)publisher->buffer, NS_CHUNK);
        return length == (ssize_t)strlen(entry->text) &&
               memcmp(publisher->buffer, entry->text, (size_t)length) == 0;
    }
    if (!S_ISREG(old->st_mode) || (uint64_t)old->st_size != entry->size)
        return false;
    g_auto(NsFd) ours = openat(spot->parent, spot->draft, O_RDONLY | O_CLOEXEC);
    g_auto(NsFd) theirs = openat(spot->parent, spot->name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    for (uint64_t done = 0; done < entry->size; done += NS_CHUNK) {
        size_t count = MIN(entry->size - done, NS_CHUNK);
        if (read(ours, publisher->buffer, count) != (ssize_t)count ||
            read(theirs, publisher->other, count) != (ssize_t)count ||
            memcmp(publisher->buffer, publisher->other, count) != 0)
            return false;
    }
    return true;
}

/* The spot's path with a suffix. A name that has no room for one is shortened, and keeps a hash of itself. */
static char *with_suffix(const Spot *spot, const char *suffix)
{
    if (strlen(spot->name) + strlen(suffix) <= NAME_MAX)
        return g_strconcat(spot->path, suffix, NULL);
    return g_strdup_printf("%.*s~%08x%s", (int)(spot->name - spot->path) + NAME_MAX / 2, spot->path,
                           g_str_hash(spot->name), suffix);
}

/* A second name first, so that the path is never empty. */
static bool back_up(NsPublisher *publisher, const Spot *spot)
{
    for (unsigned number = 1;; number++) {
        g_autofree char *suffix = g_strdup_printf(".~%u~", number);
        g_autofree char *path = with_suffix(spot, suffix);
        const char *name = path + (spot->name - spot->path);
        if (faccessat(spot->parent, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
            continue;
        if (linkat(spot->parent, spot->name, spot->parent, name, 0) != 0 &&
            (errno == EEXIST || renameat(spot->parent, spot->name, spot->parent, name) != 0))
            return false;
        tell(publisher, spot->path, " was there already; the old one is kept as ", path);
        return true;
    }
}

static void rename_for_unit(const Arrival *arrival, Spot *spot)
{
    g_autofree char *before = spot->path;
    g_autofree char *suffix = g_strdup_printf(".unit-%" PRId64, arrival->unit);
    spot->path = with_suffix(spot, suffix);
    spot->name = spot->path + (spot->name - before);
    tell(arrival->publisher, before, " came from more than one subtask, and they differ; the later one is ",
         spot->path);
}

static void note_unsynced(NsPublisher *publisher, const char *path)
{
    g_autofree char *above = g_strdup(path);
    for (char *end = strchr(above, '\0'); end && g_hash_table_size(publisher->unsynced) <= SYNCED_ONE_BY_ONE;
         end = strrchr(above, '/')) {
        *end = '\0';
        g_hash_table_add(publisher->unsynced, g_strdup(above));
    }
}

static bool settle(Arrival *arrival, const NsEntry *entry, Spot *spot, GError **error)
{
    NsPublisher *publisher = arrival->publisher;
    struct stat old;
    bool in_the_way = fstatat(spot->parent, spot->name, &old, AT_SYMLINK_NOFOLLOW) == 0 &&
                      !is_identical(publisher, spot, entry, &old);
    if (in_the_way && g_hash_table_contains(publisher->written, spot->path)) {
        rename_for_unit(arrival, spot);
        return settle(arrival, entry, spot, error);
    }
    if ((in_the_way && !back_up(publisher, spot)) ||
        renameat(spot->parent, spot->draft, spot->parent, spot->name) != 0)
        return fail_writing(publisher, spot->path, error);
    *spot->draft = '\0';
    g_hash_table_add(publisher->written, g_strdup(spot->path));
    note_unsynced(publisher, spot->path);
    return true;
}

/* A folder that is there keeps its own mode. One that forbids writing is unlocked until the archive's end. */
static bool make_folder(Arrival *arrival, const NsEntry *entry, const Spot *spot, GError **error)
{
    struct stat status;
    bool is_new = mkdirat(spot->parent, spot->name, 0700) == 0;
    if (!is_new && (errno != EEXIST || fstatat(spot->parent, spot->name, &status, AT_SYMLINK_NOFOLLOW) != 0))
        return fail_writing(arrival->publisher, spot->path, error);
    mode_t mode = is_new ? entry->mode : status.st_mode & 07777;
    bool locked = (mode & 0700) != 0700 && (is_new || mode == entry->mode);
    if (is_new || locked)
        fchmodat(spot->parent, spot->name, mode | 0700, 0);
    if (locked)
        g_ptr_array_add(arrival->locked, g_strdup_printf("%03o%s", mode, spot->path));
    note_unsynced(arrival->publisher, spot->path);
    return true;
}

static bool publish(Arrival *arrival, const NsEntry *entry, GError **error)
{
    NsPublisher *publisher = arrival->publisher;
    if (entry->type == NS_ENTRY_SKIPPED ||
        (entry->type == NS_ENTRY_LINK && !ns_link_stays_inside(entry->path, entry->text))) {
        tell(publisher, entry->path,
             " was not returned: it is a link that points outside the job's folder, a pipe, a socket or a "
             "device",
             NULL);
        return true;
    }
    g_auto(Spot) spot = { .draft = "" };
    if (!find_spot(publisher, entry, &spot, error))
        return false;
    if (entry->type == NS_ENTRY_FOLDER)
        return make_folder(arrival, entry, &spot, error);
    return write_draft(arrival, entry, &spot, error) && settle(arrival, entry, &spot, error);
}

static bool take_entry(Arrival *arrival, GError **error)
{
    g_autofree uint8_t *record = g_malloc(NS_ENTRY_HEADER + UINT16_MAX);
    if (!take(arrival, record, NS_ENTRY_HEADER, error))
        return false;
    NsBytes rest = { record, ns_entry_size(record) };
    NsEntry entry;
    if (!take(arrival, record + NS_ENTRY_HEADER, rest.size - NS_ENTRY_HEADER, error))
        return false;
    if (!ns_entry_take(&rest, &entry) || entry.type == NS_ENTRY_BLOB)
        return ns_fail(error, NS_ERROR_FAILED,
                       "the files of unit %" PRId64 " are malformed, or lie outside the job's folder",
                       arrival->unit);
    return publish(arrival, &entry, error);
}

bool ns_publisher_take(NsPublisher *publisher, const NsReturn *header, NsChannel *channel, GError **error)
{
    if (!publisher->folder)
        publisher->folder = g_strdup(header->folder);
    if (publisher->root < 0 && (publisher->tree.root = publisher->root =
                                    open(publisher->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return fail_writing(publisher, "", error);
    g_autoptr(GPtrArray) locked = g_ptr_array_new_with_free_func(g_free);
    Arrival arrival = { publisher, channel, header->size, header->label.first, locked };
    ns_tree_forget(&publisher->tree); /* the user may have moved things since the last archive */
    while (arrival.left)
        if (!take_entry(&arrival, error))
            return false;
    for (guint i = locked->len; i-- > 0;) {
        const char *note = g_ptr_array_index(locked, i);
        g_auto(NsFd) fd = ns_tree_open(&publisher->tree, note + 3);
        fchmod(fd, (mode_t)((note[0] - '0') << 6 | (note[1] - '0') << 3 | (note[2] - '0')));
    }
    return true;
}

bool ns_publisher_sync(NsPublisher *publisher, GError **error)
{
    if (publisher->root < 0)
        return true;
    g_autoptr(GHashTable) unsynced = publisher->unsynced;
    publisher->unsynced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_hash_table_size(unsynced) > SYNCED_ONE_BY_ONE)
        return syncfs(publisher->root) == 0 || fail_writing(publisher, "", error);
    GHashTableIter each;
    g_hash_table_iter_init(&each, unsynced);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);) {
        g_auto(NsFd) fd = ns_tree_open(&publisher->tree, path);
        if (fd >= 0 && fsync(fd) != 0 && errno != EINVAL)
            return fail_writing(publisher, path, error);
    }
    return fsync(publisher->root) == 0 || errno == EINVAL || fail_writing(publisher, "", error);
}
