#include "agent/holdings.h"

#include "agent/bulk.h"
#include "agent/cache.h"
#include "agent/places.h"
#include "common/files.h"
#include "common/flow/portion.h"

#include <fcntl.h>
#include <unistd.h>

#define THREADS 4

typedef struct {
    NsAgent *agent;
    uint64_t job; /* 0 to trim the cache instead */
    const char *user;
    NsDigest digest;
    NsExtent content;
} Errand;

static bool send_blob(NsChannel *channel, NsTransfer *transfer, void *data, GError **error)
{
    const Errand *errand = data;
    NsMessage message = { NS_MSG_SAVE,
                          .save = { errand->job, errand->user, ns_digest_bytes(&errand->digest) } };
    if (!ns_channel_send(channel, &message, error) ||
        !ns_channel_expect(channel, NS_MSG_OFFSET, &message, error))
        return false;
    uint64_t offset = MIN(message.id, errand->content.size);
    return ns_transfer_send(transfer, channel,
                            (NsExtent){ errand->content.fd, offset, errand->content.size - offset }, error) &&
           ns_channel_flush(channel, error) && ns_channel_expect(channel, NS_MSG_DONE, &message, error);
}

static void save(Errand *errand)
{
    NsAgent *agent = errand->agent;
    g_autofree char *path = ns_place_of_blob(agent->settings->folder, errand->user, &errand->digest);
    g_auto(NsFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GError) error = NULL;
    errand->content = (NsExtent){ fd, 0, (uint64_t)lseek(fd, 0, SEEK_END) };
    if (fd < 0 || !ns_digest_matches_file(&errand->digest, fd, errand->content.size))
        ns_cache_deny(agent->cache, &errand->digest);
    else if (!ns_bulk_converse(agent->bulk, &(NsTransfer){ 0 }, send_blob, errand, &error))
        ns_log("cannot send the head a file that a step made: %s", error->message);
}

static void carry_out(void *data, void *unused)
{
    g_autofree Errand *errand = data;
    if (errand->job)
        save(errand);
    else
        ns_cache_trim(errand->agent->cache);
}

static void start(const Errand *errand)
{
    static GThreadPool *threads;
    if (!threads)
        threads = g_thread_pool_new(carry_out, NULL, THREADS, FALSE, NULL);
    g_thread_pool_push(threads, g_memdup2(errand, sizeof *errand), NULL);
}

void ns_holdings_adopt(NsAgent *agent, const char *user, NsBytes made)
{
    bool any = false;
    for (NsPortion portion; ns_portion_take(&made, &portion);) {
        if (!ns_portion_is_on_nodes(&portion))
            continue;
        ns_cache_adopt(agent->cache, g_intern_string(user), ns_digests_at(portion.digest, 0), portion.size);
        any = true;
    }
    if (any)
        start(&(Errand){ .agent = agent });
}

void ns_holdings_save(NsAgent *agent, const NsSave *request)
{
    start(
        &(Errand){ agent, request->job, g_intern_string(request->user), *ns_digests_at(request->digest, 0) });
}
