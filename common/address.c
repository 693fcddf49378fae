#include "common/address.h"

#include "common/files.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

char *ns_address_split(const char *address, uint16_t *port, GError **error)
{
    bool bracketed = address[0] == '[';
    const char *end = bracketed ? strchr(address, ']') : address + strcspn(address, ":");
    const char *rest = end ? end + bracketed : NULL;
    guint64 number = *port;
    if (!rest ||
        (*rest && (*rest != ':' || !g_ascii_string_to_unsigned(rest + 1, 10, 0, 65535, &number, NULL)))) {
        ns_fail(error, NS_ERROR_USAGE, "'%s' is not an address such as head.example.org:%d or [::1]:%d",
                address, NS_DEFAULT_PORT, NS_DEFAULT_PORT);
        return NULL;
    }
    *port = (uint16_t)number;
    return g_strndup(address + bracketed, (gsize)(end - address - bracketed));
}

char *ns_address_join(const char *host, uint16_t port)
{
    return g_strdup_printf(strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
}

NsAddressList *ns_address_resolve(const char *host, uint16_t port, GError **error)
{
    char service[8];
    g_snprintf(service, sizeof service, "%u", port);
    struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV | AI_PASSIVE };
    struct addrinfo *list = NULL;
    int status = getaddrinfo(*host ? host : NULL, service, &hints, &list);
    if (status != 0)
        ns_fail(error, NS_ERROR_NO_HEAD, "cannot look up %s: %s", host, gai_strerror(status));
    return list;
}

void ns_socket_set_timeout(int fd, double seconds)
{
    struct timeval timeout = { (time_t)seconds, (suseconds_t)(seconds * 1e6) % 1000000 };
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
}

void ns_socket_send_at_once(int fd)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
}

int ns_address_connect(const char *address, double timeout, GError **error)
{
    uint16_t port = NS_DEFAULT_PORT;
    g_autofree char *host = ns_address_split(address, &port, error);
    g_autoptr(NsAddressList) list = host ? ns_address_resolve(host, port, error) : NULL;
    if (!list)
        return -1;
    for (const struct addrinfo *each = list; each; each = each->ai_next) {
        g_auto(NsFd) fd = socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (fd < 0)
            continue;
        ns_socket_set_timeout(fd, timeout);
        ns_socket_send_at_once(fd);
        if (connect(fd, each->ai_addr, each->ai_addrlen) == 0)
            return ns_fd_steal(&fd);
    }
    if (errno == EINPROGRESS)
        errno = ETIMEDOUT;
    ns_fail_errno(error, NS_ERROR_NO_HEAD, "cannot connect to %s", address);
    return -1;
}

/* Goes through the folder's descriptor, because a socket's path holds only 107 bytes. */
static int local_socket(const char *folder, bool listening)
{
    g_auto(NsFd) directory = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_auto(NsFd) fd = directory < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    /* A new socket takes the old one's place in one move, so waiting clients never find it missing. */
    const char *name = listening ? NS_LOCAL_SOCKET ".new" : NS_LOCAL_SOCKET;
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", directory, name);
    if (!listening)
        return connect(fd, (struct sockaddr *)&address, sizeof address) == 0 ? ns_fd_steal(&fd) : -1;
    unlinkat(directory, name, 0);
    if (bind(fd, (struct sockaddr *)&address, sizeof address) != 0 || listen(fd, SOMAXCONN) != 0 ||
        fchmodat(directory, name, 0666, 0) != 0 || renameat(directory, name, directory, NS_LOCAL_SOCKET) != 0)
        return -1;
    return ns_fd_steal(&fd);
}

int ns_local_listen(const char *folder)
{
    return local_socket(folder, true);
}

int ns_local_connect(const char *folder)
{
    return local_socket(folder, false);
}
