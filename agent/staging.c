/* Puts inputs from the cache into a sandbox, checking them on the way. Files are made with the account's
 * rights, and the cache is opened with the runner's. */
#include "agent/places.h"
#include "agent/sandbox_state.h"
#include "agent/spool.h"
#include "common/flow/portion.h"
#include "common/quote.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

typedef struct {
    NsSandbox *sandbox;
    bool common, may_link;
    NsEntry blob;    /* the latest that the manifest has named */
    GBytes *pack;    /* its content, once a small file has needed it */
    GArray *folders; /* NsEntry: their modes are set last, since one may forbid writing */
} Pass;

static char *path_of(const NsSandbox *sandbox, const NsDigest *digest)
{
    return ns_place_of_blob(sandbox->state, sandbox->user, digest);
}

static bool fail_damaged(const char *path, GError **error)
{
    unlink(path);
    return ns_fail(error, NS_ERROR_NO_HEAD, "an input is damaged in the node's cache");
}

static bool fail_placing(const char *path, GError **error)
{
    g_autofree char *shown = ns_quote(path);
    return ns_fail_errno(error, NS_ERROR_FAILED, "the node cannot put %s into the sandbox", shown);
}

static GBytes *read_blob(const NsSandbox *sandbox, const NsDigest *digest, GError **error)
{
    g_autofree char *path = path_of(sandbox, digest);
    char *data;
    gsize size;
    g_autoptr(GBytes) content =
        g_file_get_contents(path, &data, &size, NULL) ? g_bytes_new_take(data, size) : NULL;
    NsDigest found = content ? ns_digest_of(ns_bytes_of(content)) : (NsDigest){ { 0 } };
    if (content && ns_digest_equal(&found, digest))
        return g_steal_pointer(&content);
    fail_damaged(path, error);
    return NULL;
}

static Staged *record(const Pass *pass, const char *path)
{
    Staged *staged = g_new0(Staged, 1);
    staged->path = g_strdup(path);
    staged->common = pass->common;
    g_hash_table_replace(pass->sandbox->staged, staged->path, staged);
    return staged;
}

static Staged *record_at(const Pass *pass, const char *path, int parent, const char *name)
{
    Staged *staged = record(pass, path);
    return fstatat(parent, name, &staged->status, AT_SYMLINK_NOFOLLOW) == 0 ? staged : NULL;
}

static bool make_folder(const Pass *pass, const char *path);

static int parent_of(const Pass *pass, const char *path, const char **name)
{
    const char *slash = strrchr(path, '/');
    g_autofree char *above = slash ? g_strndup(path, (gsize)(slash - path)) : NULL;
    return !above || make_folder(pass, above) ? ns_tree_parent(&pass->sandbox->tree, path, false, name) : -1;
}

static bool make_folder(const Pass *pass, const char *path)
{
    if (g_hash_table_contains(pass->sandbox->staged, path))
        return true;
    const char *name;
    int parent = parent_of(pass, path, &name);
    return parent >= 0 && mkdirat(parent, name, 0755) == 0 && record_at(pass, path, parent, name);
}

static bool make_link(const Pass *pass, const NsEntry *entry)
{
    const char *name;
    int parent = parent_of(pass, entry->path, &name);
    return parent >= 0 && symlinkat(entry->text, parent, name) == 0 &&
           record_at(pass, entry->path, parent, name);
}

static int create(const Pass *pass, const NsEntry *entry)
{
    const char *name;
    int parent = parent_of(pass, entry->path, &name);
    return parent < 0 ? -1 : openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, entry->mode);
}

static bool set_time(int fd, const NsEntry *entry)
{
    return futimens(fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, ns_entry_time(entry) }) == 0;
}

static bool complete(const Pass *pass, int fd, const NsEntry *entry)
{
    return set_time(fd, entry) && fstat(fd, &record(pass, entry->path)->status) == 0;
}

static bool add_small(Pass *pass, const NsEntry *entry, GError **error)
{
    const NsAccount *account = pass->sandbox->account;
    if (entry->size && !pass->pack) {
        ns_account_give_back(account);
        pass->pack = read_blob(pass->sandbox, ns_digests_at(pass->blob.digest, 0), error);
        ns_account_borrow(account);
        if (!pass->pack)
            return false;
    }
    NsBytes pack = entry->size ? ns_bytes_of(pass->pack) : (NsBytes){ NULL, 0 };
    if (entry->size && (entry->offset > pack.size || entry->size > pack.size - entry->offset))
        return ns_fail(error, NS_ERROR_FAILED, "the list of inputs is malformed");
    g_auto(NsFd) fd = create(pass, entry);
    return (fd >= 0 && (!entry->size || ns_write_all(fd, pack.data + entry->offset, entry->size)) &&
            complete(pass, fd, entry)) ||
           fail_placing(entry->path, error);
}

