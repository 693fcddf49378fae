/* The nodes that belong to the pool. A node is its key. One that is known only from an imported log has none,
 * until an agent enrols under its name. */
#pragma once

#include "common/certificate.h"
#include "common/ip.h"
#include "daemon/head.h"
#include "daemon/patience.h"

typedef struct NsSession NsSession;

typedef struct {
    NsNodeId id;
    char *name;
    const char *site; /* interned, or NULL */
    NsFingerprint key;
    uint32_t cpus;
    double joined;     /* when it first came up here; infinite until then */
    bool left_up;      /* its imported log ends in an up spell, which joining continues */
    uint64_t journal;  /* the mark of the last of its journal's events that is in the record */
    const char *seed;  /* interned: names the wtmp that it brought; or NULL */
    bool forgotten;    /* only its id and name are left, for the jobs that it ran */
    const char *token; /* interned: the digest of the one that it enrolled with */
    bool revoked;      /* it has no key, until an agent enrols under its name */
    char *complaint;   /* of its health check, or NULL */
    NsPatience patience;
    uint64_t incarnation; /* on its latest link */
    double parted;        /* when that was closed */
    NsSession *session;   /* while it is up */
    NsIp own, seen;       /* the address of its link, as it and as the head see it */
    bool may_listen;      /* for other nodes */
} NsMember;

/* Also ends, as unobserved, the up spells that were open when the head went away. */
bool ns_members_restore(NsHead *head, NsDatabase *reader, GError **error);

/* Takes as lost each node that has joined and is still unobserved since the head was away. */
void ns_members_call_roll(NsHead *head);

/* The member with this name, which is added if it is new. */
NsMember *ns_members_named(NsHead *head, const char *name);

/* The member with this key, which is added if it is new. A name that another key has gets a number. */
NsMember *ns_members_enrol(NsHead *head, const NsFingerprint *key, const char *name, const char *token);

NsMember *ns_members_find(const NsHead *head, const char *name);             /* or NULL */
NsMember *ns_members_with_key(const NsHead *head, const NsFingerprint *key); /* or NULL */
NsMember *ns_members_require(const NsHead *head, const char *name, GError **error);
NsMember *ns_members_get(const NsHead *head, NsNodeId id);

/* Ids run from 1 to this. */
NsNodeId ns_members_count(const NsHead *head);

/* Takes in what a node says of itself and its past, and reports it to the planner as up. */
bool ns_members_admit(NsHead *head, NsMember *member, const NsHello *hello, GError **error);

/* Replaces all that the member has from before it joined, unless `events` is NULL. The planner does not learn
 * of it. The site is taken only if it has none. */
void ns_members_replace_past(NsHead *head, NsMember *member, const GArray *events, const char *site);

/* Drops a member that is down, with its key and all its record. The planner does not learn of it. */
void ns_members_forget(NsHead *head, NsMember *member);

/* The first is stored; the second is said again by each greeting and beat. */
void ns_members_set_drained(NsHead *head, NsMember *member, bool drained);
void ns_members_set_complaint(NsHead *head, NsMember *member, const char *complaint);

/* What keeps a member that is connected from work, or NS_CAUSE_NONE. */
NsCause ns_members_hold(const NsHead *head, NsNodeId id);

/* Drops the key of a member that is down. */
void ns_members_revoke(NsHead *head, NsMember *member);
