#include "common/link.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <sys/socket.h>

struct NsLink {
    struct bufferevent *stream; /* NULL once freed, while a callback still holds the link */
    int plain_fd;               /* -1 under TLS */
    const NsLinkHandlers *handlers;
    void *owner;
    GByteArray *scratch;
    size_t frame_limit;
    unsigned silence;
};

static void report_closed(NsLink *link, const char *cause)
{
    bufferevent_setcb(link->stream, NULL, NULL, NULL, NULL);
    bufferevent_disable(link->stream, EV_READ);
    link->handlers->closed(link->owner, cause);
}

/* Hands one message to the owner. False if there is none, or the link is gone. */
static bool deliver_one(NsLink *link)
{
    struct evbuffer *input = bufferevent_get_input(link->stream);
    if (evbuffer_get_length(input) < NS_FRAME_HEADER)
        return false;
    size_t size = ns_wire_frame_size(evbuffer_pullup(input, NS_FRAME_HEADER));
    if (size > link->frame_limit) {
        report_closed(link, "it sent a message that is too large");
        return false;
    }
    if (evbuffer_get_length(input) < size)
        return false;
    NsMessage message;
    if (!ns_wire_take((NsBytes){ evbuffer_pullup(input, (ev_ssize_t)size), size }, &message)) {
        report_closed(link, "it sent a malformed message");
        return false;
    }
    /* libevent keeps the buffer alive during its callback, even if the owner frees the link. */
    link->handlers->received(link->owner, &message);
    evbuffer_drain(input, size);
    return link->stream != NULL;
}

static void on_input(struct bufferevent *stream, void *data)
{
    NsLink *link = g_rc_box_acquire(data);
    link->silence = 0;
    while (deliver_one(link)) {
    }
    g_rc_box_release(link);
}

static void on_event(struct bufferevent *stream, short what, void *data)
{
    NsLink *link = data;
    if (!(what & (BEV_EVENT_EOF | BEV_EVENT_ERROR)))
        return;
    unsigned long tls_error = link->plain_fd < 0 ? bufferevent_get_openssl_error(stream) : 0;
    bool from_peer =
        ERR_GET_LIB(tls_error) == ERR_LIB_SSL && ERR_GET_REASON(tls_error) > SSL_AD_REASON_OFFSET;
    ERR_clear_error();
    report_closed(link, from_peer ? ERR_reason_error_string(tls_error) : "the connection was closed");
}

static NsLink *link_new(struct bufferevent *stream, int plain_fd, const NsLinkHandlers *handlers, void *owner)
{
    NsLink *link = g_rc_box_new(NsLink);
    *link = (NsLink){ stream, plain_fd, handlers, owner, g_byte_array_new(), NS_MAX_FRAME, 0 };
    bufferevent_setcb(stream, on_input, NULL, on_event, link);
    bufferevent_enable(stream, EV_READ);
    return link;
}

NsLink *ns_link_new(struct event_base *base, int fd, const NsLinkHandlers *handlers, void *owner)
{
    evutil_make_socket_nonblocking(fd);
    return link_new(bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE), fd, handlers, owner);
}

NsLink *ns_link_new_tls(struct event_base *base, SSL *connection, const NsLinkHandlers *handlers, void *owner)
{
    int fd = SSL_get_fd(connection);
    evutil_make_socket_nonblocking(fd);
    /* Without deferred callbacks, the end of the stream can be reported before its last record. */
    return link_new(bufferevent_openssl_socket_new(base, fd, connection, BUFFEREVENT_SSL_OPEN,
                                                   BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS),
                    -1, handlers, owner);
}

void ns_link_free(NsLink *link)
{
    bufferevent_free(g_steal_pointer(&link->stream));
    g_byte_array_unref(link->scratch);
    g_rc_box_release(link);
}

void ns_link_limit_frames(NsLink *link, size_t size)
{
    link->frame_limit = size;
}

void ns_link_send_frames(NsLink *link, NsBytes frames)
{
    size_t sent = 0;
    /* Writing at once spares a turn of the loop on the way from one task to the next. */
    if (link->plain_fd >= 0 && ns_link_backlog(link) == 0) {
        ssize_t count = send(link->plain_fd, frames.data, frames.size, MSG_NOSIGNAL);
        sent = (size_t)MAX(count, 0);
    }
    if (sent < frames.size)
        bufferevent_write(link->stream, frames.data + sent, frames.size - sent);
}

void ns_link_send(NsLink *link, const NsMessage *message)
{
    g_byte_array_set_size(link->scratch, 0);
    ns_wire_put(link->scratch, message);
    ns_link_send_frames(link, ns_bytes_of_array(link->scratch));
}

size_t ns_link_backlog(const NsLink *link)
{
    return evbuffer_get_length(bufferevent_get_output(link->stream));
}

unsigned ns_link_count_silence(NsLink *link)
{
    return link->silence++;
}