/* A file that has the time which it was given when it was last hashed need not be hashed again. */
static int open_large(const Pass *pass, const NsEntry *entry, const char *path, struct stat *status,
                      GError **error)
{
    g_auto(NsFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    bool whole = fd >= 0 && fstat(fd, status) == 0 && (uint64_t)status->st_size == entry->size;
    if (whole && ns_nanoseconds(status->st_mtim) == entry->modified)
        return ns_fd_steal(&fd);
    if (!whole || !ns_digest_matches_file(ns_digests_at(pass->blob.digest, 0), fd, entry->size)) {
        fail_damaged(path, error);
        return -1;
    }
    if (status->st_nlink == 1 && set_time(fd, entry))
        fstat(fd, status);
    return ns_fd_steal(&fd);
}

static bool hand_over(const NsAccount *account, int fd, const NsEntry *entry)
{
    return (account->kind != NS_ACCOUNT_SWITCH || fchown(fd, account->uid, account->gid) == 0) &&
           fchmod(fd, entry->mode) == 0;
}

/* Links share a mode and a time, so those of a file that another sandbox links must do as they are. */
static bool link_large(const Pass *pass, const NsEntry *entry, const char *path, int source,
                       const struct stat *status)
{
    const NsAccount *account = pass->sandbox->account;
    const char *name;
    int parent = ns_tree_parent(&pass->sandbox->tree, entry->path, false, &name);
    bool fitting =
        status->st_nlink > 1 ? (status->st_mode & 07777) == entry->mode : hand_over(account, source, entry);
    if (!fitting || ns_nanoseconds(status->st_mtim) != entry->modified ||
        linkat(AT_FDCWD, path, parent, name, 0) != 0)
        return false;
    Staged *staged = record(pass, entry->path);
    staged->linked = true;
    g_ptr_array_add(pass->sandbox->linked, staged);
    return fstat(source, &staged->status) == 0;
}

/* A twin that has the entry's time is complete and verified. */
static bool take_twin(const Pass *pass, const NsEntry *entry)
{
    const NsSandbox *sandbox = pass->sandbox;
    const NsAccount *account = sandbox->account;
    g_autofree char *path =
        ns_place_of_twin(sandbox->state, sandbox->step_id, ns_digests_at(pass->blob.digest, 0));
    const char *name;
    struct stat status;
    int parent = parent_of(pass, entry->path, &name);
    ns_account_give_back(account);
    g_auto(NsFd) fd = parent < 0 ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    bool taken = fd >= 0 && fstat(fd, &status) == 0 && (uint64_t)status.st_size == entry->size &&
                 ns_nanoseconds(status.st_mtim) == entry->modified &&
                 renameat(AT_FDCWD, path, parent, name) == 0 && hand_over(account, fd, entry) &&
                 complete(pass, fd, entry);
    ns_account_borrow(account);
    return taken;
}

static bool add_large(const Pass *pass, const NsEntry *entry, GError **error)
{
    const NsAccount *account = pass->sandbox->account;
    g_autofree char *path = path_of(pass->sandbox, ns_digests_at(pass->blob.digest, 0));
    struct stat status;
    ns_account_give_back(account);
    g_auto(NsFd) source = open_large(pass, entry, path, &status, error);
    ns_account_borrow(account);
    if (source < 0)
        return false;
    g_auto(NsFd) fd = create(pass, entry);
    bool cloned = fd >= 0 && ioctl(fd, FICLONE, source) == 0;
    if (fd >= 0 && !cloned && pass->may_link && entry->size >= NS_VERY_LARGE && (entry->mode & S_IRUSR)) {
        const char *name;
        int parent = ns_tree_parent(&pass->sandbox->tree, entry->path, false, &name);
        ns_fd_close(&fd);
        unlinkat(parent, name, 0);
        ns_account_give_back(account);
        bool linked = link_large(pass, entry, path, source, &status);
        ns_account_borrow(account);
        if (linked)
            return true;
        fd = create(pass, entry);
    }
    return (fd >= 0 && (cloned || ns_copy_bytes(source, fd, entry->size)) && complete(pass, fd, entry)) ||
           fail_placing(entry->path, error);
}

static bool add_entry(Pass *pass, const NsEntry *entry, GError **error)
{
    if (entry->type == NS_ENTRY_BLOB) {
        pass->blob = *entry;
        g_clear_pointer(&pass->pack, g_bytes_unref);
        return true;
    }
    if (entry->type == NS_ENTRY_FOLDER) {
        g_array_append_vals(pass->folders, entry, 1);
        return make_folder(pass, entry->path) || fail_placing(entry->path, error);
    }
    if (g_hash_table_contains(pass->sandbox->staged, entry->path))
        return true;
    if (entry->type == NS_ENTRY_LINK)
        return make_link(pass, entry) || fail_placing(entry->path, error);
    if (entry->size && pass->blob.type != NS_ENTRY_BLOB)
        return ns_fail(error, NS_ERROR_FAILED, "the list of inputs is malformed");
    if (entry->size < NS_OWN_BLOB)
        return add_small(pass, entry, error);
    return (entry->size >= NS_VERY_LARGE && take_twin(pass, entry)) || add_large(pass, entry, error);
}

static bool set_folder_modes(const Pass *pass, GError **error)
{
    for (guint i = pass->folders->len; i-- > 0;) {
        const NsEntry *entry = &g_array_index(pass->folders, NsEntry, i);
        Staged *staged = g_hash_table_lookup(pass->sandbox->staged, entry->path);
        if (staged->common != pass->common || staged->status.st_mode == (S_IFDIR | entry->mode))
            continue;
        g_auto(NsFd) fd = ns_tree_open(&pass->sandbox->tree, entry->path);
        if (fd < 0 || fchmod(fd, entry->mode) != 0 || fstat(fd, &staged->status) != 0)
            return fail_placing(entry->path, error);
    }
    return true;
}

bool staging_add_bundle(NsSandbox *sandbox, const NsBundle *bundle, bool common, bool may_link,
                        GError **error)
{
    g_autoptr(GBytes) manifest = read_blob(sandbox, &bundle->manifest, error);
    if (!manifest)
        return false;
    g_autoptr(GArray) folders = g_array_new(FALSE, FALSE, sizeof(NsEntry));
    Pass pass = { sandbox, common, may_link, .folders = folders };
    NsBytes rest = ns_bytes_of(manifest);
    bool added = true;
    ns_account_borrow(sandbox->account);
    for (NsEntry entry; added && ns_entry_take(&rest, &entry);)
        added = add_entry(&pass, &entry, error);
    added = added && (!rest.size || ns_fail(error, NS_ERROR_FAILED, "the list of inputs is malformed")) &&
            set_folder_modes(&pass, error);
    ns_account_give_back(sandbox->account);
    g_clear_pointer(&pass.pack, g_bytes_unref);
    return added;
}

static NsEntry entry_of(const NsPortion *portion)
{
    return (NsEntry){ NS_ENTRY_FILE, portion->path, portion->mode, NS_TIMELESS, portion->size };
}

static GBytes *read_portion(Pass *pass, const NsPortion *portion, GError **error)
{
    if (ns_portion_is_listed(portion))
        return g_bytes_new_static(portion->data.data, portion->data.size);
    NsEntry entry = entry_of(portion);
    struct stat status;
    g_autofree char *path = path_of(pass->sandbox, ns_digests_at(portion->digest, 0));
    ns_account_give_back(pass->sandbox->account);
    g_auto(NsFd) fd = open_large(pass, &entry, path, &status, error);
    ns_account_borrow(pass->sandbox->account);
    g_autoptr(GMappedFile) mapped = fd < 0 ? NULL : g_mapped_file_new_from_fd(fd, FALSE, error);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

static bool unpack_folder(Pass *pass, NsBytes rest, GError **error)
{
    for (NsEntry entry; ns_entry_take(&rest, &entry) && entry.size <= rest.size;) {
        g_clear_pointer(&pass->pack, g_bytes_unref);
        pass->pack = g_bytes_new_static(rest.data, entry.size);
        entry.offset = 0;
        if (!(entry.type == NS_ENTRY_FILE ? add_small : add_entry)(pass, &entry, error))
            return false;
        rest = (NsBytes){ rest.data + entry.size, rest.size - entry.size };
    }
    return !rest.size || ns_fail(error, NS_ERROR_FAILED, "a folder among the inputs is malformed");
}

/* Takes the file's further portions off `rest`. */
static bool add_made(Pass *pass, NsPortion portion, NsBytes *rest, GError **error)
{
    NsEntry entry = entry_of(&portion);
    pass->blob = (NsEntry){ NS_ENTRY_BLOB, .digest = portion.digest };
    if (portion.kind == NS_PORTION_FILE && !ns_portion_is_listed(&portion) && portion.size >= NS_OWN_BLOB &&
        ns_portion_file_size(&portion, *rest) == portion.size)
        return add_entry(pass, &entry, error);
    if (portion.kind == NS_PORTION_FOLDER) {
        g_autoptr(GBytes) archive = read_portion(pass, &portion, error);
        /* The folders' entries point into the archive. */
        bool unpacked =
            archive && unpack_folder(pass, ns_bytes_of(archive), error) && set_folder_modes(pass, error);
        g_array_set_size(pass->folders, 0);
        return unpacked;
    }
    g_auto(NsFd) fd = create(pass, &entry);
    for (NsBytes after = *rest;; *rest = after) {
        pass->blob.digest = portion.digest;
        g_autoptr(GBytes) content = read_portion(pass, &portion, error);
        if (!content)
            return false;
        if (fd < 0 || !ns_write_all(fd, g_bytes_get_data(content, NULL), portion.size))
            return fail_placing(entry.path, error);
        if (!ns_portion_take(&after, &portion) || !portion.index)
            return complete(pass, fd, &entry) || fail_placing(entry.path, error);
    }
}

bool staging_add_portions(NsSandbox *sandbox, NsBytes rest, bool may_link, GError **error)
{
    g_autoptr(GArray) folders = g_array_new(FALSE, FALSE, sizeof(NsEntry));
    Pass pass = { sandbox, .folders = folders };
    bool added = true;
    for (NsPortion portion; added && ns_portion_take(&rest, &portion);) {
        if (portion.kind == NS_PORTION_SOURCE) {
            NsBundle bundle = ns_bundles_at(portion.data, 0);
            added = staging_add_bundle(sandbox, &bundle, false, false, error);
        } else if (!portion.index && *portion.path && !g_hash_table_contains(sandbox->staged, portion.path)) {
            pass.may_link = may_link && portion.shared && portion.kind == NS_PORTION_FILE;
            ns_account_borrow(sandbox->account);
            added = add_made(&pass, portion, &rest, error);
            ns_account_give_back(sandbox->account);
        }
    }
    g_clear_pointer(&pass.pack, g_bytes_unref);
    return added && (!rest.size || ns_fail(error, NS_ERROR_FAILED, "the list of inputs is malformed"));
}

bool staging_take_leftover(NsSandbox *sandbox, NsBytes rest)
{
    const Leftover *leftover = &sandbox->leftover;
    for (NsPortion portion; ns_portion_take(&rest, &portion);) {
        if (!g_str_equal(portion.path, leftover->path))
            continue;
        if (portion.kind != NS_PORTION_FILE || !ns_digest_equal(portion.digest.data, &leftover->digest) ||
            ns_portion_file_size(&portion, rest) != portion.size)
            return false;
        NsEntry entry = entry_of(&portion);
        struct stat status;
        ns_account_borrow(sandbox->account);
        g_auto(NsFd) fd = ns_tree_open(&sandbox->tree, entry.path);
        bool taken = fd >= 0 && fstat(fd, &status) == 0 && status.st_mode == (S_IFREG | entry.mode) &&
                     complete(&(Pass){ .sandbox = sandbox }, fd, &entry);
        ns_account_give_back(sandbox->account);
        return taken;
    }
    return false;
}

bool staging_add_parents(NsSandbox *sandbox, const char *path, GError **error)
{
    const char *name;
    ns_account_borrow(sandbox->account);
    bool added = parent_of(&(Pass){ .sandbox = sandbox }, path, &name) >= 0 || fail_placing(path, error);
    ns_account_give_back(sandbox->account);
    return added;
}

/* It is not recorded, so the reset takes it for the attempt's own. It outranks an input of the same name. */
bool staging_add_checkpoint(NsSandbox *sandbox, uint64_t attempt, GError **error)
{
    g_autofree char *path = ns_spool_resume_path(sandbox->state, attempt);
    g_auto(NsFd) source = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (source < 0 || fstat(source, &status) != 0)
        return errno == ENOENT || fail_placing(sandbox->checkpoint, error);
    Pass pass = { .sandbox = sandbox };
    const char *name;
    ns_account_borrow(sandbox->account);
    int parent = parent_of(&pass, sandbox->checkpoint, &name);
    g_auto(NsFd) fd = parent >= 0 && ns_remove_at(parent, name)
                          ? create(&pass, &(NsEntry){ .path = sandbox->checkpoint, .mode = 0644 })
                          : -1;
    bool added = (fd >= 0 && ns_copy_bytes(source, fd, (uint64_t)status.st_size)) ||
                 fail_placing(sandbox->checkpoint, error);
    ns_account_give_back(sandbox->account);
    return added;
}
