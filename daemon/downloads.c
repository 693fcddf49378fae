/* Gives a node the inputs and checkpoints of its own attempts, and the inputs that it relays. Nothing else.
 */
#include "common/files.h"
#include "daemon/bulk.h"
#include "daemon/flow/serve.h"
#include "daemon/grants.h"
#include "daemon/jobs.h"
#include "daemon/paths.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Bytes. They take about as long as a handshake, even on the fastest link that has a server. */
#define WORTH_A_DETOUR (128U << 10)

typedef struct {
    const NsBulk *bulk;
    uint64_t id; /* a step, or an attempt */
    bool allowed;
    NsAttempt attempt;
    uint64_t job; /* of that */
} Permit;

static void permit_step(void *data)
{
    Permit *permit = data;
    const NsHead *head = permit->bulk->head;
    const NsMember *member = ns_members_with_key(head, &permit->bulk->node);
    permit->allowed = member && (ns_planner_node_has_step(head->planner, member->id, permit->id) ||
                                 ns_grants_relays(head, member->id, permit->id));
}

static void permit_attempt(void *data)
{
    Permit *permit = data;
    const NsAttempt *attempt = ns_bulk_awaited(permit->bulk, permit->id);
    permit->allowed = attempt != NULL;
    if (!attempt)
        return;
    permit->attempt = *attempt;
    permit->job = ns_jobs_with_step(permit->bulk->head, attempt->step)->id;
}

static bool ask(Permit *permit, NsCallback question, GError **error)
{
    ns_loop_call(permit->bulk->head->loop, question, permit);
    return permit->allowed || ns_fail(error, NS_ERROR_USAGE, "that work is not assigned to this node");
}

static bool send_rest(const NsBulk *bulk, NsExtent whole, uint64_t offset, uint64_t version, GError **error)
{
    offset = MIN(offset, whole.size);
    return ns_channel_queue(bulk->channel, &(NsMessage){ NS_MSG_BLOB, .blob = { whole.size, version } },
                            error) &&
           ns_transfer_send(&(NsTransfer){ .packer = bulk->packer }, bulk->channel,
                            (NsExtent){ whole.fd, whole.offset + offset, whole.size - offset }, error);
}

/* Sets the segment, or fails. */
static bool locate(NsDatabase *reader, NsStepId step, const NsDigest *digest, uint64_t *segment,
                   NsExtent *extent, GError **error)
{
    g_autoptr(NsRows) rows =
        ns_database_query(reader,
                          "SELECT segment, offset, size FROM steps JOIN intakes USING (job)"
                          " JOIN uses ON intake = intakes.id"
                          " JOIN content ON content.uid = uses.uid AND content.digest = uses.digest"
                          " WHERE steps.id = ? AND uses.digest = ?",
                          NS_VALUES(NS_INT(step), NS_BLOB(ns_digest_bytes(digest))));
    if (!ns_rows_next(rows))
        return ns_database_check(reader, error) &&
               ns_fail(error, NS_ERROR_FAILED, "the job has no such input");
    *segment = ns_rows_int(rows);
    extent->offset = ns_rows_int(rows);
    extent->size = ns_rows_int(rows);
    return true;
}

static bool send_blobs(const NsBulk *bulk, NsDatabase *reader, const NsFetch *request, GError **error)
{
    g_auto(NsFd) fd = -1;
    uint64_t open_segment = 0;
    for (size_t i = 0; i < ns_numbers_count(request->offsets); i++) {
        uint64_t segment = 0;
        NsExtent extent = { 0 };
        g_autoptr(GError) absent = NULL;
        bool served = false;
        if (!locate(reader, request->step, ns_digests_at(request->digests, i), &segment, &extent, &absent)) {
            if (!ns_bulk_fetch_made(bulk, reader, request, i, &served, error))
                return false;
            if (!served)
                return ns_fail(error, NS_ERROR_FAILED, "%s", absent->message);
            continue;
        }
        if (segment != open_segment) {
            g_autofree char *path = ns_path_of_segment(bulk->head, open_segment = segment);
            ns_fd_close(&fd);
            if ((fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
                return ns_fail_errno(error, NS_ERROR_FAILED, "the head cannot read %s", path);
        }
        extent.fd = fd;
        if (!send_rest(bulk, extent, ns_numbers_at(request->offsets, i), 0, error))
            return false;
    }
    return ns_channel_flush(bulk->channel, error);
}

/* Large inputs that other nodes want too come through the node's server, if the head has them all. */
static bool try_server(const NsBulk *bulk, NsDatabase *reader, const NsFetch *request, bool *referred,
                       GError **error)
{
    g_autoptr(GByteArray) sizes = g_byte_array_new();
    uint64_t lacking = 0;
    for (size_t i = 0; request->common && i < ns_numbers_count(request->offsets); i++) {
        uint64_t segment = 0;
        NsExtent extent = { 0 };
        if (!locate(reader, request->step, ns_digests_at(request->digests, i), &segment, &extent, NULL))
            return true;
        ns_numbers_add(sizes, extent.size);
        lacking += extent.size - MIN(ns_numbers_at(request->offsets, i), extent.size);
    }
    NsGrant terms = { .kind = NS_GRANT_RELAY,
                      .step = request->step,
                      .digests = request->digests,
                      .sizes = ns_bytes_of_array(sizes) };
    return lacking < WORTH_A_DETOUR ||
           ns_bulk_refer_to_server(bulk, &terms, lacking, request->failed, referred, error);
}

bool ns_bulk_fetch(const NsBulk *bulk, const NsFetch *request, GError **error)
{
    if (!ask(&(Permit){ .bulk = bulk, .id = request->step }, permit_step, error))
        return false;
    NsDatabase *reader = ns_store_borrow_reader(bulk->head->store, error);
    bool referred = false;
    bool sent = reader && try_server(bulk, reader, request, &referred, error) &&
                (referred || send_blobs(bulk, reader, request, error));
    if (reader)
        ns_store_return_reader(bulk->head->store, reader);
    return sent;
}

bool ns_bulk_resume(const NsBulk *bulk, const NsResume *request, GError **error)
{
    Permit permit = { .bulk = bulk, .id = request->attempt };
    bool served = false;
    if (!ask(&permit, permit_attempt, error) ||
        !ns_bulk_resume_made(bulk, &permit.attempt, request, &served, error))
        return false;
    if (served)
        return true;
    g_autofree char *path = ns_path_of_checkpoint(bulk->head, permit.job, permit.attempt.span.end);
    g_auto(NsFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status = { 0 };
    if (fd < 0 ? errno != ENOENT : fstat(fd, &status) != 0)
        return ns_fail_errno(error, NS_ERROR_FAILED, "the head cannot read %s", path);
    uint64_t version = fd < 0 ? 0 : ((uint64_t)ns_nanoseconds(status.st_mtim) + status.st_ino) << 1 | 1;
    return send_rest(bulk, (NsExtent){ fd, 0, (uint64_t)status.st_size },
                     version == request->version ? request->offset : 0, version, error) &&
           ns_channel_flush(bulk->channel, error);
}
