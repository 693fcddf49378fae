#include "agent/relay.h"

#include "agent/cache.h"
#include "agent/download.h"
#include "agent/places.h"
#include "common/address.h"
#include "common/files.h"
#include "common/host.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOOK_AGAIN 10000 /* microseconds, at a file that is growing */
#define MOST_IDLE 20     /* seconds for which it waits while none of the node's downloads gets on */

/* The blobs of one visit, and the thread that brings them into the cache. */
typedef struct {
    NsDownload download;
    GArray *needs;
    GThread *thread;      /* or NULL */
    int cancelled, ended; /* atomic */
} Stock;

static void *replenish(void *data)
{
    Stock *stock = data;
    g_autoptr(GError) error = NULL;
    if (!ns_download_blobs(&stock->download, stock->needs, &error) && !g_atomic_int_get(&stock->cancelled))
        ns_log("cannot serve an input: %s", error->message);
    g_atomic_int_set(&stock->ended, TRUE);
    return NULL;
}

static void fill_stock(Stock *stock, const NsVisit *visit, const NsFetch *request)
{
    *stock = (Stock){ { visit->agent,
                        g_intern_string(visit->grant->user),
                        visit->grant->step,
                        { .cancelled = &stock->cancelled },
                        g_ptr_array_new(),
                        .common = true },
                      g_array_new(FALSE, FALSE, sizeof(NsNeed)),
                      .ended = visit->grant->kind != NS_GRANT_RELAY };
    for (size_t i = 0; i < ns_numbers_count(request->offsets); i++) {
        NsEntry dated = { .modified = (int64_t)ns_numbers_at(request->times, i) };
        NsNeed need = { *ns_digests_at(request->digests, i), ns_entry_time(&dated) };
        g_array_append_val(stock->needs, need);
        if (stock->ended)
            g_ptr_array_add(stock->download.pins,
                            ns_cache_pin(visit->agent->cache, stock->download.user, &need.digest));
    }
    if (!stock->ended)
        stock->thread = g_thread_new("relay", replenish, stock);
}

static void clear_stock(Stock *stock)
{
    NsCache *cache = stock->download.agent->cache;
    g_atomic_int_set(&stock->cancelled, TRUE);
    if (stock->thread)
        g_thread_join(stock->thread);
    for (guint i = 0; i < stock->download.pins->len; i++)
        ns_cache_unpin(cache, g_ptr_array_index(stock->download.pins, i));
    ns_cache_trim(cache);
    g_ptr_array_unref(stock->download.pins);
    g_array_unref(stock->needs);
}

typedef struct {
    int pulse;
    double since;
} Idleness;

/* The wait itself may be long: a visitor can be far ahead of a new server. */
static bool is_hopeless(const NsVisit *visit, const Stock *stock, Idleness *idleness)
{
    int pulse = g_atomic_int_get(&visit->agent->pulse);
    if (pulse != idleness->pulse || idleness->since == 0)
        *idleness = (Idleness){ pulse, ns_boot_clock() };
    return g_atomic_int_get(&stock->ended) || g_atomic_int_get(visit->orphaned) ||
           ns_boot_clock() > idleness->since + MOST_IDLE;
}

/* Sends the file from `at` to `size`, waiting for it to grow. */
static bool follow(const NsVisit *visit, const Stock *stock, NsTransfer *transfer, const char *path,
                   uint64_t at, uint64_t size, GError **error)
{
    Idleness idleness = { 0 };
    for (double spoke = 0; at < size;) {
        bool last_look = is_hopeless(visit, stock, &idleness);
        g_auto(NsFd) fd = open(path, O_RDONLY | O_CLOEXEC);
        struct stat status;
        uint64_t held = fd >= 0 && fstat(fd, &status) == 0 ? MIN((uint64_t)status.st_size, size) : 0;
        if (held > at) {
            if (!ns_transfer_send(transfer, visit->channel, (NsExtent){ fd, at, held - at }, error))
                return false;
            at = held;
            idleness.since = 0;
        } else if (last_look) {
            return ns_fail(error, NS_ERROR_FAILED, "the node does not have it");
        } else if (ns_boot_clock() - spoke < NS_PAUSE) {
            g_usleep(LOOK_AGAIN);
        } else if (ns_transfer_pause(visit->channel, error)) {
            spoke = ns_boot_clock();
        } else {
            return false;
        }
        if (!ns_channel_flush(visit->channel, error))
            return false;
    }
    return true;
}

