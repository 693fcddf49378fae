/* Turns the outputs of a workflow's step into portions. A tiny one goes into the list, a heavy one that the
 * user does not want back into this node's cache, and any other into the pack for the head. */
#include "agent/places.h"
#include "agent/sandbox_state.h"
#include "common/flow/portion.h"
#include "common/quantity.h"
#include "common/quote.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define MOST_LISTED (32U << 10) /* bytes of tiny portions in one result */

typedef struct {
    NsSandbox *sandbox;
    NsCapture *pack;
    GByteArray *made;
    uint64_t listed, total;
} Yield;

typedef struct {
    const char *path;
    uint32_t index;
    NsDataType type;
    bool to_head, joined;
    struct stat status;
} Product;

static bool fail(const Product *product, const char *what, const char *cause, GError **error)
{
    g_autofree char *shown = ns_quote(product->path);
    return ns_fail(error, NS_ERROR_FAILED, "its output %.1000s %s%s", shown, what, cause);
}

/* With the account's rights. A folder is opened as its archive. */
static int open_product(NsSandbox *sandbox, Product *product, GError **error)
{
    g_auto(NsFd) fd = ns_tree_open(&sandbox->tree, product->path);
    if (fd < 0 && errno == ENOENT) {
        g_autofree char *shown = ns_quote(product->path);
        ns_fail(error, NS_ERROR_FAILED, "it exited with status 0, but did not make its output %.1000s",
                shown);
    } else if (fd < 0 && errno == ELOOP) {
        fail(product, "is a link; make a copy instead", "", error);
    } else if (fd < 0 || fstat(fd, &product->status) != 0) {
        fail(product, "cannot be read: ", g_strerror(errno), error);
    } else if (S_ISREG(product->status.st_mode)) {
        return ns_fd_steal(&fd);
    } else if (S_ISDIR(product->status.st_mode) && !product->joined && product->type == NS_TYPE_BYTES) {
        return harvest_pack_folder(sandbox, product->path, error);
    } else {
        fail(product, "is not a plain file", "", error);
    }
    return -1;
}

/* Whoever else has the user's rights could have put another file in its place meanwhile. */
static bool move_to_cache(NsSandbox *sandbox, const Product *product, int fd, const char *path)
{
    const char *name;
    struct stat moved;
    int parent = ns_tree_parent(&sandbox->tree, product->path, false, &name);
    if (!S_ISREG(product->status.st_mode) || product->status.st_nlink != 1 || parent < 0 ||
        renameat(parent, name, AT_FDCWD, path) != 0)
        return false;
    if (lstat(path, &moved) == 0 && moved.st_ino == product->status.st_ino &&
        fchown(fd, geteuid(), getegid()) == 0 && fchmod(fd, 0600) == 0)
        return true;
    unlink(path);
    return false;
}

static bool put_in_cache(NsSandbox *sandbox, const Product *product, int fd, const NsPortion *portion)
{
    const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
                                      ns_entry_time(&(NsEntry){ .modified = NS_TIMELESS }) };
    g_autofree char *path =
        ns_place_of_blob(sandbox->state, sandbox->user, ns_digests_at(portion->digest, 0));
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    if (move_to_cache(sandbox, product, fd, path))
        return futimens(fd, times) == 0;
    g_auto(NsFd) copy = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    g_autofree char *name = g_strdup_printf("/proc/self/fd/%d", copy);
    return copy >= 0 && ns_copy_bytes(fd, copy, portion->size) && futimens(copy, times) == 0 &&
           (unlink(path) == 0 || errno == ENOENT) &&
           linkat(AT_FDCWD, name, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static bool store(Yield *yield, const Product *product, int fd, NsPortion *portion, GError **error)
{
    if (portion->size >= NS_HEAVY && !product->to_head && put_in_cache(yield->sandbox, product, fd, portion))
        return true;
    portion->pack = yield->pack->attempt;
    portion->offset = yield->pack->size;
    return ns_capture_append(yield->pack, (NsBytes){ (const uint8_t *)"", 0 }, fd, portion->size, error);
}

static bool check(const Product *product, int fd, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (product->type == NS_TYPE_BYTES)
        return true;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, FALSE, &cause);
    g_autoptr(GBytes) content = mapped ? g_mapped_file_get_bytes(mapped) : NULL;
    if (content && ns_data_type_check(product->type, ns_bytes_of(content), &cause))
        return true;
    g_autofree char *what = g_strdup_printf("is not of type %s: ", ns_data_type_name(product->type));
    return fail(product, what, cause->message, error);
}

