/* Messages over a socket on the event loop, plain or TLS. */
#pragma once

#include "common/wire.h"

#include <event2/event.h>
#include <openssl/ssl.h>

typedef struct NsLink NsLink;

/* Either may free the link. A message is valid during the call only. After `closed`, nothing more comes. */
typedef struct {
    void (*received)(void *owner, const NsMessage *message);
    void (*closed)(void *owner, const char *cause);
} NsLinkHandlers;

/* The link owns the socket, or the connection, whose handshake must be complete. */
NsLink *ns_link_new(struct event_base *base, int fd, const NsLinkHandlers *handlers, void *owner);
NsLink *ns_link_new_tls(struct event_base *base, SSL *connection, const NsLinkHandlers *handlers,
                        void *owner);
void ns_link_free(NsLink *link);

/* Lowers the largest frame that is accepted from NS_MAX_FRAME. */
void ns_link_limit_frames(NsLink *link, size_t size);

void ns_link_send(NsLink *link, const NsMessage *message);
void ns_link_send_frames(NsLink *link, NsBytes frames);

/* Bytes that the peer has not taken yet. */
size_t ns_link_backlog(const NsLink *link);

/* Call once a beat. Returns for how many calls nothing has arrived. Counting calls and not seconds keeps a
 * stall of our own from being blamed on the peer. */
unsigned ns_link_count_silence(NsLink *link);