static bool send_blobs(const NsVisit *visit, const Stock *stock, NsBytes offsets, GError **error)
{
    g_autoptr(NsPacker) packer = ns_packer_new();
    for (guint i = 0; i < stock->needs->len; i++) {
        uint64_t size = ns_numbers_at(visit->grant->sizes, i);
        g_autofree char *path = ns_place_of_blob(visit->agent->settings->folder, visit->grant->user,
                                                 ns_digests_at(visit->grant->digests, i));
        if (!ns_channel_queue(visit->channel, &(NsMessage){ NS_MSG_BLOB, .blob = { size } }, error) ||
            !follow(visit, stock, &(NsTransfer){ .packer = packer }, path, ns_numbers_at(offsets, i), size,
                    error))
            return false;
    }
    return ns_channel_flush(visit->channel, error);
}

bool ns_relay_content(const NsVisit *visit, GError **error)
{
    NsMessage message;
    if (!ns_channel_expect(visit->channel, NS_MSG_FETCH, &message, error))
        return false;
    NsBytes granted = visit->grant->digests;
    if (!granted.size || message.fetch.digests.size != granted.size ||
        memcmp(message.fetch.digests.data, granted.data, granted.size) != 0)
        return ns_fail(error, NS_ERROR_USAGE, "that content is not of this node's work");
    ns_socket_set_timeout(visit->socket, NS_TLS_TIMEOUT); /* the receiver's disk may be slow */
    Stock stock;
    fill_stock(&stock, visit, &message.fetch);
    bool sent = send_blobs(visit, &stock, message.fetch.offsets, error);
    shutdown(visit->socket, SHUT_WR); /* the receiver need not wait for the clearing */
    clear_stock(&stock);
    return sent;
}

/* Until either side closes, or both are silent for long. */
static void join_sockets(int left, int right)
{
    g_autofree uint8_t *buffer = g_malloc(NS_CHUNK);
    struct pollfd ends[] = { { left, POLLIN, 0 }, { right, POLLIN, 0 } };
    while (poll(ends, 2, 2 * NS_TLS_TIMEOUT * 1000) > 0) {
        bool back = ends[1].revents != 0;
        ssize_t count = recv(ends[back].fd, buffer, NS_CHUNK, 0);
        if (count <= 0 || !ns_write_all(ends[!back].fd, buffer, (size_t)count))
            return;
    }
}

bool ns_relay_results(const NsVisit *visit, GError **error)
{
    g_auto(NsFd) head = -1;
    for (char **address = visit->agent->identity->addresses; *address && head < 0; address++)
        head = ns_address_connect(*address, NS_PEER_TIMEOUT, NULL);
    if (head < 0)
        return ns_fail(error, NS_ERROR_NO_HEAD, "it cannot reach the head");
    /* With little waiting here, the visitor's progress is the link's, and it can tell a stall. */
    ns_socket_set_timeout(head, NS_TLS_TIMEOUT);
    setsockopt(head, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){ NS_CHUNK / 4 }, sizeof(int));
    setsockopt(visit->socket, SOL_SOCKET, SO_RCVBUF, &(int){ NS_CHUNK }, sizeof(int));
    if (!ns_channel_send(visit->channel, &(NsMessage){ .type = NS_MSG_DONE }, error))
        return false;
    join_sockets(visit->socket, head);
    return true;
}
