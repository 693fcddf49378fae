#include "nsctl/snapshot.h"

#include "common/architecture.h"
#include "common/quote.h"
#include "common/tree.h"
#include "nsctl/client.h"

#include <fcntl.h>
#include <unistd.h>

#define MEAN_PACK (1U << 20) /* bytes */
#define ENTRY_WEIGHT \
    512 /* bytes that a file counts for beside its own, so that a pack's files are bounded too */
#define MOST_HEAVY 16
#define DEEPEST 200

typedef struct {
    uint64_t key, size;
} Weight;

struct NsSnapshot {
    NsCourier *courier;
    NsBinaryFound *found;
    void *data;
    GByteArray *manifest;
    GByteArray *pack, *packed; /* small files' data and entries, until their blob is complete */
    GArray *heavy;
    uint64_t size;
    bool timeless;
};

/* Where a walk is. */
typedef struct {
    GString *source, *path;
    size_t top;    /* the length of `path` at the folder that links must stay in */
    GArray *above; /* struct stat, of each folder on the way */
} Walk;

NsSnapshot *ns_snapshot_new(NsCourier *courier, NsBinaryFound *found, void *data)
{
    NsSnapshot *snapshot = g_new(NsSnapshot, 1);
    *snapshot = (NsSnapshot){ courier,
                              found,
                              data,
                              g_byte_array_new(),
                              g_byte_array_new(),
                              g_byte_array_new(),
                              g_array_new(FALSE, FALSE, sizeof(Weight)),
                              0 };
    return snapshot;
}

void ns_snapshot_free(NsSnapshot *snapshot)
{
    g_byte_array_unref(snapshot->manifest);
    g_byte_array_unref(snapshot->pack);
    g_byte_array_unref(snapshot->packed);
    g_array_unref(snapshot->heavy);
    g_free(snapshot);
}

void ns_snapshot_drop_times(NsSnapshot *snapshot)
{
    snapshot->timeless = true;
}

static bool fail(const Walk *walk, const char *cause, GError **error)
{
    const char *system = errno ? g_strerror(errno) : "it changed while it was being read";
    g_autofree char *shown = ns_quote(walk->source->str);
    return ns_fail(error, NS_ERROR_USAGE, "cannot ship %s: %s", shown, cause ? cause : system);
}

static void name_blob(NsSnapshot *snapshot, const NsDigest *digest, uint64_t size, int64_t modified)
{
    ns_entry_put(snapshot->manifest, &(NsEntry){ NS_ENTRY_BLOB, .modified = modified, .size = size,
                                                 .digest = ns_digest_bytes(digest) });
    snapshot->size += size;
    if (size >= NS_HEAVY)
        g_array_append_vals(snapshot->heavy, &(Weight){ ns_digest_key(digest), size }, 1);
}

static bool close_pack(NsSnapshot *snapshot, GError **error)
{
    g_autoptr(GBytes) content = g_bytes_new(snapshot->pack->data, snapshot->pack->len);
    NsDigest digest = ns_digest_of(ns_bytes_of(content));
    size_t size = snapshot->pack->len;
    if (size)
        name_blob(snapshot, &digest, size, 0);
    g_byte_array_append(snapshot->manifest, snapshot->packed->data, snapshot->packed->len);
    g_byte_array_set_size(snapshot->pack, 0);
    g_byte_array_set_size(snapshot->packed, 0);
    return !size || ns_courier_add(snapshot->courier, &digest, size, content, NULL, error);
}

/* Packs end where a hash of the path says so, and not at a count. So a file that is added or changed alters
 * its own pack only, and the nodes keep the rest. */
static bool ends_pack(const NsSnapshot *snapshot, const NsEntry *entry)
{
    uint64_t mixed = g_str_hash(entry->path) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return mixed % MEAN_PACK < entry->size + ENTRY_WEIGHT || snapshot->pack->len + NS_OWN_BLOB > NS_MAX_PACK;
}

