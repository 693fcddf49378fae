#include "daemon/endpoint.h"

#include "common/address.h"
#include "common/files.h"

#include <ifaddrs.h>
#include <net/if.h>

#define MOST_ADVERTISED 8

typedef struct {
    char host[NI_MAXHOST];
    uint16_t port;
    bool loopback, wildcard;
} Place;

static Place place_of(const struct sockaddr *address)
{
    Place place = { .host = "" };
    char port[NI_MAXSERV] = "0";
    socklen_t size = address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    getnameinfo(address, size, place.host, sizeof place.host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    place.port = (uint16_t)g_ascii_strtoull(port, NULL, 10);
    place.loopback = g_str_has_prefix(place.host, "127.") || g_str_equal(place.host, "::1");
    place.wildcard = g_str_equal(place.host, "0.0.0.0") || g_str_equal(place.host, "::");
    return place;
}

static int listen_on(const char *host, uint16_t port, GError **error)
{
    g_autoptr(NsAddressList) list = ns_address_resolve(host, port, error);
    if (!list)
        return -1;
    g_auto(NsFd) fd = socket(list->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0 &&
        bind(fd, list->ai_addr, list->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return ns_fd_steal(&fd);
    ns_fail_errno(error, NS_ERROR_FAILED, "cannot listen on %s port %u", host, port);
    return -1;
}

/* Port 0 stands for any port, but the same as last time if it is free: enrolled agents look there. */
static int listen_as_before(NsDatabase *reader, const char *host, uint16_t port, GError **error)
{
    g_autoptr(NsRows) rows = ns_head_query_setting(reader, "port");
    uint16_t before = port == 0 && ns_rows_next(rows) ? (uint16_t)ns_rows_int(rows) : 0;
    int fd = before ? listen_on(host, before, NULL) : -1;
    if (before && fd < 0)
        ns_log("port %u is taken; agents need a new token to find the head at another", before);
    return fd >= 0 ? fd : listen_on(host, port, error);
}

static void add_interfaces(GPtrArray *addresses, int family, uint16_t port)
{
    struct ifaddrs *interfaces = NULL;
    getifaddrs(&interfaces);
    for (const struct ifaddrs *each = interfaces; each && addresses->len < MOST_ADVERTISED;
         each = each->ifa_next) {
        if (!each->ifa_addr || !(each->ifa_flags & IFF_UP) ||
            (each->ifa_addr->sa_family != AF_INET && each->ifa_addr->sa_family != family))
            continue;
        Place place = place_of(each->ifa_addr);
        if (!place.loopback && !strchr(place.host, '%'))
            g_ptr_array_add(addresses, ns_address_join(place.host, port));
    }
    freeifaddrs(interfaces);
}

static bool add_advertised(GPtrArray *addresses, char **advertise, uint16_t own_port, GError **error)
{
    for (; *advertise; advertise++) {
        uint16_t port = own_port;
        g_autofree char *host = ns_address_split(*advertise, &port, error);
        if (!host)
            return false;
        g_ptr_array_add(addresses, ns_address_join(host, port));
    }
    return true;
}

int ns_endpoint_open(NsHead *head, NsDatabase *reader, const NsHeadOptions *options, GError **error)
{
    uint16_t port = NS_DEFAULT_PORT;
    g_autofree char *host = ns_address_split(options->listen ? options->listen : "127.0.0.1:0", &port, error);
    g_auto(NsFd) fd = host ? listen_as_before(reader, host, port, error) : -1;
    if (fd < 0)
        return -1;
    struct sockaddr_storage bound = { 0 };
    getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){ sizeof bound });
    Place place = place_of((struct sockaddr *)&bound);
    g_autoptr(GPtrArray) addresses = g_ptr_array_new_with_free_func(g_free);
    if (options->advertise) {
        if (!add_advertised(addresses, options->advertise, place.port, error))
            return -1;
    } else if (place.wildcard) {
        add_interfaces(addresses, bound.ss_family, place.port);
        g_ptr_array_add(addresses, ns_address_join(g_get_host_name(), place.port));
        g_ptr_array_add(addresses, ns_address_join("127.0.0.1", place.port));
    } else {
        g_ptr_array_add(addresses, ns_address_join(host, place.port));
    }
    g_ptr_array_add(addresses, NULL);
    head->addresses = (char **)g_ptr_array_steal(addresses, NULL);
    head->remote |= !place.loopback;
    ns_head_save_setting(head, "port", NS_INT(place.port));
    g_autofree char *shown = ns_address_join(place.host, place.port);
    ns_log("listening for agents on %s; the state is in %s", shown, head->folder);
    return ns_fd_steal(&fd);
}
