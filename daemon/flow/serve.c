#include "daemon/flow/serve.h"

#include "common/files.h"
#include "common/host.h"
#include "common/quantity.h"
#include "daemon/flow/state.h"
#include "daemon/packs.h"
#include "daemon/paths.h"
#include "daemon/session.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* The thread is one of few, and the upload that it waits for needs another. */
#define SAVE_WAIT 1.0   /* seconds */
#define SAVE_LOOK 10000 /* microseconds */

typedef struct {
    const NsBulk *bulk;
    NsStepId step;
    const NsDigest *digest;
    bool direct; /* another node may be tried */
    enum {
        NOT_MADE,
        AT_HEAD,
        AT_NODE,
        COMING,
        LOST
    } whereabouts;
    Blob blob;
    uint64_t job;
    NsNodeId holder;
} Search;

/* A file that has that content now, or UINT32_MAX. */
static uint32_t file_of(const NsFlow *flow, const Blob *blob)
{
    for (guint i = blob->files->len; i-- > 0;) {
        uint32_t file = g_array_index(blob->files, uint32_t, i);
        if (ns_digest_equal(flow_content(flow, file)->portions->digest.data, &blob->digest))
            return file;
    }
    return UINT32_MAX;
}

static NsNodeId find_holder(NsFlow *flow, const Blob *blob, NsNodeId node)
{
    NsHead *head = flow->live->head;
    uint64_t key = ns_digest_key(&blob->digest);
    uint32_t file = file_of(flow, blob);
    ns_flows_node_caches(head, node, key, false); /* or it would not ask */
    if (blob->saver && stock_holds(head, blob->saver, key))
        return blob->saver;
    return file == UINT32_MAX || !flow->open
               ? NS_NOWHERE
               : ns_graph_source(flow->graph, ns_head_now(head), IN_GRAPH(file), node);
}

static void locate(void *data)
{
    Search *search = data;
    NsHead *head = search->bulk->head;
    const NsStep *step = ns_jobs_step(head, search->step);
    const NsMember *member = ns_members_with_key(head, &search->bulk->node);
    NsFlow *flow = step && member ? step->live->flow : NULL;
    Blob *blob = flow ? contents_blob(flow, search->digest) : NULL;
    search->whereabouts = !step ? LOST : blob ? AT_HEAD : NOT_MADE;
    if (!blob)
        return;
    search->blob = *blob;
    search->job = step->job->id;
    if (blob->pack || blob->saved)
        return;
    search->holder = find_holder(flow, blob, member->id);
    bool lost = search->holder == NS_NOWHERE || search->holder == NS_HEAD || search->holder == member->id;
    search->whereabouts = lost ? LOST : search->direct && !blob->saver ? AT_NODE : COMING;
    if (lost && member->session)
        ns_session_send(member->session, &(NsMessage){ NS_MSG_WITHDRAW, .id = step->id });
    if (search->whereabouts == COMING) {
        blob->wanted |= !search->direct;
        stock_save(flow, blob, search->holder);
    }
    ns_head_react(head, NULL);
}

static bool refer(const Search *search)
{
    g_autoptr(GByteArray) sizes = g_byte_array_new();
    ns_numbers_add(sizes, search->blob.size);
    return ns_bulk_refer(search->bulk, search->holder,
                         &(NsGrant){ .kind = NS_GRANT_HELD,
                                     .step = search->step,
                                     .digests = ns_digest_bytes(search->digest),
                                     .sizes = ns_bytes_of_array(sizes) });
}

static bool send_header(const NsBulk *bulk, uint64_t size, uint64_t version, GError **error)
{
    return ns_channel_queue(bulk->channel, &(NsMessage){ NS_MSG_BLOB, .blob = { size, version } }, error);
}

static bool send_chunk(void *data, NsBytes chunk, GError **error)
{
    const NsBulk *bulk = data;
    return ns_transfer_send_bytes(&(NsTransfer){ .packer = bulk->packer }, bulk->channel, chunk, error);
}

