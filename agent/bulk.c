#include "agent/bulk.h"

#include "common/host.h"

#define KEEP_OPEN 2.0 /* seconds: after this a connection makes way for other nodes' at the head */
#define DIAL_TIMEOUT 10
#define MOST_DOWNLOADS 6         /* at once */
#define ROUGH_SAMPLE (16U << 10) /* bytes: better than nothing */
#define FAIR_SAMPLE (256U << 10) /* less than this shows latency more than bandwidth */
#define LONG_SAMPLE (64U << 20)

typedef struct {
    NsChannel *channel;
    NsPacker *packer;
    double close_at;
} Connection;

struct NsBulk {
    NsAgent *agent;
    GAsyncQueue *idle;    /* Connection */
    GAsyncQueue *permits; /* one for each download that may start */
    GMutex lock;          /* for the rest */
    unsigned active;
    double since; /* transfers share the link, so a sample is all that moved while any of them ran */
    uint64_t sample;
    double bytes, seconds; /* sums that forget old samples */
};

NsBulk *ns_bulk_new(NsAgent *agent)
{
    NsBulk *bulk = g_new0(NsBulk, 1);
    bulk->agent = agent;
    bulk->idle = g_async_queue_new();
    bulk->permits = g_async_queue_new();
    for (int i = 0; i < MOST_DOWNLOADS; i++)
        g_async_queue_push(bulk->permits, bulk);
    return bulk;
}

static void close_connection(Connection *connection)
{
    ns_channel_free(connection->channel);
    ns_packer_free(connection->packer);
    g_free(connection);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, close_connection)

static Connection *take_connection(NsBulk *bulk, GError **error)
{
    Connection *connection = g_async_queue_try_pop(bulk->idle);
    SSL *tls =
        connection ? NULL : ns_identity_dial(bulk->agent->identity, NS_PURPOSE_BULK, DIAL_TIMEOUT, error);
    if (tls) {
        connection = g_new(Connection, 1);
        *connection = (Connection){ ns_tls_channel(tls, 2 * NS_TLS_TIMEOUT), ns_packer_new(),
                                    ns_boot_clock() + KEEP_OPEN };
    }
    return connection;
}

void ns_bulk_close_idle(NsBulk *bulk)
{
    for (int left = g_async_queue_length(bulk->idle); left > 0; left--) {
        g_autoptr(Connection) connection = g_async_queue_try_pop(bulk->idle);
        if (connection && ns_boot_clock() < connection->close_at)
            g_async_queue_push(bulk->idle, g_steal_pointer(&connection));
    }
}

static void start_measuring(NsBulk *bulk)
{
    g_mutex_lock(&bulk->lock);
    if (bulk->active++ == 0)
        bulk->since = ns_boot_clock();
    g_mutex_unlock(&bulk->lock);
}

static void stop_measuring(NsBulk *bulk, uint64_t bytes)
{
    g_mutex_lock(&bulk->lock);
    bulk->sample += bytes;
    if (--bulk->active == 0 || bulk->sample >= LONG_SAMPLE) {
        double now = ns_boot_clock();
        if (bulk->sample >= (bulk->bytes < FAIR_SAMPLE ? ROUGH_SAMPLE : FAIR_SAMPLE)) {
            bulk->bytes = bulk->bytes * 0.75 + (double)bulk->sample;
            bulk->seconds = bulk->seconds * 0.75 + now - bulk->since;
        }
        bulk->sample = 0;
        bulk->since = now;
    }
    g_mutex_unlock(&bulk->lock);
}

bool ns_bulk_converse(NsBulk *bulk, NsTransfer *transfer, NsBulkTalk *talk, void *data, GError **error)
{
    g_autoptr(Connection) connection = take_connection(bulk, error);
    if (!connection)
        return false;
    uint64_t before = transfer->on_wire;
    transfer->packer = connection->packer;
    start_measuring(bulk);
    bool ended = talk(connection->channel, transfer, data, error);
    stop_measuring(bulk, ended ? transfer->on_wire - before : 0);
    if (ended && ns_boot_clock() < connection->close_at)
        g_async_queue_push(bulk->idle, g_steal_pointer(&connection));
    return ended;
}

bool ns_bulk_download(NsBulk *bulk, NsTransfer *transfer, NsBulkTalk *talk, void *data, GError **error)
{
    while (!g_async_queue_timeout_pop(bulk->permits, G_USEC_PER_SEC / 10))
        if (g_atomic_int_get(transfer->cancelled))
            return ns_fail(error, NS_ERROR_NO_HEAD, "it is no longer needed");
    bool ended = ns_bulk_converse(bulk, transfer, talk, data, error);
    g_async_queue_push(bulk->permits, bulk);
    return ended;
}

double ns_bulk_bandwidth(NsBulk *bulk)
{
    g_mutex_lock(&bulk->lock);
    double bandwidth = bulk->seconds > 0 ? bulk->bytes / bulk->seconds : 0;
    g_mutex_unlock(&bulk->lock);
    return bandwidth;
}
