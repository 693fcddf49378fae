#include "common/ip.h"

#include "common/address.h"
#include "common/files.h"

#include <arpa/inet.h>

#define V4_AT 12

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Endpoint;

static const NsIp any_v4 = { { [V4_AT - 2] = 0xff, 0xff } };

static bool is_v4(const NsIp *ip)
{
    return memcmp(ip->bytes, any_v4.bytes, V4_AT) == 0;
}

static NsIp ip_of(const Endpoint *end)
{
    NsIp ip = { 0 };
    if (end->any.sa_family == AF_INET) {
        ip = any_v4;
        memcpy(ip.bytes + V4_AT, &end->v4.sin_addr, sizeof end->v4.sin_addr);
    } else if (end->any.sa_family == AF_INET6) {
        memcpy(ip.bytes, &end->v6.sin6_addr, sizeof ip.bytes);
    }
    return ip;
}

NsIp ns_ip_of_socket(int fd)
{
    Endpoint end = { 0 };
    getsockname(fd, &end.any, &(socklen_t){ sizeof end });
    return ip_of(&end);
}

NsIp ns_ip_of_peer(int fd)
{
    Endpoint end = { 0 };
    getpeername(fd, &end.any, &(socklen_t){ sizeof end });
    return ip_of(&end);
}

NsIp ns_ip_from_bytes(NsBytes bytes)
{
    NsIp ip = { 0 };
    if (bytes.size == sizeof ip.bytes)
        memcpy(ip.bytes, bytes.data, bytes.size);
    return ip;
}

NsBytes ns_ip_bytes(const NsIp *ip)
{
    return (NsBytes){ ip->bytes, sizeof ip->bytes };
}

bool ns_ip_equal(const NsIp *left, const NsIp *right)
{
    return memcmp(left->bytes, right->bytes, sizeof left->bytes) == 0;
}

bool ns_ip_is_known(const NsIp *ip)
{
    return !ns_ip_equal(ip, &(NsIp){ 0 }) && !ns_ip_equal(ip, &any_v4);
}

bool ns_ip_is_loopback(const NsIp *ip)
{
    return is_v4(ip) ? ip->bytes[V4_AT] == IN_LOOPBACKNET : ns_ip_equal(ip, &(NsIp){ { [15] = 1 } });
}

unsigned ns_ip_common_bits(const NsIp *left, const NsIp *right)
{
    for (unsigned i = 0; i < sizeof left->bytes; i++)
        if (left->bytes[i] != right->bytes[i])
            return 8 * (i + 1) - g_bit_storage(left->bytes[i] ^ right->bytes[i]);
    return 8 * sizeof left->bytes;
}

unsigned ns_ip_subnet_bits(const NsIp *ip)
{
    return is_v4(ip) ? 8 * V4_AT + 24 : 64;
}

char *ns_ip_address(const NsIp *ip, uint16_t port)
{
    char host[INET6_ADDRSTRLEN] = "";
    inet_ntop(is_v4(ip) ? AF_INET : AF_INET6, ip->bytes + (is_v4(ip) ? V4_AT : 0), host, sizeof host);
    return ns_address_join(host, port);
}

int ns_ip_listen(const NsIp *ip, uint16_t *port)
{
    Endpoint end = { .v6 = { .sin6_family = AF_INET6, .sin6_port = htons(*port) } };
    if (is_v4(ip)) {
        end.v4.sin_family = AF_INET;
        memcpy(&end.v4.sin_addr, ip->bytes + V4_AT, sizeof end.v4.sin_addr);
    } else {
        memcpy(&end.v6.sin6_addr, ip->bytes, sizeof ip->bytes);
    }
    errno = EADDRNOTAVAIL;
    g_auto(NsFd) fd = ns_ip_is_known(ip) ? socket(end.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) != 0 ||
        bind(fd, &end.any, sizeof end) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, &end.any, &(socklen_t){ sizeof end }) != 0)
        return -1;
    *port = ntohs(end.v6.sin6_port); /* both families have it in the same place */
    return ns_fd_steal(&fd);
}
