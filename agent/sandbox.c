/* A sandbox's life: built, prepared, watched, reset. */
#include "agent/places.h"
#include "agent/sandbox_state.h"
#include "agent/spool.h"
#include "common/host.h"

#include <fcntl.h>
#include <unistd.h>

static void free_staged(void *data)
{
    Staged *staged = data;
    g_free(staged->path);
    g_free(staged);
}

static void clear_change(void *change)
{
    g_free(((Change *)change)->path);
}

static void clear_lease(void *lease)
{
    ns_fd_close(&((Lease *)lease)->fd);
}

NsSandbox *ns_sandbox_new(const char *state, const NsAccount *account, const char *user, uint64_t step_id,
                          const NsStepSpec *step)
{
    NsSandbox *sandbox = g_new(NsSandbox, 1);
    *sandbox = (NsSandbox){
        state,
        user,
        account,
        step_id,
        step,
        ns_place_of_runner(state, getpid()),
        .home = -1,
        .files = -1,
        .tree.parent = -1,
        .staged = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_staged),
        .linked = g_ptr_array_new(),
        .leases = g_array_new(FALSE, FALSE, sizeof(Lease)),
        .changes = g_array_new(FALSE, FALSE, sizeof(Change)),
    };
    g_array_set_clear_func(sandbox->leases, clear_lease);
    g_array_set_clear_func(sandbox->changes, clear_change);
    return sandbox;
}

static void demolish(NsSandbox *sandbox)
{
    g_array_set_size(sandbox->leases, 0);
    g_ptr_array_set_size(sandbox->linked, 0);
    g_hash_table_remove_all(sandbox->staged);
    ns_tree_forget(&sandbox->tree);
    ns_fd_close(&sandbox->files);
    ns_fd_close(&sandbox->home);
    sandbox->complete = false;
    g_clear_pointer(&sandbox->leftover.path, g_free);
    ns_remove_tree(sandbox->path);
}

void ns_sandbox_free(NsSandbox *sandbox)
{
    demolish(sandbox);
    g_hash_table_unref(sandbox->staged);
    g_ptr_array_unref(sandbox->linked);
    g_array_unref(sandbox->leases);
    g_array_unref(sandbox->changes);
    g_free(sandbox->checkpoint);
    g_free(sandbox->path);
    g_free(sandbox);
}

static bool build(NsSandbox *sandbox, GError **error)
{
    const NsAccount *account = sandbox->account;
    bool built =
        mkdir(sandbox->path, 0700) == 0 &&
        (sandbox->home = ns_open_folder_at(AT_FDCWD, sandbox->path)) >= 0 &&
        (account->kind != NS_ACCOUNT_SWITCH || fchown(sandbox->home, account->uid, account->gid) == 0);
    ns_account_borrow(account);
    built = built && mkdirat(sandbox->home, NS_SANDBOX_TMP, 0700) == 0 &&
            mkdirat(sandbox->home, NS_SANDBOX_FILES, 0755) == 0 &&
            (sandbox->tree.root = sandbox->files = ns_open_folder_at(sandbox->home, NS_SANDBOX_FILES)) >= 0;
    if (!built)
        ns_fail_errno(error, NS_ERROR_FAILED, "the node cannot make a sandbox in %s", sandbox->path);
    ns_account_give_back(account);
    return built;
}

/* A link's ctime changes whenever another sandbox links the file, so it is left out. */
static bool looks_the_same(const Lease *lease)
{
    struct stat now;
    const struct stat *then = &lease->staged->status;
    return fstat(lease->fd, &now) == 0 && now.st_ino == then->st_ino && now.st_mode == then->st_mode &&
           now.st_size == then->st_size && ns_nanoseconds(now.st_mtim) == ns_nanoseconds(then->st_mtim);
}

static bool take_leases(NsSandbox *sandbox)
{
    for (guint i = sandbox->leases->len; i < sandbox->linked->len; i++) {
        const Staged *staged = g_ptr_array_index(sandbox->linked, i);
        Lease lease = { staged, ns_tree_open(&sandbox->tree, staged->path) };
        g_array_append_val(sandbox->leases, lease);
        if (fcntl(lease.fd, F_SETLEASE, F_RDLCK) != 0 || !looks_the_same(&lease))
            return false;
    }
    return true;
}

static bool add_common(NsSandbox *sandbox, bool may_link, GError **error)
{
    if (sandbox->files < 0 && !build(sandbox, error))
        return false;
    for (size_t i = 0; !sandbox->complete && i < ns_bundles_count(sandbox->step->inputs); i++) {
        NsBundle bundle = ns_bundles_at(sandbox->step->inputs, i);
        if (!staging_add_bundle(sandbox, &bundle, true, may_link, error))
            return false;
    }
    return sandbox->complete = true;
}

