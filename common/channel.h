/* Messages over a blocking socket, plain or TLS, for code that has a thread or a process to itself.
 * A broken connection is an NS_ERROR_NO_HEAD. */
#pragma once

#include "common/wire.h"

#include <signal.h>
#include <sys/types.h>

/* How bytes move. Each behaves like the system call of its name. */
typedef struct {
    ssize_t (*read)(void *context, void *data, size_t size);
    ssize_t (*write)(void *context, const void *data, size_t size);
    void (*close)(void *context);
} NsTransport;

typedef struct NsChannel NsChannel;

/* The channel owns the socket, or the context. */
NsChannel *ns_channel_new(int fd);
NsChannel *ns_channel_new_on(const NsTransport *transport, void *context);
void ns_channel_free(NsChannel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsChannel, ns_channel_free)

/* Makes a signal end a wait for input once it has set the flag. */
void ns_channel_stop_on(NsChannel *channel, const volatile sig_atomic_t *flag);

/* Adds to the output, which is written when it has grown large. ns_channel_send writes it all. */
bool ns_channel_queue(NsChannel *channel, const NsMessage *message, GError **error);
bool ns_channel_flush(NsChannel *channel, GError **error);
bool ns_channel_send(NsChannel *channel, const NsMessage *message, GError **error);

/* The message points into the channel until the next read. A refusal becomes the error. */
bool ns_channel_receive(NsChannel *channel, NsMessage *message, GError **error);
bool ns_channel_expect(NsChannel *channel, NsMessageType type, NsMessage *message, GError **error);

/* Whether input has been read ahead, which poll(2) would not show. */
bool ns_channel_has_input(const NsChannel *channel);

/* Bytes of any length, as NS_MSG_DATA up to an NS_MSG_DONE. The second appends at most `limit`. */
bool ns_channel_send_data(NsChannel *channel, NsBytes data, GError **error);
bool ns_channel_receive_data(NsChannel *channel, GByteArray *data, size_t limit, GError **error);

/* Exactly `size` bytes, with no frame around them. Writing queues, as above. */
bool ns_channel_write(NsChannel *channel, const void *data, size_t size, GError **error);
bool ns_channel_read(NsChannel *channel, void *data, size_t size, GError **error);
