#include "nsctl/client.h"

#include "common/address.h"
#include "common/files.h"
#include "common/host.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#define GREETING_TIME 30 /* seconds */
#define RESTART_TIME 5.0 /* for which a head that has been there is waited for */
#define START_TIME 1.0   /* and one that has not, since it may have been started just now */

volatile sig_atomic_t ns_interrupted;

static bool is_set_up(const char *folder)
{
    g_autofree char *socket = g_build_filename(folder, NS_LOCAL_SOCKET, NULL);
    return access(socket, F_OK) == 0;
}

NsClient *ns_client_new(const char *folder)
{
    NsClient *client = g_new0(NsClient, 1);
    const char *named = folder ? folder : g_getenv("NS_STATE_DIR");
    if (named && *named) {
        client->folder = g_canonicalize_filename(named, NULL);
        client->named = true;
        return client;
    }
    g_autofree char *own = ns_state_of_user("head");
    g_autofree char *system = ns_state_of_system("head");
    if (is_set_up(own) && ns_is_own(own))
        client->folder = g_steal_pointer(&own);
    else if (is_set_up(system))
        client->folder = g_steal_pointer(&system);
    return client;
}

void ns_client_free(NsClient *client)
{
    g_clear_pointer(&client->channel, ns_channel_free);
    g_free(client->folder);
    g_free(client);
}

static bool connect_once(NsClient *client, GError **error)
{
    int fd = ns_local_connect(client->folder);
    if (fd < 0 && (errno == ENOENT || errno == ECONNREFUSED))
        return ns_fail(error, NS_ERROR_NO_HEAD, "it is not running; `nsctl up` starts a pool of your own");
    if (fd < 0)
        return ns_fail_errno(error, NS_ERROR_NO_HEAD, "cannot open its socket");
    ns_socket_set_timeout(fd, GREETING_TIME);
    client->channel = ns_channel_new(fd);
    ns_channel_stop_on(client->channel, &ns_interrupted);
    NsMessage message;
    if (!ns_channel_expect(client->channel, NS_MSG_GREETING, &message, error))
        return false;
    client->remote = message.greeting.remote;
    client->reached = true;
    ns_socket_set_timeout(fd, 0); /* storing a large input takes as long as the disk does */
    return ns_wire_check_protocol(message.greeting.protocol, "nsplannerd", "nsctl", error);
}

/* A head that refuses in the middle of what we send closes the connection, and its reason is still to be
 * read. */
static void prefer_refusal(NsClient *client, GError **failure)
{
    g_autoptr(GError) reason = NULL;
    if (!g_error_matches(*failure, NS_ERROR, NS_ERROR_NO_HEAD) || ns_interrupted ||
        ns_channel_receive(client->channel, &(NsMessage){ 0 }, &reason) || reason->code == NS_ERROR_NO_HEAD)
        return;
    g_clear_error(failure);
    g_propagate_error(failure, g_steal_pointer(&reason));
}

static double patience(const NsClient *client)
{
    if (!is_set_up(client->folder))
        return START_TIME;
    return client->patient && client->reached ? INFINITY : RESTART_TIME;
}

bool ns_client_converse(NsClient *client, NsConversation *conversation, void *data, GError **error)
{
    if (!client->folder)
        return ns_fail(error, NS_ERROR_NO_HEAD, "no pool is up; `nsctl up` starts one of your own");
    double lost_at = ns_boot_clock();
    bool told = false;
    for (;;) {
        g_autoptr(GError) failure = NULL;
        if (client->channel || connect_once(client, &failure)) {
            if (told)
                ns_say("the head is back");
            if (conversation(client, data, &failure))
                return true;
            prefer_refusal(client, &failure);
            lost_at = ns_boot_clock();
            told = false;
        }
        g_clear_pointer(&client->channel, ns_channel_free);
        double waited = ns_boot_clock() - lost_at;
        bool away = g_error_matches(failure, NS_ERROR, NS_ERROR_NO_HEAD);
        if (!away || ns_interrupted || waited > patience(client)) {
            if (away)
                g_prefix_error(&failure, "cannot reach the head in %s: ", client->folder);
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        if (!told && waited > 1.5 * START_TIME) {
            ns_say("waiting for the head in %s", client->folder);
            told = true;
        }
        g_usleep((gulong)(CLAMP(waited / 8, 0.002, 0.25) * G_USEC_PER_SEC));
    }
}

typedef struct {
    NsQuery query;
    json_object *answer;
} Question;

json_object *ns_client_receive_answer(NsClient *client, GError **error)
{
    g_autoptr(GByteArray) text = g_byte_array_new();
    if (!ns_channel_receive_data(client->channel, text, G_MAXINT, error))
        return NULL;
    g_byte_array_append(text, (const uint8_t *)"", 1);
    json_object *answer = json_tokener_parse((const char *)text->data);
    if (!answer)
        ns_fail(error, NS_ERROR_FAILED, "the head's answer is malformed");
    return answer;
}

static bool ask(NsClient *client, void *data, GError **error)
{
    Question *question = data;
    return ns_channel_send(client->channel, &(NsMessage){ NS_MSG_QUERY, .query = question->query }, error) &&
           (question->answer = ns_client_receive_answer(client, error));
}

json_object *ns_client_query(NsClient *client, const char *verb, const char *job, uint64_t number,
                             GError **error)
{
    Question question = { { verb, job, number }, NULL };
    return ns_client_converse(client, ask, &question, error) ? question.answer : NULL;
}

uint64_t ns_client_job_id(NsClient *client, const char *job, GError **error)
{
    g_autoptr(json_object) status = ns_client_query(client, "status", job, 0, error);
    return ns_json_count(status, "id");
}

json_object *ns_client_query_job(NsClient *client, const char *verb, uint64_t job, uint64_t number,
                                 GError **error)
{
    g_autofree char *id = g_strdup_printf("%" PRIu64, job);
    return ns_client_query(client, verb, id, number, error);
}

json_object *ns_client_query_nodes(NsClient *client, const char *verb, char *const *names, uint64_t number,
                                   GError **error)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (char *const *name = names; *name; name++) {
        g_autofree char *escaped = g_strescape(*name, NULL);
        g_string_append_printf(lines, "%s%s", name == names ? "" : "\n", escaped);
    }
    return ns_client_query(client, verb, lines->str, number, error);
}
