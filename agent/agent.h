/* The agent: a link to the head, the attempts that it was given, and the results that it holds.
 * The loop owns all of it. Other threads may use `settings`, `identity`, `loop`, `bulk`, `cache` and `pulse`.
 */
#pragma once

#include "agent/identity.h"
#include "agent/warden.h"
#include "common/loop.h"

typedef struct NsUplink NsUplink;
typedef struct NsWork NsWork;
typedef struct NsOutbox NsOutbox;
typedef struct NsBulk NsBulk;
typedef struct NsCache NsCache;
typedef struct NsDiary NsDiary;
typedef struct NsServer NsServer;
typedef struct NsSuppliers NsSuppliers;
typedef struct NsUploader NsUploader;

typedef struct {
    const NsAgentSettings *settings;
    NsIdentity *identity;
    NsWarden warden;
    NsLoop *loop;
    NsUplink *uplink;
    NsWork *work;
    NsOutbox *outbox;
    NsBulk *bulk;
    NsCache *cache;
    NsDiary *diary;
    NsServer *server;
    NsSuppliers *suppliers;
    NsUploader *uploader;
    char *name;      /* as the head knows it; NULL before the first welcome */
    char *complaint; /* of the health check, or NULL */
    NsBeat beat;     /* the latest that the head has echoed, which is what renews the leases */
    double stop_by;  /* 0 until it is told to stop */
    NsTimer *stop_check;
    int pulse; /* atomic: changes while any download gets on */
    GError *fatal;
} NsAgent;

/* Runs until it is told to stop. `token` may be NULL. */
bool ns_agent_run(const NsAgentSettings *settings, const NsToken *token, GError **error);

/* Ends the agent with this error. */
void ns_agent_abort(NsAgent *agent, const char *cause, NsErrorCode code);
