/* The nodes that belong to the pool. A node is its key. */
#pragma once

#include "common/certificate.h"
#include "daemon/head.h"

typedef struct NsSession NsSession;

typedef struct {
    NsNodeId id;
    char *name;
    NsFingerprint key;
    uint32_t cpus;
    NsSession *session; /* while it is up */
} NsMember;

/* Also ends, as unobserved, the up spells that were open when the head went away. */
void ns_members_restore(NsHead *head, NsDatabase *reader);

/* The member with this key, which is added if it is new. A name that is taken gets a number. */
NsMember *ns_members_enrol(NsHead *head, const NsFingerprint *key, const char *name);

NsMember *ns_members_with_key(const NsHead *head, const NsFingerprint *key); /* or NULL */
NsMember *ns_members_get(const NsHead *head, NsNodeId id);

/* Ids run from 1 to this. */
NsNodeId ns_members_count(const NsHead *head);

/* Stores what a node has said of itself. */
void ns_members_describe(NsHead *head, NsMember *member, uint32_t cpus, bool remote);

/* Stores the latest event of the node's timeline, as a new one or as a correction. */
void ns_members_save_event(NsHead *head, NsNodeId id, const NsUptime *uptime, bool amends);
