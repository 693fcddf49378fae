/* As whom an attempt runs. It never has more rights than its submitter, unless the node's owner says so. */
#pragma once

#include "agent/settings.h"
#include "common/error.h"

#include <sys/types.h>

typedef struct {
    enum {
        NS_ACCOUNT_OWN,    /* the submitter is the agent's user */
        NS_ACCOUNT_SWITCH, /* the agent is root, and becomes the submitter */
        NS_ACCOUNT_GUEST,  /* by --allow-user: as the agent's user, with the agent's state hidden */
    } kind;
    uid_t uid;
    gid_t gid;
    GArray *groups; /* gid_t */
    const char *hidden;
    char *home, *login; /* of the user that the attempt runs as */
    char uid_map[32], gid_map[32];
} NsAccount;

NsAccount *ns_account_new(const NsAgentSettings *settings, const char *user, GError **error);
void ns_account_free(NsAccount *account);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsAccount, ns_account_free)

/* Between these two calls, this process reaches files with the account's rights. */
void ns_account_borrow(const NsAccount *account);
void ns_account_give_back(const NsAccount *account);

/* Whether an attempt may start in this folder. */
bool ns_account_may_enter(const NsAccount *account, int folder);

/* For the child of a vfork: takes on the account for good, and changes to the folder. Sets errno. `sandbox`
 * is the runner's own place if the folder is in it, and else NULL. */
bool ns_account_enter(const NsAccount *account, int folder, const char *sandbox);