static bool send_blob(const Search *search, NsDatabase *reader, uint64_t offset, GError **error)
{
    const NsBulk *bulk = search->bulk;
    const Blob *blob = &search->blob;
    g_autofree char *saved = ns_path_of_saved(bulk->head, search->job, &blob->digest);
    g_auto(NsPack) pack = { .fd = -1 };
    offset = MIN(offset, blob->size);
    return (blob->pack ? ns_pack_open(&pack, bulk->head, reader, blob->pack, error)
                       : ns_pack_open_file(&pack, saved, error)) &&
           send_header(bulk, blob->size, 0, error) &&
           ns_pack_read(&pack, blob->offset + offset, blob->size - offset, send_chunk, (void *)bulk, error);
}

bool ns_bulk_fetch_made(const NsBulk *bulk, NsDatabase *reader, const NsFetch *request, size_t index,
                        bool *served, GError **error)
{
    Search search = { bulk, request->step, ns_digests_at(request->digests, index), !request->failed };
    for (double until = ns_boot_clock() + SAVE_WAIT;; search.direct = false) {
        ns_loop_call(bulk->head->loop, locate, &search);
        *served = search.whereabouts != NOT_MADE;
        if (!*served || (search.whereabouts == AT_NODE && refer(&search)))
            return true;
        if (search.whereabouts == AT_HEAD)
            return send_blob(&search, reader, ns_numbers_at(request->offsets, index), error);
        if (search.whereabouts == LOST)
            return ns_fail(error, NS_ERROR_USAGE, "no node has that input; it will be made again");
        if (search.whereabouts == COMING && ns_boot_clock() > until)
            return ns_fail(error, NS_ERROR_USAGE, "an input is still on its way to the head");
        g_usleep(SAVE_LOOK);
    }
}

typedef struct {
    NsHead *head;
    const NsAttempt *attempt;
    GByteArray *portions;
    bool wired;
    uint64_t reduced; /* the job, if it is a reducer's */
} Start;

static void describe_start(void *data)
{
    Start *start = data;
    const NsStep *step = ns_jobs_step(start->head, start->attempt->step);
    start->reduced = step && step->spec.reduces ? step->job->id : 0;
    if ((start->wired = step && step->spec.wired))
        ns_flow_list_inputs(step, start->attempt->span, G_MAXINT, start->portions);
}

/* It never changes, so a transfer that was cut goes on. */
static bool send_printed(const NsBulk *bulk, uint64_t job, const NsResume *request, GError **error)
{
    NsDatabase *reader = ns_store_borrow_reader(bulk->head->store, error);
    if (!reader)
        return false;
    NsPrinted printed = ns_printed_measure(bulk->head, reader, job);
    bool sent = ns_database_check(reader, error) && send_header(bulk, printed.size, 1, error) &&
                ns_printed_read(&printed, request->version == 1 ? request->offset : 0, send_chunk,
                                (void *)bulk, error);
    ns_store_return_reader(bulk->head->store, reader);
    return sent;
}

bool ns_bulk_resume_made(const NsBulk *bulk, const NsAttempt *attempt, const NsResume *request, bool *served,
                         GError **error)
{
    g_autoptr(GByteArray) portions = g_byte_array_new();
    Start start = { bulk->head, attempt, portions };
    ns_loop_call(bulk->head->loop, describe_start, &start);
    if (!(*served = start.wired || start.reduced))
        return true;
    return (start.reduced ? send_printed(bulk, start.reduced, request, error)
                          : send_header(bulk, portions->len, request->version + 1, error) &&
                                send_chunk((void *)bulk, ns_bytes_of_array(portions), error)) &&
           ns_channel_flush(bulk->channel, error);
}

typedef struct {
    const NsBulk *bulk;
    uint64_t job;
    NsDigest digest;
    uint64_t size; /* 0 if it is not wanted */
    bool received;
} Delivery;

