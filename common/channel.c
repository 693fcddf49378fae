#include "common/channel.h"

#include "common/quantity.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#define READ_AHEAD (64U << 10)

struct NsChannel {
    const NsTransport *transport;
    void *context;
    GByteArray *in, *out;
    size_t taken; /* bytes at the start of `in` that have been handed out */
    const volatile sig_atomic_t *stop;
};

static ssize_t socket_read(void *context, void *data, size_t size)
{
    return recv(GPOINTER_TO_INT(context), data, size, 0);
}

static ssize_t socket_write(void *context, const void *data, size_t size)
{
    return send(GPOINTER_TO_INT(context), data, size, MSG_NOSIGNAL);
}

static void socket_close(void *context)
{
    close(GPOINTER_TO_INT(context));
}

NsChannel *ns_channel_new(int fd)
{
    static const NsTransport plain = { socket_read, socket_write, socket_close };
    return ns_channel_new_on(&plain, GINT_TO_POINTER(fd));
}

NsChannel *ns_channel_new_on(const NsTransport *transport, void *context)
{
    NsChannel *channel = g_new(NsChannel, 1);
    *channel = (NsChannel){ transport, context, g_byte_array_new(), g_byte_array_new(), 0, NULL };
    return channel;
}

void ns_channel_free(NsChannel *channel)
{
    channel->transport->close(channel->context);
    g_byte_array_unref(channel->in);
    g_byte_array_unref(channel->out);
    g_free(channel);
}

void ns_channel_stop_on(NsChannel *channel, const volatile sig_atomic_t *flag)
{
    channel->stop = flag;
}

static bool fail_broken(ssize_t outcome, GError **error)
{
    if (outcome == 0)
        return ns_fail(error, NS_ERROR_NO_HEAD, "the connection was closed");
    if (errno == EAGAIN)
        return ns_fail(error, NS_ERROR_NO_HEAD, "the connection timed out");
    return ns_fail_errno(error, NS_ERROR_NO_HEAD, "the connection broke");
}

static bool write_now(NsChannel *channel, const void *data, size_t size, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = channel->transport->write(channel->context, (const char *)data + done, size - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            return fail_broken(written, error);
    }
    return true;
}

bool ns_channel_flush(NsChannel *channel, GError **error)
{
    bool written = write_now(channel, channel->out->data, channel->out->len, error);
    g_byte_array_set_size(channel->out, 0);
    return written;
}

bool ns_channel_write(NsChannel *channel, const void *data, size_t size, GError **error)
{
    /* What is queued goes out with the start of a large write, and the rest is not copied. */
    size_t copied = MIN(size, READ_AHEAD - MIN(channel->out->len, READ_AHEAD));
    g_byte_array_append(channel->out, data, (guint)copied);
    return copied == size || (ns_channel_flush(channel, error) &&
                              write_now(channel, (const char *)data + copied, size - copied, error));
}

bool ns_channel_queue(NsChannel *channel, const NsMessage *message, GError **error)
{
    ns_wire_put(channel->out, message);
    return channel->out->len < READ_AHEAD || ns_channel_flush(channel, error);
}

bool ns_channel_send(NsChannel *channel, const NsMessage *message, GError **error)
{
    ns_wire_put(channel->out, message);
    return ns_channel_flush(channel, error);
}

/* Returns how many bytes came, or 0 on an error. */
static size_t read_some(NsChannel *channel, void *data, size_t size, GError **error)
{
    for (;;) {
        ssize_t count = channel->transport->read(channel->context, data, size);
        if (count > 0)
            return (size_t)count;
        if (count == 0 || errno != EINTR || (channel->stop && *channel->stop))
            return fail_broken(count, error);
    }
}

static bool buffer_at_least(NsChannel *channel, size_t size, GError **error)
{
    GByteArray *in = channel->in;
    while (in->len - channel->taken < size) {
        if (channel->taken)
            g_byte_array_remove_range(in, 0, (guint)channel->taken);
        channel->taken = 0;
        size_t held = in->len;
        g_byte_array_set_size(in, (guint)MAX(size, READ_AHEAD));
        size_t count = read_some(channel, in->data + held, in->len - held, error);
        g_byte_array_set_size(in, (guint)(held + count));
        if (!count)
            return false;
    }
    return true;
}

bool ns_channel_receive(NsChannel *channel, NsMessage *message, GError **error)
{
    message->type = NS_MSG_REFUSAL;
    if (!buffer_at_least(channel, NS_FRAME_HEADER, error))
        return false;
    size_t size = ns_wire_frame_size(channel->in->data + channel->taken);
    if (size > NS_MAX_FRAME)
        return ns_fail(error, NS_ERROR_FAILED, "received a message larger than %s",
                       ns_size_text(NS_MAX_FRAME).text);
    if (!buffer_at_least(channel, size, error))
        return false;
    NsBytes frame = { channel->in->data + channel->taken, size };
    channel->taken += size;
    if (!ns_wire_take(frame, message))
        return ns_fail(error, NS_ERROR_FAILED, "received a malformed message");
    return message->type != NS_MSG_REFUSAL || ns_wire_fail(&message->refusal, error);
}

static bool fail_unexpected(const NsMessage *message, GError **error)
{
    return ns_fail(error, NS_ERROR_FAILED, "received an unexpected message of type %u", message->type);
}

bool ns_channel_expect(NsChannel *channel, NsMessageType type, NsMessage *message, GError **error)
{
    return ns_channel_receive(channel, message, error) &&
           (message->type == type || fail_unexpected(message, error));
}

bool ns_channel_has_input(const NsChannel *channel)
{
    return channel->taken < channel->in->len;
}

bool ns_channel_send_data(NsChannel *channel, NsBytes data, GError **error)
{
    for (size_t done = 0; done < data.size; done += NS_CHUNK) {
        NsMessage chunk = { NS_MSG_DATA, .data = { data.data + done, MIN(NS_CHUNK, data.size - done) } };
        if (!ns_channel_queue(channel, &chunk, error))
            return false;
    }
    return ns_channel_send(channel, &(NsMessage){ .type = NS_MSG_DONE }, error);
}

bool ns_channel_receive_data(NsChannel *channel, GByteArray *data, size_t limit, GError **error)
{
    NsMessage message;
    while (ns_channel_receive(channel, &message, error)) {
        if (message.type != NS_MSG_DATA)
            return message.type == NS_MSG_DONE || fail_unexpected(&message, error);
        if (data->len + message.data.size > limit)
            return ns_fail(error, NS_ERROR_USAGE, "the data passes the limit of %s",
                           ns_size_text(limit).text);
        g_byte_array_append(data, message.data.data, (guint)message.data.size);
    }
    return false;
}

bool ns_channel_read(NsChannel *channel, void *data, size_t size, GError **error)
{
    size_t done = MIN(size, channel->in->len - channel->taken);
    if (done)
        memcpy(data, channel->in->data + channel->taken, done);
    channel->taken += done;
    for (size_t count; done < size; done += count)
        if (!(count = read_some(channel, (char *)data + done, size - done, error)))
            return false;
    return true;
}
