#include "common/door.h"

#include "common/acceptor.h"
#include "common/address.h"
#include "common/host.h"

#include <math.h>
#include <openssl/err.h>

/* Counted, because handshakes may outlive it. */
struct NsDoor {
    NsLoop *loop;
    NsDoorRules rules;
    NsAcceptor *acceptor; /* NULL once closed */
    unsigned handshakes;
    double quiet_until; /* strangers must not be able to flood the log */
};

typedef struct {
    NsDoor *door;
    SSL *connection;
    double deadline;
} Handshake;

static void give_up(NsDoor *door, SSL *connection)
{
    const char *cause = ns_tls_cause(connection);
    double now = ns_boot_clock();
    if (door->acceptor && now > door->quiet_until) {
        ns_log("a connection failed its TLS handshake: %s", cause);
        door->quiet_until = now + 10;
    }
    ns_tls_close(connection);
}

static void advance(evutil_socket_t fd, short what, void *data)
{
    Handshake *handshake = data;
    NsDoor *door = handshake->door;
    ERR_clear_error();
    int status = SSL_get_error(handshake->connection, SSL_accept(handshake->connection));
    double left = handshake->deadline - ns_boot_clock();
    if ((status == SSL_ERROR_WANT_READ || status == SSL_ERROR_WANT_WRITE) && left > 0) {
        event_base_once(ns_loop_base(door->loop), fd, status == SSL_ERROR_WANT_READ ? EV_READ : EV_WRITE,
                        advance, handshake, &(struct timeval){ .tv_sec = (time_t)ceil(left) });
        return;
    }
    if (status == SSL_ERROR_NONE && door->acceptor)
        door->rules.entered(door->rules.data, handshake->connection);
    else
        give_up(door, handshake->connection);
    door->handshakes--;
    g_rc_box_release(door);
    g_free(handshake);
}

static void on_accept(void *data, int fd)
{
    NsDoor *door = data;
    Handshake *handshake = g_new(Handshake, 1);
    *handshake = (Handshake){ g_rc_box_acquire(door), SSL_new(door->rules.tls),
                              ns_boot_clock() + door->rules.handshake_time };
    evutil_make_socket_nonblocking(fd);
    ns_socket_send_at_once(fd);
    SSL_set_fd(handshake->connection, fd);
    if (++door->handshakes >= door->rules.most_handshakes)
        ns_acceptor_rest(door->acceptor);
    advance(fd, EV_READ, handshake);
}

NsDoor *ns_door_open(NsLoop *loop, int listening, const NsDoorRules *rules)
{
    NsDoor *door = g_rc_box_new(NsDoor);
    *door = (NsDoor){ loop, *rules, ns_acceptor_new(loop, listening, on_accept, door), 0, 0 };
    return door;
}

void ns_door_close(NsDoor *door)
{
    g_clear_pointer(&door->acceptor, ns_acceptor_free);
    g_rc_box_release(door);
}
