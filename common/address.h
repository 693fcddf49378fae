/* Sockets by name. An address is HOST:PORT, with an IPv6 host in brackets. */
#pragma once

#include "common/error.h"

#include <netdb.h>
#include <stdint.h>

#define NS_DEFAULT_PORT 7439

typedef struct addrinfo NsAddressList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsAddressList, freeaddrinfo)

/* The host as a new string, or NULL. Without a port in the address, *port is left as it is. */
char *ns_address_split(const char *address, uint16_t *port, GError **error);
char *ns_address_join(const char *host, uint16_t port);

/* These two may block on DNS. An empty host stands for every interface. */
NsAddressList *ns_address_resolve(const char *host, uint16_t port, GError **error);

/* A blocking TCP socket on which each operation gives up after `timeout` seconds, or -1. */
int ns_address_connect(const char *address, double timeout, GError **error);

void ns_socket_set_timeout(int fd, double seconds);
void ns_socket_send_at_once(int fd);

/* The head's socket for nsctl, in its state folder. The folder's path may be of any length. Both return a
 * blocking socket, or -1 with errno set. */
#define NS_LOCAL_SOCKET "socket"
int ns_local_listen(const char *folder);
int ns_local_connect(const char *folder);
