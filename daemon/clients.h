/* nsctl's connections. Each has a thread, so a slow reader or a long query holds up nobody else. */
#pragma once

#include "common/channel.h"
#include "common/json.h"
#include "daemon/intake.h"
#include "daemon/jobs.h"

typedef struct {
    NsHead *head;
    NsChannel *channel;
    int fd;
    NsDatabase *reader;
    uid_t uid;
    bool administrator; /* root, or the head's own user */
    NsIntake *intake;   /* the inputs offered so far, or NULL */
} NsClient;

bool ns_clients_start(NsHead *head, GError **error);

/* The job with this id, name or "last", if the client may see it. */
NsJob *ns_client_find_job(const NsClient *client, const char *name, bool with_table, GError **error);

/* The job that these describe, with the tables that the client sends next. */
NsJob *ns_client_receive_job(const NsClient *client, NsBytes job_spec, NsBytes step_spec, GError **error);

/* `deed` completes "only ... may". */
bool ns_client_may_administer(const NsClient *client, const char *deed, GError **error);

/* Fails if the answer is NULL, or if a read that it rests on has failed. */
bool ns_client_send_answer(const NsClient *client, json_object *answer, GError **error);

/* The requests. Each answers on the client's channel, unless it fails. */
bool ns_client_submit(NsClient *client, const NsSubmission *request, GError **error);
bool ns_client_plan(const NsClient *client, const NsPlanRequest *request, GError **error);
bool ns_client_follow(const NsClient *client, const NsFollow *request, GError **error);
bool ns_client_send_history(const NsClient *client, GError **error);

/* The queries. Each returns its answer, or NULL. */
typedef json_object *NsAnswer(const NsClient *client, const NsQuery *query, GError **error);
NsAnswer ns_answer_status, ns_answer_jobs, ns_answer_why, ns_answer_nodes, ns_answer_usage, ns_answer_forget;
NsAnswer ns_answer_cancel, ns_answer_retry, ns_answer_delete, ns_answer_fetched, ns_answer_import,
    ns_answer_token;
