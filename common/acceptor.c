#include "common/acceptor.h"

#include "common/error.h"

#include <errno.h>
#include <event2/listener.h>

#define REST 0.1 /* seconds */

struct NsAcceptor {
    struct evconnlistener *listener;
    NsTimer *wake;
    void (*accepted)(void *data, int fd);
    void *data;
    int complaint; /* the errno that was logged last */
};

static void on_accept(struct evconnlistener *listener, int fd, struct sockaddr *peer, int size, void *data)
{
    NsAcceptor *acceptor = data;
    acceptor->complaint = 0;
    acceptor->accepted(acceptor->data, fd);
}

static void on_error(struct evconnlistener *listener, void *data)
{
    NsAcceptor *acceptor = data;
    if (acceptor->complaint != errno) {
        acceptor->complaint = errno;
        ns_log("cannot accept new connections: %s", g_strerror(acceptor->complaint));
    }
    ns_acceptor_rest(acceptor);
}

static void on_wake(void *data)
{
    evconnlistener_enable(((NsAcceptor *)data)->listener);
}

NsAcceptor *ns_acceptor_new(NsLoop *loop, int listening, void (*accepted)(void *data, int fd), void *data)
{
    NsAcceptor *acceptor = g_new(NsAcceptor, 1);
    *acceptor =
        (NsAcceptor){ .wake = ns_timer_new(loop, on_wake, acceptor), .accepted = accepted, .data = data };
    evutil_make_socket_nonblocking(listening);
    acceptor->listener = evconnlistener_new(
        ns_loop_base(loop), on_accept, acceptor,
        LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_LEAVE_SOCKETS_BLOCKING, 0, listening);
    evconnlistener_set_error_cb(acceptor->listener, on_error);
    return acceptor;
}

void ns_acceptor_free(NsAcceptor *acceptor)
{
    evconnlistener_free(acceptor->listener);
    ns_timer_free(acceptor->wake);
    g_free(acceptor);
}

void ns_acceptor_rest(NsAcceptor *acceptor)
{
    evconnlistener_disable(acceptor->listener);
    ns_timer_set(acceptor->wake, REST);
}