/* Programs that consume their input, such as gzip, refuse a file that has other links. So links are only for
 * what many units share, and not for a try that follows a failed one or that none can follow. */
static bool prepare_common(NsSandbox *sandbox, bool first_of_many, GError **error)
{
    bool may_link = first_of_many && ns_step_shares_inputs(sandbox->step) && !sandbox->copies_only;
    if (sandbox->files >= 0 && (may_link || !sandbox->linked->len) && add_common(sandbox, may_link, NULL) &&
        take_leases(sandbox))
        return true;
    if (sandbox->files >= 0)
        demolish(sandbox);
    if (!add_common(sandbox, may_link, error))
        return false;
    if (take_leases(sandbox))
        return true;
    sandbox->copies_only = true;
    demolish(sandbox);
    return add_common(sandbox, false, error);
}

static bool remove_path(NsSandbox *sandbox, const char *path)
{
    const char *name;
    int parent = ns_tree_parent(&sandbox->tree, path, false, &name);
    return parent < 0 ? errno == ENOENT : ns_remove_at(parent, name);
}

/* Unless the attempt reads it, it goes, with the folders that stayed for it. */
static bool settle_leftover(NsSandbox *sandbox, NsBytes portions, GError **error)
{
    bool stays = !sandbox->leftover.path || staging_take_leftover(sandbox, portions);
    g_autofree char *path = g_steal_pointer(&sandbox->leftover.path);
    bool removed = true;
    ns_account_borrow(sandbox->account);
    for (char *end = stays ? NULL : strchr(path, '\0'); removed && end; end = strrchr(path, '/')) {
        *end = '\0';
        const Staged *staged = g_hash_table_lookup(sandbox->staged, path);
        if (staged && staged->common)
            break;
        removed = remove_path(sandbox, path) ||
                  ns_fail_errno(error, NS_ERROR_FAILED, "the node cannot empty a sandbox");
        g_hash_table_remove(sandbox->staged, path);
        ns_tree_forget(&sandbox->tree);
    }
    ns_account_give_back(sandbox->account);
    return removed;
}

static bool prepare_wired(NsSandbox *sandbox, const NsAssignment *assignment, GError **error)
{
    const NsStepSpec *step = sandbox->step;
    g_autofree char *apart =
        assignment->files_apart ? ns_spool_resume_path(sandbox->state, assignment->attempt) : NULL;
    g_autoptr(GMappedFile) mapped = apart ? g_mapped_file_new(apart, FALSE, error) : NULL;
    g_autoptr(GBytes) list = mapped ? g_mapped_file_get_bytes(mapped) : NULL;
    NsBytes portions = list ? ns_bytes_of(list) : assignment->files;
    if ((apart && !list) || !settle_leftover(sandbox, portions, error) ||
        !staging_add_portions(sandbox, portions, assignment->first_of_many && !sandbox->copies_only, error))
        return false;
    g_autoptr(GString) path = g_string_new(NULL);
    NS_FOR_EACH_TEXT (output, step->outputs) {
        uint64_t count = ns_command_path_has_unit(step, output) ? assignment->subtask.count : 1;
        for (uint64_t i = 0; strchr(output, '/') && i < count; i++) {
            ns_command_expand_path(step, &(NsSubtask){ assignment->subtask.first + i, 1 }, output, false,
                                   path);
            g_autofree char *inside = ns_path_within(NULL, path->str);
            if (inside && !staging_add_parents(sandbox, inside, error))
                return false;
        }
    }
    return true;
}

static bool prepare_own(NsSandbox *sandbox, const NsAssignment *assignment, GError **error)
{
    if (sandbox->step->wired)
        return prepare_wired(sandbox, assignment, error);
    for (size_t i = 0; i < ns_bundles_count(assignment->inputs); i++) {
        NsBundle bundle = ns_bundles_at(assignment->inputs, i);
        if (bundle.size && !staging_add_bundle(sandbox, &bundle, false, false, error))
            return false;
    }
    if (!*sandbox->step->checkpoint)
        return true;
    g_autoptr(GString) path = g_string_new(NULL);
    ns_command_expand_path(sandbox->step, &assignment->subtask, sandbox->step->checkpoint, false, path);
    if (!(sandbox->checkpoint = ns_path_within(NULL, path->str)) || !*sandbox->checkpoint)
        return ns_fail(error, NS_ERROR_FAILED, "its checkpoint would lie outside the sandbox");
    return staging_add_checkpoint(sandbox, assignment->attempt, error);
}

bool ns_sandbox_prepare(NsSandbox *sandbox, const NsAssignment *assignment, NsTraffic *traffic,
                        GError **error)
{
    double began = ns_boot_clock();
    bool prepared = prepare_common(sandbox, assignment->first_of_many, error);
    double between = ns_boot_clock();
    prepared = prepared && prepare_own(sandbox, assignment, error);
    traffic->setup_time += between - began;
    traffic->send_time += ns_boot_clock() - between;
    bool leased = prepared && take_leases(sandbox); /* on what a workflow's step has had linked */
    if (!leased)
        demolish(sandbox);
    if (leased || !prepared)
        return prepared;
    sandbox->copies_only = true;
    return ns_sandbox_prepare(sandbox, assignment, traffic, error);
}