static bool add_small(NsSnapshot *snapshot, const Walk *walk, int fd, NsEntry *entry, GError **error)
{
    entry->offset = snapshot->pack->len;
    g_byte_array_set_size(snapshot->pack, (guint)(entry->offset + entry->size));
    errno = 0;
    if (entry->size && read(fd, snapshot->pack->data + entry->offset, entry->size) != (ssize_t)entry->size)
        return fail(walk, NULL, error);
    ns_entry_put(snapshot->packed, entry);
    return !ends_pack(snapshot, entry) || close_pack(snapshot, error);
}

static bool add_large(NsSnapshot *snapshot, const Walk *walk, int fd, const NsEntry *entry, GError **error)
{
    g_autoptr(NsHasher) hasher = ns_hasher_new();
    if (!ns_hasher_add_file(hasher, fd, entry->size))
        return fail(walk, NULL, error);
    NsDigest digest = ns_hasher_digest(hasher);
    name_blob(snapshot, &digest, entry->size, entry->modified);
    ns_entry_put(snapshot->manifest, entry);
    return ns_courier_add(snapshot->courier, &digest, entry->size, NULL, walk->source->str, error);
}

static bool add_file(NsSnapshot *snapshot, const Walk *walk, int fd, NsEntry *entry, GError **error)
{
    uint8_t start[NS_ELF_HEADER];
    if ((entry->mode & 0111) && pread(fd, start, sizeof start, 0) == sizeof start) {
        const char *architecture = ns_architecture_of((NsBytes){ start, sizeof start });
        if (architecture)
            snapshot->found(snapshot->data, entry->path, architecture);
    }
    return entry->size < NS_OWN_BLOB ? add_small(snapshot, walk, fd, entry, error)
                                     : add_large(snapshot, walk, fd, entry, error);
}

static bool add_at(NsSnapshot *snapshot, Walk *walk, int folder, const char *name, GError **error);

static bool add_children(NsSnapshot *snapshot, Walk *walk, int fd, const struct stat *status, GError **error)
{
    for (guint i = 0; i < walk->above->len; i++) {
        const struct stat *above = &g_array_index(walk->above, struct stat, i);
        if (above->st_dev == status->st_dev && above->st_ino == status->st_ino)
            return fail(walk, "it is a link that leads round in a circle", error);
    }
    g_autoptr(GPtrArray) names = ns_list_folder(fd);
    if (!names)
        return fail(walk, NULL, error);
    Walk here = *walk;
    size_t source_length = walk->source->len;
    size_t path_length = walk->path->len;
    g_array_append_vals(walk->above, status, 1);
    for (guint i = 0; i < names->len; i++) {
        const char *name = g_ptr_array_index(names, i);
        g_string_append(g_string_append_c(g_string_truncate(walk->source, source_length), '/'), name);
        g_string_append(g_string_append(g_string_truncate(walk->path, path_length), path_length ? "/" : ""),
                        name);
        walk->top = here.top;
        if (!add_at(snapshot, walk, fd, name, error))
            return false;
    }
    g_array_set_size(walk->above, walk->above->len - 1);
    return true;
}

static bool add_followed(NsSnapshot *snapshot, Walk *walk, int folder, const char *name, struct stat *status,
                         GError **error)
{
    if (!S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode))
        return fail(walk, "it is a pipe, a socket or a device", error);
    g_auto(NsFd) fd = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return fail(walk, NULL, error);
    NsEntry entry = ns_entry_for(walk->path->str, status);
    if (snapshot->timeless)
        entry.modified = NS_TIMELESS;
    if (entry.type == NS_ENTRY_FILE)
        return add_file(snapshot, walk, fd, &entry, error);
    if (*entry.path)
        ns_entry_put(snapshot->packed, &entry);
    return add_children(snapshot, walk, fd, status, error);
}

