#include "nsctl/record.h"

#include "logger/encoding.h"

static bool ask_for_history(NsClient *client, void *data, GError **error)
{
    NsHistory **history = data;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    return ns_channel_send(client->channel, &(NsMessage){ .type = NS_MSG_HISTORY }, error) &&
           ns_channel_receive_data(client->channel, bytes, G_MAXINT, error) &&
           ((*history = ns_history_decode(ns_bytes_of_array(bytes))) ||
            ns_fail(error, NS_ERROR_FAILED, "the head's answer is malformed"));
}

NsHistory *ns_record_fetch(NsClient *client, GError **error)
{
    NsHistory *history = NULL;
    return ns_client_converse(client, ask_for_history, &history, error) ? history : NULL;
}

typedef struct {
    GBytes *log;
    bool dry_run;
    json_object *answer;
} Import;

static bool send_log(NsClient *client, void *data, GError **error)
{
    Import *import = data;
    NsMessage message = { NS_MSG_QUERY, .query = { .verb = "import", .number = import->dry_run } };
    return ns_channel_send(client->channel, &message, error) &&
           ns_channel_expect(client->channel, NS_MSG_DONE, &message, error) &&
           ns_channel_send_data(client->channel, ns_bytes_of(import->log), error) &&
           (import->answer = ns_client_receive_answer(client, error));
}

json_object *ns_record_import(NsClient *client, const NsHistory *log, bool dry_run, GError **error)
{
    g_autoptr(GBytes) bytes = ns_history_encode(log);
    Import import = { bytes, dry_run, NULL };
    if (g_bytes_get_size(bytes) > NS_MAX_HISTORY) {
        ns_fail(error, NS_ERROR_USAGE, "the log has too many events for one import; split it");
        return NULL;
    }
    return ns_client_converse(client, send_log, &import, error) ? import.answer : NULL;
}