void ns_sandbox_hand_on(NsSandbox *sandbox, uint64_t step_id)
{
    sandbox->step_id = step_id;
}

const char *ns_sandbox_path(const NsSandbox *sandbox)
{
    return sandbox->path;
}

int ns_sandbox_folder(const NsSandbox *sandbox)
{
    return sandbox->files;
}

const char *ns_sandbox_checkpoint(const NsSandbox *sandbox)
{
    return sandbox->checkpoint;
}

bool ns_sandbox_is_threatened(NsSandbox *sandbox)
{
    for (guint i = 0; i < sandbox->leases->len; i++) {
        const Lease *lease = &g_array_index(sandbox->leases, Lease, i);
        if (fcntl(lease->fd, F_GETLEASE) != F_RDLCK)
            return sandbox->copies_only = true;
    }
    return false;
}

typedef struct {
    NsSandbox *sandbox;
    bool clean;
} Sweep;

static bool leads_to_leftover(const NsSandbox *sandbox, const char *path)
{
    const char *leftover = sandbox->leftover.path;
    return leftover && g_str_has_prefix(leftover, path) && strchr("/", leftover[strlen(path)]);
}

/* It stays only if it is new, and the folders above it are as they were made. */
static void check_leftover(NsSandbox *sandbox)
{
    const char *leftover = sandbox->leftover.path;
    bool may_stay = leftover && !g_hash_table_contains(sandbox->staged, leftover);
    for (guint i = 0; may_stay && i < sandbox->changes->len; i++) {
        const char *path = g_array_index(sandbox->changes, Change, i).path;
        may_stay = !leads_to_leftover(sandbox, path) || g_str_equal(path, leftover);
    }
    if (!may_stay)
        g_clear_pointer(&sandbox->leftover.path, g_free);
}

static gboolean drop_unless_kept(void *path, void *value, void *data)
{
    Staged *staged = value;
    Sweep *sweep = data;
    if (staged->seen && (staged->common || leads_to_leftover(sweep->sandbox, path)))
        return FALSE;
    if (staged->common)
        sweep->sandbox->complete = false;
    else
        sweep->clean &= remove_path(sweep->sandbox, path);
    if (staged->linked)
        g_ptr_array_remove_fast(sweep->sandbox->linked, staged);
    return TRUE;
}

static bool is_as_built(int home, const char *name, mode_t mode)
{
    struct stat status;
    return fstatat(home, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_mode == (S_IFDIR | mode);
}

static bool clear_surroundings(const NsSandbox *sandbox)
{
    g_autoptr(GPtrArray) beside = ns_list_folder(sandbox->home);
    g_auto(NsFd) tmp = ns_open_folder_at(sandbox->home, NS_SANDBOX_TMP);
    g_autoptr(GPtrArray) scraps = tmp < 0 ? NULL : ns_list_folder(tmp);
    bool clean = beside && beside->len == 2 && scraps && is_as_built(sandbox->home, NS_SANDBOX_FILES, 0755);
    for (guint i = 0; clean && i < scraps->len; i++)
        clean = ns_remove_at(tmp, g_ptr_array_index(scraps, i));
    return clean;
}

static bool put_in_order(NsSandbox *sandbox)
{
    Sweep sweep = { sandbox, sandbox->surveyed || harvest_survey(sandbox, NULL) };
    check_leftover(sandbox);
    for (guint i = sandbox->changes->len; sweep.clean && i-- > 0;) {
        const Change *change = &g_array_index(sandbox->changes, Change, i);
        const Staged *staged = g_hash_table_lookup(sandbox->staged, change->path);
        sweep.clean = !(staged && staged->common && S_ISDIR(staged->status.st_mode)) &&
                      (leads_to_leftover(sandbox, change->path) || remove_path(sandbox, change->path));
    }
    g_hash_table_foreach_remove(sandbox->staged, drop_unless_kept, &sweep);
    return sweep.clean && clear_surroundings(sandbox);
}

void ns_sandbox_reset(NsSandbox *sandbox)
{
    g_array_set_size(sandbox->leases, 0);
    ns_account_borrow(sandbox->account);
    bool in_order = sandbox->files < 0 || put_in_order(sandbox);
    ns_account_give_back(sandbox->account);
    if (!in_order)
        demolish(sandbox);
    ns_tree_forget(&sandbox->tree);
    g_array_set_size(sandbox->changes, 0);
    g_clear_pointer(&sandbox->checkpoint, g_free);
    sandbox->surveyed = false;
}
