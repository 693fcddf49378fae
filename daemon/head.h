/* The head: the planner, its store, and the parts that connect them to agents and users.
 *
 * The loop owns all of it. Other threads reach it through ns_loop_call and ns_head_commit, and may use only
 * `folder`, `loop`, `remote`, `ahead`, `watches`, `collector`, the clock and the store's readers directly. */
#pragma once

#include "common/wire.h"
#include "daemon/store.h"
#include "planner/centre/network.h"
#include "planner/planner.h"

typedef struct NsAuthority NsAuthority;
typedef struct NsCollector NsCollector;
typedef struct NsGrants NsGrants;
typedef struct NsMembers NsMembers;
typedef struct NsJobs NsJobs;
typedef struct NsLedger NsLedger;
typedef struct NsServers NsServers;
typedef struct NsUploads NsUploads;
typedef struct NsUsage NsUsage;
typedef struct NsWatches NsWatches;

typedef struct {
    char *folder;
    char *listen;                    /* or NULL */
    char **advertise;                /* or NULL */
    double keep_content;             /* seconds */
    double keep_jobs, backup_period; /* seconds, or infinite */
    bool servers;                    /* nodes may send to each other */
    char **never_serve;              /* patterns of names, or NULL */
    const NsNetwork *topology;       /* with a head; or NULL */
} NsHeadOptions;

typedef struct {
    const char *folder;
    NsLoop *loop;
    NsStore *store;
    NsPlanner *planner;
    NsAuthority *authority;
    NsMembers *members;
    NsGrants *grants;
    NsServers *servers;
    NsJobs *jobs;
    NsLedger *ledger;
    NsUploads *uploads;
    NsUsage *usage;
    NsWatches *watches;
    NsCollector *collector;
    GThreadPool *bulk;
    GQueue sessions;
    char **addresses; /* at which agents can reach it */
    int remote;       /* atomic: the pool may have nodes on other machines */
    int ahead;        /* atomic: assignments that have been sent and are not durable yet */
    double clock_base;
    double last_beat, recovering_until;
    double stalled;   /* the last beat before the latest stall */
    double roll_call; /* when nodes that are still unobserved are overdue; infinite if none is awaited */
    double alive;     /* the latest time that has been stored */
    NsTimer *turn, *deadline, *beat;
    uint64_t lessons_saved;
    bool stopping;
} NsHead;

/* Runs until it is told to stop. */
bool ns_head_run(const NsHeadOptions *options, GError **error);

/* `backup` is a path, or "latest". The head must not be running. */
bool ns_head_restore(const char *folder, const char *backup, GError **error);

/* Unix seconds as of the start, and steady from then on. */
double ns_head_now(const NsHead *head);

/* Call after every event given to the planner: carries out the actions, and has the planner take a turn and
 * the store commit soon. `result` is what the event was about, if it was a result. */
void ns_head_react(NsHead *head, const NsResult *result);

/* For other threads: runs the change on the loop, and returns when it is durable. */
void ns_head_commit(NsHead *head, NsCallback change, void *data);

/* False while the head is stopping or has just been stalled: what it sees then is not the nodes' fault. */
bool ns_head_is_observing(const NsHead *head);

/* The latest time up to which the head has watched its nodes without a stall. */
double ns_head_watched_until(const NsHead *head);

void ns_head_save_setting(NsHead *head, const char *name, NsValue value);

/* The rows hold the value, or are empty. */
NsRows *ns_head_query_setting(NsDatabase *reader, const char *name);

/* 0 if it is not set. */
double ns_head_read_number(NsDatabase *reader, const char *name);
