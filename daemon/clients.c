#include "daemon/clients.h"

#include "common/acceptor.h"
#include "common/address.h"
#include "common/quote.h"
#include "daemon/duty.h"
#include "daemon/place.h"
#include "daemon/upkeep.h"

#include <sys/socket.h>
#include <unistd.h>

#define MOST_CLIENTS 2048
#define MOST_CLIENTS_OF_USER 512

typedef struct {
    NsHead *head;
    NsAcceptor *acceptor;
    GThreadPool *threads;
    GHashTable *counts; /* uid -> connections */
    unsigned count;
} Clients;

typedef struct {
    Clients *clients;
    NsClient client;
} Connection;

static const struct {
    const char *verb;
    NsAnswer *answer;
    bool writes;
} queries[] = {
    { "status", ns_answer_status },
    { "jobs", ns_answer_jobs },
    { "why", ns_answer_why },
    { "nodes", ns_answer_nodes },
    { "cancel", ns_answer_cancel, true },
    { "retry", ns_answer_retry, true },
    { "token", ns_answer_token, true },
    { "import", ns_answer_import, true },
    { "usage", ns_answer_usage },
    { "delete", ns_answer_delete, true },
    { "fetched", ns_answer_fetched, true },
    { "forget", ns_answer_forget, true },
    { "drain", ns_answer_drain, true },
    { "resume", ns_answer_resume, true },
    { "revoke", ns_answer_revoke, true },
    { "place", ns_answer_place },
    { "backup", ns_answer_backup },
    { "check", ns_answer_check },
};

static uint64_t find_id(const NsClient *client, const char *name)
{
    guint64 id;
    NsValue uid = NS_INT(client->uid);
    NsValue any = NS_INT(client->administrator);
    if (g_ascii_string_to_unsigned(name, 10, 1, INT64_MAX, &id, NULL))
        return ns_database_int(client->reader, "SELECT id FROM jobs WHERE id = ? AND (uid = ? OR ?)",
                               NS_VALUES(NS_INT(id), uid, any));
    if (g_str_equal(name, "last"))
        return ns_database_int(client->reader, "SELECT max(id) FROM jobs WHERE uid = ?", NS_VALUES(uid));
    static const char latest[] = "SELECT id FROM jobs INDEXED BY jobs_by_name WHERE name = ?1 AND name != ''"
                                 " AND (uid = ?2 OR ?3) ORDER BY id DESC LIMIT 1";
    id = ns_database_int(client->reader, latest, NS_VALUES(NS_TEXT(name), uid, NS_INT(false)));
    return id ? id : ns_database_int(client->reader, latest, NS_VALUES(NS_TEXT(name), uid, any));
}

typedef struct {
    NsHead *head;
    uint64_t id;
    NsJob *job;
} Loan;

static void borrow_live(void *data)
{
    Loan *loan = data;
    NsJob *job = ns_jobs_with_id(loan->head, loan->id);
    loan->job = job ? ns_job_ref(job) : NULL;
}

NsJob *ns_client_find_job(const NsClient *client, const char *name, bool with_table, GError **error)
{
    Loan loan = { client->head, find_id(client, name), NULL };
    if (!ns_database_check(client->reader, error))
        return NULL;
    if (!loan.id) {
        g_autofree char *shown = ns_quote(name);
        if (g_str_equal(name, "last"))
            ns_fail(error, NS_ERROR_USAGE, "you have submitted no job yet");
        else
            ns_fail(error, NS_ERROR_USAGE, "you have no job %s; `nsctl jobs` lists them", shown);
        return NULL;
    }
    if (with_table)
        ns_loop_call(client->head->loop, borrow_live, &loan);
    return loan.job ? loan.job : ns_job_load(client->reader, loan.id, with_table, error);
}

bool ns_client_may_administer(const NsClient *client, const char *deed, GError **error)
{
    return client->administrator ||
           ns_fail(error, NS_ERROR_USAGE, "only root and the head's own user may %s", deed);
}

bool ns_client_send_answer(const NsClient *client, json_object *answer, GError **error)
{
    if (!answer || !ns_database_check(client->reader, error))
        return false;
    const char *text = ns_json_print(answer);
    return ns_channel_send_data(client->channel, (NsBytes){ (const uint8_t *)text, strlen(text) }, error);
}

