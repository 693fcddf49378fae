/* nsctl's connection to its head. */
#pragma once

#include "common/channel.h"
#include "common/json.h"

typedef struct {
    char *folder; /* the head's state; NULL if no pool is set up */
    bool named;   /* by the user, and not found by looking */
    NsChannel *channel;
    bool remote;  /* as in the head's greeting */
    bool patient; /* once it has reached the head, it waits out a restart of any length */
    bool reached;
} NsClient;

/* Set by a signal, it ends every wait for the head with an error. */
extern volatile sig_atomic_t ns_interrupted;

/* Goes by `folder`, else NS_STATE_DIR, else the user's own pool, else the system's. Connects when needed. */
NsClient *ns_client_new(const char *folder);
void ns_client_free(NsClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsClient, ns_client_free)

/* Holds a conversation with the head, and holds it again on a new connection if that one breaks. So it must
 * be safe to repeat. */
typedef bool NsConversation(NsClient *client, void *data, GError **error);
bool ns_client_converse(NsClient *client, NsConversation *conversation, void *data, GError **error);

/* Within a conversation: the JSON that the head sends next. */
json_object *ns_client_receive_answer(NsClient *client, GError **error);

json_object *ns_client_query(NsClient *client, const char *verb, const char *job, uint64_t number,
                             GError **error);

/* The id of the job with this id or name, or 0. */
uint64_t ns_client_job_id(NsClient *client, const char *job, GError **error);

/* A query about a job whose id is known. */
json_object *ns_client_query_job(NsClient *client, const char *verb, uint64_t job, uint64_t number,
                                 GError **error);

/* A query about the nodes with these names, up to a NULL. */
json_object *ns_client_query_nodes(NsClient *client, const char *verb, char *const *names, uint64_t number,
                                   GError **error);
