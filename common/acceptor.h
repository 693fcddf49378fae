/* Accepts connections on the loop, and rests instead of spinning when descriptors run out. */
#pragma once

#include "common/loop.h"

typedef struct NsAcceptor NsAcceptor;

/* The acceptor owns the listening socket. The callback owns each new one, which is blocking. */
NsAcceptor *ns_acceptor_new(NsLoop *loop, int listening, void (*accepted)(void *data, int fd), void *data);
void ns_acceptor_free(NsAcceptor *acceptor);

/* Leaves new connections in the kernel's queue for a moment. */
void ns_acceptor_rest(NsAcceptor *acceptor);
