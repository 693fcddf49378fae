#include "agent/uploader.h"

#include "agent/bulk.h"
#include "agent/peer.h"
#include "agent/spool.h"
#include "agent/uplink.h"
#include "common/files.h"
#include "common/host.h"

#include <fcntl.h>
#include <sys/stat.h>

#define THREADS 4

struct NsUploader {
    GThreadPool *senders, *cleaner;
};

typedef struct {
    NsAgent *agent;
    NsUpload parts[NS_PARTS]; /* of size 0 where there is nothing to upload */
    NsUploadEnd end;
    double seconds;
    NsUploaded *uploaded;
    void *data;
    GByteArray *referral; /* its frame, once the head has named a server to go through; or NULL */
} Order;

static bool send_part(Order *order, NsChannel *channel, NsTransfer *transfer, NsUpload upload, GError **error)
{
    g_autofree char *path = ns_spool_path(order->agent->settings->folder, upload.attempt, upload.stream);
    g_auto(NsFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    bool present = fd >= 0 && fstat(fd, &status) == 0;
    if (upload.stream == NS_CHECKPOINT && !present)
        return true;
    if (upload.stream == NS_CHECKPOINT) {
        upload.size = (uint64_t)status.st_size;
        upload.serial = ns_spool_serial(&status);
    }
    if (!present || (uint64_t)status.st_size < upload.size) {
        order->end = NS_UPLOAD_UNREADABLE;
        return ns_fail(error, NS_ERROR_FAILED, "%s cannot be read", path);
    }
    upload.direct = order->referral != NULL;
    NsMessage message = { NS_MSG_UPLOAD, .upload = upload };
    if (!ns_channel_send(channel, &message, error) || !ns_channel_receive(channel, &message, error))
        return false;
    if (message.type == NS_MSG_REFERRAL && !order->referral) {
        ns_wire_put(order->referral = g_byte_array_new(), &message);
        return true;
    }
    if (message.type != NS_MSG_OFFSET)
        return ns_fail(error, NS_ERROR_FAILED, "the head has sent what was not asked for");
    uint64_t offset = MIN(message.id, upload.size);
    return ns_transfer_send(transfer, channel, (NsExtent){ fd, offset, upload.size - offset }, error) &&
           ns_channel_flush(channel, error) && ns_channel_expect(channel, NS_MSG_DONE, &message, error);
}

static bool send_parts(NsChannel *channel, NsTransfer *transfer, void *data, GError **error)
{
    Order *order = data;
    const GByteArray *referral = order->referral;
    for (NsStream part = 0; part < NS_PARTS && order->referral == referral; part++)
        if (order->parts[part].size && !send_part(order, channel, transfer, order->parts[part], error))
            return false;
    return true;
}

static bool send_through_server(Order *order)
{
    NsMessage message;
    g_autoptr(GError) error = NULL;
    g_autoptr(NsPacker) packer = ns_packer_new();
    ns_wire_take(ns_bytes_of_array(order->referral), &message);
    g_autoptr(NsChannel) channel = ns_peer_pass_through(order->agent, &message.referral, &error);
    if (channel && send_parts(channel, &(NsTransfer){ .packer = packer }, order, &error))
        return true;
    ns_log("an upload through the node at %s was cut, and will go on: %s", message.referral.address,
           error->message);
    return false;
}

static bool deliver(Order *order, GError **error)
{
    NsBulk *bulk = order->agent->bulk;
    bool delivered = ns_bulk_converse(bulk, &(NsTransfer){ 0 }, send_parts, order, error) &&
                     (!order->referral || send_through_server(order) ||
                      ns_bulk_converse(bulk, &(NsTransfer){ 0 }, send_parts, order, error));
    g_clear_pointer(&order->referral, g_byte_array_unref);
    return delivered;
}

static void report(void *data)
{
    g_autofree Order *order = data;
    ns_uplink_share_bandwidth(order->agent);
    order->uploaded(order->data, order->end, order->seconds);
}

static void carry_out(void *data, void *unused)
{
    Order *order = data;
    g_autoptr(GError) error = NULL;
    double began = ns_boot_clock();
    if (deliver(order, &error)) {
        order->end = NS_UPLOAD_DONE;
        order->seconds = ns_boot_clock() - began;
    } else {
        ns_log("cannot return output: %s", error->message);
        g_usleep(error->code == NS_ERROR_NO_HEAD ? G_USEC_PER_SEC / 2 : 5 * G_USEC_PER_SEC);
    }
    ns_loop_post(order->agent->loop, report, order);
}

static void discard(void *attempt, void *agent)
{
    ns_spool_drop(((NsAgent *)agent)->settings->folder, *(uint64_t *)attempt);
    g_free(attempt);
}

NsUploader *ns_uploader_new(NsAgent *agent)
{
    NsUploader *uploader = g_new(NsUploader, 1);
    *uploader = (NsUploader){ g_thread_pool_new(carry_out, NULL, THREADS, FALSE, NULL),
                              g_thread_pool_new(discard, agent, 1, FALSE, NULL) };
    return uploader;
}

void ns_uploader_add(NsAgent *agent, const NsResult *result, NsUploaded *uploaded, void *data)
{
    Order *order = g_new(Order, 1);
    *order = (Order){ agent, .end = NS_UPLOAD_INTERRUPTED, .uploaded = uploaded, .data = data };
    for (NsStream part = 0; part < NS_PARTS; part++)
        if (result->parts[part].spooled)
            order->parts[part] = (NsUpload){ result->attempt, part, MAX(result->parts[part].size, 1) };
    g_thread_pool_push(agent->uploader->senders, order, NULL);
}

void ns_uploader_discard(NsAgent *agent, uint64_t attempt)
{
    g_thread_pool_push(agent->uploader->cleaner, g_memdup2(&attempt, sizeof attempt), NULL);
}