static bool add_at(NsSnapshot *snapshot, Walk *walk, int folder, const char *name, GError **error)
{
    struct stat status;
    char target[PATH_MAX];
    if (ns_interrupted)
        return ns_fail(error, NS_ERROR_FAILED, "interrupted");
    if (walk->path->len >= PATH_MAX || walk->above->len > DEEPEST)
        return fail(walk, "it lies too deep", error);
    if (snapshot->manifest->len > NS_MAX_MANIFEST)
        return fail(walk, "the job has too many input files; pack them into an archive", error);
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return fail(walk, NULL, error);
    if (S_ISLNK(status.st_mode)) {
        ssize_t length = readlinkat(folder, name, target, sizeof target - 1);
        target[MAX(length, 0)] = '\0';
        bool named = !walk->above->len;
        bool dangles = fstatat(folder, name, &status, 0) != 0;
        if (named && dangles)
            return fail(walk, NULL, error);
        if (!named &&
            (dangles || ns_link_stays_inside(walk->path->str + walk->top + (walk->top > 0), target))) {
            ns_entry_put(snapshot->packed, &(NsEntry){ NS_ENTRY_LINK, walk->path->str, .text = target });
            return true;
        }
        walk->top = walk->path->len;
    }
    return add_followed(snapshot, walk, folder, name, &status, error);
}

bool ns_snapshot_add(NsSnapshot *snapshot, const char *source, const char *path, GError **error)
{
    g_autoptr(GString) from = g_string_new(source);
    g_autoptr(GString) to = g_string_new(path);
    g_autoptr(GArray) above = g_array_new(FALSE, FALSE, sizeof(struct stat));
    /* A folder's packs are its own, so that other jobs that ship it share them. */
    bool is_folder = g_file_test(source, G_FILE_TEST_IS_DIR);
    return (!is_folder || close_pack(snapshot, error)) &&
           add_at(snapshot, &(Walk){ from, to, to->len, above }, AT_FDCWD, source, error) &&
           (!is_folder || close_pack(snapshot, error));
}

void ns_snapshot_add_empty_folder(NsSnapshot *snapshot, const char *path)
{
    ns_entry_put(snapshot->packed, &(NsEntry){ NS_ENTRY_FOLDER, path, 0755 });
}

static int compare_weights(const void *left, const void *right)
{
    uint64_t a = ((const Weight *)left)->size;
    uint64_t b = ((const Weight *)right)->size;
    return (a < b) - (a > b);
}

/* Many blobs of a large folder are stood for by the few that are named. */
static void list_heavy(const NsSnapshot *snapshot, GByteArray *heavy)
{
    const Weight *weights = (const Weight *)snapshot->heavy->data;
    guint count = MIN(snapshot->heavy->len, MOST_HEAVY);
    uint64_t rest = 0;
    for (guint i = count; i < snapshot->heavy->len; i++)
        rest += weights[i].size;
    for (guint i = 0; i < count; i++) {
        ns_numbers_add(heavy, weights[i].key);
        ns_numbers_add(heavy, weights[i].size + rest / count);
    }
}

bool ns_snapshot_finish(NsSnapshot *snapshot, NsBundle *bundle, GByteArray *heavy, GError **error)
{
    *bundle = (NsBundle){ 0 };
    if (!close_pack(snapshot, error))
        return false;
    if (!snapshot->manifest->len)
        return true;
    g_array_sort(snapshot->heavy, compare_weights);
    if (heavy)
        list_heavy(snapshot, heavy);
    g_autoptr(GBytes) manifest = g_bytes_new(snapshot->manifest->data, snapshot->manifest->len);
    *bundle = (NsBundle){ ns_digest_of(ns_bytes_of(manifest)), snapshot->size + snapshot->manifest->len,
                          snapshot->heavy->len ? g_array_index(snapshot->heavy, Weight, 0).key : 0 };
    return ns_courier_add(snapshot->courier, &bundle->manifest, snapshot->manifest->len, manifest, NULL,
                          error);
}
