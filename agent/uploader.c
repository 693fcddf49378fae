#include "agent/uploader.h"

#include "agent/spool.h"
#include "common/files.h"
#include "common/host.h"

#include <fcntl.h>
#include <unistd.h>

#define THREADS 4
#define KEEP_OPEN 2.0 /* seconds: after this a connection makes way for other nodes' at the head */

struct NsUploader {
    NsAgent *agent;
    GThreadPool *senders, *cleaner;
    GAsyncQueue *idle; /* Connection */
    NsTimer *closer;
};

typedef struct {
    NsChannel *channel;
    double close_at;
} Connection;

typedef struct {
    NsUploader *uploader;
    NsUpload streams[NS_STREAMS]; /* of size 0 where there is nothing to upload */
    NsUploadEnd end;
    void (*ended)(void *data, NsUploadEnd end);
    void *data;
} Order;

static void close_connection(Connection *connection)
{
    ns_channel_free(connection->channel);
    g_free(connection);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, close_connection)

static Connection *take_connection(NsUploader *uploader, GError **error)
{
    Connection *connection = g_async_queue_try_pop(uploader->idle);
    SSL *tls = connection ? NULL : ns_identity_dial(uploader->agent->identity, NS_PURPOSE_BULK, 10, error);
    if (tls) {
        connection = g_new(Connection, 1);
        *connection = (Connection){ ns_tls_channel(tls, 4 * NS_TLS_TIMEOUT), ns_boot_clock() + KEEP_OPEN };
    }
    return connection;
}

static void close_idle(void *data)
{
    NsUploader *uploader = data;
    for (Connection *connection; (connection = g_async_queue_try_pop(uploader->idle));)
        close_connection(connection);
}

static bool send_stream(Order *order, NsChannel *channel, const NsUpload *upload, GError **error)
{
    NsMessage message = { NS_MSG_UPLOAD, .upload = *upload };
    if (!ns_channel_send(channel, &message, error) ||
        !ns_channel_expect(channel, NS_MSG_OFFSET, &message, error))
        return false;
    g_autofree char *path =
        ns_spool_stream_path(order->uploader->agent->settings->folder, upload->attempt, upload->stream);
    g_autofree uint8_t *buffer = g_malloc(NS_CHUNK);
    g_auto(NsFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    for (uint64_t offset = message.id; offset < upload->size;) {
        ssize_t count = pread(fd, buffer, MIN(upload->size - offset, NS_CHUNK), (off_t)offset);
        if (count <= 0) {
            order->end = NS_UPLOAD_UNREADABLE;
            return ns_fail(error, NS_ERROR_FAILED, "%s cannot be read", path);
        }
        if (!ns_channel_write(channel, buffer, (size_t)count, error))
            return false;
        offset += (uint64_t)count;
    }
    return ns_channel_expect(channel, NS_MSG_DONE, &message, error);
}

static bool send_streams(Order *order, GError **error)
{
    g_autoptr(Connection) connection = take_connection(order->uploader, error);
    if (!connection)
        return false;
    for (NsStream stream = 0; stream < NS_STREAMS; stream++)
        if (order->streams[stream].size &&
            !send_stream(order, connection->channel, &order->streams[stream], error))
            return false;
    if (ns_boot_clock() < connection->close_at)
        g_async_queue_push(order->uploader->idle, g_steal_pointer(&connection));
    return true;
}

static void report(void *data)
{
    g_autofree Order *order = data;
    if (!ns_timer_is_set(order->uploader->closer))
        ns_timer_set(order->uploader->closer, KEEP_OPEN);
    order->ended(order->data, order->end);
}

static void carry_out(void *data, void *unused)
{
    Order *order = data;
    g_autoptr(GError) error = NULL;
    if (send_streams(order, &error) || error->code == NS_ERROR_USAGE) {
        order->end = NS_UPLOAD_DONE;
    } else {
        ns_log("cannot return output: %s", error->message);
        g_usleep(error->code == NS_ERROR_NO_HEAD ? G_USEC_PER_SEC / 2 : 5 * G_USEC_PER_SEC);
    }
    ns_loop_post(order->uploader->agent->loop, report, order);
}

static void discard(void *attempt, void *agent)
{
    ns_spool_drop(((NsAgent *)agent)->settings->folder, *(uint64_t *)attempt);
    g_free(attempt);
}

NsUploader *ns_uploader_new(NsAgent *agent)
{
    NsUploader *uploader = g_new(NsUploader, 1);
    *uploader = (NsUploader){ agent, g_thread_pool_new(carry_out, NULL, THREADS, FALSE, NULL),
                              g_thread_pool_new(discard, agent, 1, FALSE, NULL), g_async_queue_new(),
                              ns_timer_new(agent->loop, close_idle, uploader) };
    return uploader;
}

void ns_uploader_add(NsUploader *uploader, const NsResult *result, void (*ended)(void *data, NsUploadEnd end),
                     void *data)
{
    Order *order = g_new(Order, 1);
    *order = (Order){ uploader, .end = NS_UPLOAD_INTERRUPTED, .ended = ended, .data = data };
    for (NsStream stream = 0; stream < NS_STREAMS; stream++)
        if (result->printed[stream].spooled)
            order->streams[stream] = (NsUpload){ result->attempt, stream, result->printed[stream].size };
    g_thread_pool_push(uploader->senders, order, NULL);
}

void ns_uploader_discard(NsUploader *uploader, uint64_t attempt)
{
    g_thread_pool_push(uploader->cleaner, g_memdup2(&attempt, sizeof attempt), NULL);
}