static bool add_product(Yield *yield, Product *product, GError **error)
{
    NsSandbox *sandbox = yield->sandbox;
    ns_account_borrow(sandbox->account);
    g_auto(NsFd) fd = open_product(sandbox, product, error);
    ns_account_give_back(sandbox->account);
    if (fd < 0 || !check(product, fd, error))
        return false;
    bool is_folder = S_ISDIR(product->status.st_mode);
    uint64_t size = (uint64_t)(is_folder ? lseek(fd, 0, SEEK_END) : product->status.st_size);
    if ((yield->total += size) > sandbox->step->max_output)
        return ns_fail(error, NS_ERROR_FAILED, "the files that it made take more than %s; see --max-output",
                       ns_size_text(sandbox->step->max_output).text);
    bool listed = product->type == NS_TYPE_STEPS || !size ||
                  (size <= NS_TINY_PORTION && (yield->listed += size) <= MOST_LISTED);
    g_autofree uint8_t *data = listed ? g_malloc(size) : NULL;
    g_autoptr(NsHasher) hasher = ns_hasher_new();
    if (listed ? size && pread(fd, data, size, 0) != (ssize_t)size : !ns_hasher_add_file(hasher, fd, size))
        return fail(product, "cannot be read", "", error);
    if (data)
        ns_hasher_add(hasher, data, size);
    NsDigest digest = ns_hasher_digest(hasher);
    NsPortion portion = { is_folder ? NS_PORTION_FOLDER : NS_PORTION_FILE,
                          .index = product->index,
                          product->status.st_mode & 0777,
                          size,
                          ns_digest_bytes(&digest),
                          { data, listed ? size : 0 } };
    if (!listed && !store(yield, product, fd, &portion, error))
        return false;
    ns_portion_put(yield->made, &portion);
    if (!sandbox->leftover.path && size < NS_HEAVY && product->status.st_mode == (S_IFREG | portion.mode) &&
        product->status.st_nlink == 1)
        sandbox->leftover = (Leftover){ g_strdup(product->path), digest };
    return true;
}

bool ns_sandbox_yield(NsSandbox *sandbox, const NsSubtask *subtask, NsCapture *pack, GByteArray *made,
                      GError **error)
{
    const NsStepSpec *step = sandbox->step;
    Yield yield = { sandbox, pack, made };
    g_autoptr(GString) path = g_string_new(NULL);
    uint64_t first_file = 0;
    size_t output = 0;
    ns_tree_forget(&sandbox->tree);
    NS_FOR_EACH_TEXT (pattern, step->outputs) {
        uint64_t traits =
            output < ns_numbers_count(step->products) ? ns_numbers_at(step->products, output++) : 0;
        bool each_unit = ns_command_path_has_unit(step, pattern);
        Product product = { .type = (NsDataType)MIN(traits % NS_PRODUCT_TO_HEAD, NS_TYPE_NONE),
                            traits & NS_PRODUCT_TO_HEAD,
                            step->kind == NS_STEP_RANGE && !each_unit };
        for (uint64_t i = 0; product.type != NS_TYPE_NONE && i < (each_unit ? subtask->count : 1); i++) {
            ns_command_expand_path(step, &(NsSubtask){ subtask->first + i, 1 }, pattern, false, path);
            g_autofree char *inside = ns_path_within(NULL, path->str);
            product.path = inside ? inside : "";
            product.index = (uint32_t)(first_file + (each_unit ? subtask->first + i : 0));
            if (!add_product(&yield, &product, error))
                return false;
        }
        first_file += each_unit ? step->units : 1;
    }
    return true;
}