static Blob *blob_of(const Delivery *delivery, NsFlow **flow)
{
    const NsLive *live = g_hash_table_lookup(delivery->bulk->head->jobs->by_id, &delivery->job);
    *flow = live ? live->flow : NULL;
    return *flow ? contents_blob(*flow, &delivery->digest) : NULL;
}

static void begin_delivery(void *data)
{
    Delivery *delivery = data;
    NsFlow *flow;
    Blob *blob = blob_of(delivery, &flow);
    const NsMember *member = ns_members_with_key(delivery->bulk->head, &delivery->bulk->node);
    if (!blob || !member || blob->saver != member->id || blob->receiving || blob->saved)
        return;
    blob->receiving = true;
    delivery->size = blob->size;
}

/* A holder that reaches the head, and that another node could not reach, will not be the last of its kind. */
static void end_delivery(void *data)
{
    const Delivery *delivery = data;
    NsFlow *flow;
    Blob *blob = blob_of(delivery, &flow);
    if (!blob)
        return;
    blob->receiving = false;
    blob->saved = delivery->received;
    flow->via_head |= blob->saved && blob->wanted;
    if (blob->saved)
        stock_saved(flow, blob);
    ns_head_react(delivery->bulk->head, NULL);
}

static bool send_offset(const NsBulk *bulk, uint64_t offset, GError **error)
{
    return ns_channel_send(bulk->channel, &(NsMessage){ NS_MSG_OFFSET, .id = offset }, error);
}

static bool receive(const Delivery *delivery, GError **error)
{
    const NsBulk *bulk = delivery->bulk;
    g_autofree char *folder = ns_path_of_saved(bulk->head, delivery->job, NULL);
    g_autofree char *path = ns_path_of_saved(bulk->head, delivery->job, &delivery->digest);
    g_autofree char *partial = g_strconcat(path, ".part", NULL);
    g_autoptr(NsHasher) hasher = ns_hasher_new();
    if (!ns_make_folder(folder, 0700, error))
        return false;
    g_auto(NsFd) fd = open(partial, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    uint64_t held = fd < 0 ? 0 : MIN((uint64_t)lseek(fd, 0, SEEK_END), delivery->size);
    if (fd < 0 || !ns_hasher_add_file(hasher, fd, held))
        return ns_fail_errno(error, NS_ERROR_FAILED, "%s", partial);
    if (!ns_has_room(folder, delivery->size - held))
        return ns_fail(error, NS_ERROR_FAILED,
                       "the head has no room for %s that one step must pass to another",
                       ns_size_text(delivery->size).text);
    if (!send_offset(bulk, held, error) ||
        !ns_transfer_receive(&(NsTransfer){ .hasher = hasher, .write_behind = true }, bulk->channel,
                             (NsExtent){ fd, held, delivery->size - held }, error))
        return false;
    NsDigest digest = ns_hasher_digest(hasher);
    if (!ns_digest_equal(&digest, &delivery->digest)) {
        unlink(partial);
        return ns_fail(error, NS_ERROR_FAILED, "a node's copy of a file that a step made is damaged");
    }
    return (fdatasync(fd) == 0 && rename(partial, path) == 0 && ns_sync_folder(folder)) ||
           ns_fail_errno(error, NS_ERROR_FAILED, "%s", path);
}

bool ns_bulk_save(const NsBulk *bulk, const NsSave *offer, GError **error)
{
    Delivery delivery = { bulk, offer->job, *ns_digests_at(offer->digest, 0) };
    ns_loop_call(bulk->head->loop, begin_delivery, &delivery);
    delivery.received = delivery.size ? receive(&delivery, error) : send_offset(bulk, UINT64_MAX, error);
    if (delivery.size)
        ns_loop_call(bulk->head->loop, end_delivery, &delivery);
    return delivery.received && ns_channel_send(bulk->channel, &(NsMessage){ .type = NS_MSG_DONE }, error);
}