static bool may_write(const NsClient *client, GError **error)
{
    return !ns_store_is_full(client->head->store) ||
           ns_fail(error, NS_ERROR_FAILED, "the head can store nothing, because the disk of %s is full",
                   client->head->folder);
}

static bool answer_query(const NsClient *client, const NsQuery *query, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
        if (!g_str_equal(queries[i].verb, query->verb))
            continue;
        if (queries[i].writes && !may_write(client, error))
            return false;
        g_autoptr(json_object) answer = queries[i].answer(client, query, error);
        return ns_client_send_answer(client, answer, error);
    }
    return ns_fail(error, NS_ERROR_USAGE, "the head does not know this command; upgrade nsplannerd");
}

static bool serve_request(NsClient *client, GError **error)
{
    NsMessage message;
    if (!ns_channel_receive(client->channel, &message, error))
        return false;
    switch (message.type) {
    case NS_MSG_OFFER:
        if (!client->intake)
            client->intake = ns_intake_new(client->head, client->uid);
        return ns_intake_take(client->intake, client->channel, client->reader, &message.offer, error);
    case NS_MSG_SUBMIT:
        return may_write(client, error) && ns_client_submit(client, &message.submit, error);
    case NS_MSG_PLAN:
        return ns_client_plan(client, &message.plan, error);
    case NS_MSG_FOLLOW:
        return ns_client_follow(client, &message.follow, error);
    case NS_MSG_HISTORY:
        return ns_client_send_history(client, error);
    case NS_MSG_QUERY:
        return answer_query(client, &message.query, error);
    default:
        return ns_fail(error, NS_ERROR_USAGE, "the head does not know this request; upgrade nsplannerd");
    }
}

static unsigned count_user(Clients *clients, uid_t uid, int change)
{
    void *key = GUINT_TO_POINTER(uid);
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(clients->counts, key)) + (unsigned)change;
    g_hash_table_insert(clients->counts, key, GUINT_TO_POINTER(count));
    clients->count += (unsigned)change;
    return count;
}

static void on_finished(void *data)
{
    Connection *connection = data;
    count_user(connection->clients, connection->client.uid, -1);
    ns_channel_free(connection->client.channel);
    g_free(connection);
}

static void serve(void *data, void *unused)
{
    Connection *connection = data;
    NsClient *client = &connection->client;
    NsHead *head = client->head;
    g_autoptr(GError) error = NULL;
    NsMessage message = { NS_MSG_GREETING, .greeting = { NS_PROTOCOL, g_atomic_int_get(&head->remote) } };
    client->reader = ns_store_borrow_reader(head->store, &error);
    if (client->reader && ns_channel_send(client->channel, &message, &error))
        while (serve_request(client, &error)) {
        }
    g_clear_pointer(&client->intake, ns_intake_free);
    message = ns_wire_refusal(error);
    ns_channel_send(client->channel, &message, NULL);
    if (client->reader)
        ns_store_return_reader(head->store, client->reader);
    ns_loop_post(head->loop, on_finished, connection);
}

static void on_accept(void *data, int fd)
{
    Clients *clients = data;
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) != 0) {
        close(fd);
        return;
    }

    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){ clients,
                                { clients->head, ns_channel_new(fd), fd, NULL, peer.uid,
                                  peer.uid == 0 || peer.uid == geteuid() } };
    if (count_user(clients, peer.uid, +1) > MOST_CLIENTS_OF_USER) {
        NsRefusal refusal = { NS_ERROR_NO_HEAD,
                              "you have " G_STRINGIFY(MOST_CLIENTS_OF_USER) " connections open already" };
        ns_channel_send(connection->client.channel, &(NsMessage){ NS_MSG_REFUSAL, .refusal = refusal }, NULL);
        on_finished(connection);
        return;
    }
    if (clients->count >= MOST_CLIENTS)
        ns_acceptor_rest(clients->acceptor);
    g_thread_pool_push(clients->threads, connection, NULL);
}

bool ns_clients_start(NsHead *head, GError **error)
{
    int fd = ns_local_listen(head->folder);
    if (fd < 0)
        return ns_fail_errno(error, NS_ERROR_FAILED, "cannot make the socket in %s", head->folder);
    Clients *clients = g_new(Clients, 1);
    *clients = (Clients){ head, ns_acceptor_new(head->loop, fd, on_accept, clients),
                          g_thread_pool_new(serve, NULL, MOST_CLIENTS, FALSE, NULL),
                          g_hash_table_new(NULL, NULL), 0 };
    return true;
}
