/* Numeric network addresses. One of IPv4 is held in its IPv6 form, so all compare alike. */
#pragma once

#include "common/bytes.h"

typedef struct {
    uint8_t bytes[16]; /* all zero if it is unknown */
} NsIp;

/* Of a connected socket's own end, and of its other. */
NsIp ns_ip_of_socket(int fd);
NsIp ns_ip_of_peer(int fd);

NsIp ns_ip_from_bytes(NsBytes bytes);
NsBytes ns_ip_bytes(const NsIp *ip);

bool ns_ip_equal(const NsIp *left, const NsIp *right);
bool ns_ip_is_known(const NsIp *ip);
bool ns_ip_is_loopback(const NsIp *ip);

/* How many leading bits are the same. */
unsigned ns_ip_common_bits(const NsIp *left, const NsIp *right);

/* How many those of one subnet usually share: a /24 of IPv4, or a /64. */
unsigned ns_ip_subnet_bits(const NsIp *ip);

/* HOST:PORT. Free it with g_free. */
char *ns_ip_address(const NsIp *ip, uint16_t port);

/* A socket that listens on this known address alone, or -1 with errno set. A port of 0 is replaced by a free
 * one. */
int ns_ip_listen(const NsIp *ip, uint16_t *port);
