#include "agent/account.h"

#include "agent/places.h"
#include "common/files.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_allowed(const NsAgentSettings *settings, const char *user)
{
    const char *const *allowed = (const char *const *)settings->allowed_users;
    return allowed && (g_strv_contains(allowed, user) || g_strv_contains(allowed, "*"));
}

static void load_groups(NsAccount *account, const char *user)
{
    int count = 0;
    while (getgrouplist(user, account->gid, (gid_t *)account->groups->data, &count) < 0)
        g_array_set_size(account->groups, (guint)count);
    g_array_set_size(account->groups, (guint)count);
}

static void set_login(NsAccount *account, const struct passwd *entry)
{
    g_free(account->home);
    g_free(account->login);
    account->home = g_strdup(entry ? entry->pw_dir : "/");
    account->login = g_strdup(entry ? entry->pw_name : "");
}

NsAccount *ns_account_new(const NsAgentSettings *settings, const char *user, GError **error)
{
    g_autoptr(NsAccount) account = g_new(NsAccount, 1);
    *account = (NsAccount){ NS_ACCOUNT_OWN, geteuid(), getegid(),
                            g_array_sized_new(FALSE, FALSE, sizeof(gid_t), 1) };
    set_login(account, getpwuid(geteuid()));
    g_autofree char *own_number = g_strdup_printf("#%u", geteuid());
    const struct passwd *entry = getpwnam(user);
    if (entry ? entry->pw_uid == geteuid() : g_str_equal(user, own_number))
        return g_steal_pointer(&account);
    if (geteuid() == 0 && entry) {
        account->kind = NS_ACCOUNT_SWITCH;
        account->uid = entry->pw_uid;
        account->gid = entry->pw_gid;
        set_login(account, entry);
        load_groups(account, user);
        return g_steal_pointer(&account);
    }
    if (geteuid() == 0) {
        ns_fail(error, NS_ERROR_FAILED, "there is no user %s", user);
        return NULL;
    }
    if (!is_allowed(settings, user)) {
        ns_fail(error, NS_ERROR_FAILED, "its agent runs as %s, and was not given --allow-user %s",
                g_get_user_name(), user);
        return NULL;
    }
    account->kind = NS_ACCOUNT_GUEST;
    account->hidden = settings->folder;
    g_snprintf(account->uid_map, sizeof account->uid_map, "%u %u 1", account->uid, account->uid);
    g_snprintf(account->gid_map, sizeof account->gid_map, "%u %u 1", account->gid, account->gid);
    return g_steal_pointer(&account);
}

void ns_account_free(NsAccount *account)
{
    g_array_unref(account->groups);
    g_free(account->home);
    g_free(account->login);
    g_free(account);
}

void ns_account_borrow(const NsAccount *account)
{
    if (account->kind != NS_ACCOUNT_SWITCH)
        return;
    setgroups(account->groups->len, (const gid_t *)account->groups->data);
    setfsgid(account->gid);
    setfsuid(account->uid);
}

void ns_account_give_back(const NsAccount *account)
{
    if (account->kind != NS_ACCOUNT_SWITCH)
        return;
    setfsuid(geteuid());
    setfsgid(getegid());
    setgroups(0, NULL);
}

/* A process that starts inside the hidden folder would be under the cover. */
bool ns_account_may_enter(const NsAccount *account, int folder)
{
    if (account->kind != NS_ACCOUNT_GUEST)
        return true;
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", folder);
    g_autofree char *path = g_file_read_link(link, NULL);
    size_t length = strlen(account->hidden);
    return path && !(g_str_has_prefix(path, account->hidden) && (path[length] == '/' || !path[length]));
}

static bool write_text(const char *path, const char *text)
{
    g_auto(NsFd) fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && ns_write_all(fd, text, strlen(text));
}

/* The current folder is still under the cover, one level inside the sandbox. */
static bool uncover(const NsAccount *account, const char *sandbox)
{
    g_auto(NsFd) cover = open(account->hidden, O_PATH | O_CLOEXEC);
    return mkdirat(cover, NS_PLACE_WORK, 0700) == 0 && mkdir(sandbox, 0700) == 0 &&
           mount("..", sandbox, NULL, MS_BIND, NULL) == 0 && chdir(sandbox) == 0 &&
           chdir(NS_SANDBOX_FILES) == 0;
}

/* In a user namespace of its own, the guest can neither lift the cover nor look into our processes. */
static bool hide_state(const NsAccount *account, const char *sandbox)
{
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_text("/proc/self/setgroups", "deny") &&
           write_text("/proc/self/uid_map", account->uid_map) &&
           write_text("/proc/self/gid_map", account->gid_map) &&
           mount("none", account->hidden, "tmpfs", 0, "mode=0700,size=4k") == 0 &&
           (!sandbox || uncover(account, sandbox));
}

/* By system calls, since the C library's wrappers would act on the parent's threads. The pipes change hands
 * so that /dev/stdout can be opened. */
static bool switch_user(const NsAccount *account)
{
    return fchown(STDOUT_FILENO, account->uid, account->gid) == 0 &&
           fchown(STDERR_FILENO, account->uid, account->gid) == 0 &&
           syscall(SYS_setgroups, account->groups->len, account->groups->data) == 0 &&
           syscall(SYS_setresgid, account->gid, account->gid, account->gid) == 0 &&
           syscall(SYS_setresuid, account->uid, account->uid, account->uid) == 0;
}

bool ns_account_enter(const NsAccount *account, int folder, const char *sandbox)
{
    return (account->kind != NS_ACCOUNT_SWITCH || switch_user(account)) && fchdir(folder) == 0 &&
           (account->kind != NS_ACCOUNT_GUEST || hide_state(account, sandbox));
}
