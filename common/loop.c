#include "common/loop.h"

#include <linux/futex.h>
#include <math.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    NsCallback callback;
    void *data;
    NsGate *done; /* or NULL */
} Call;

struct NsLoop {
    struct event_base *base;
    Call stop;
    GAsyncQueue *calls;
    int bell;
};

struct NsTimer {
    struct event *event;
    Call call;
};

static void on_call_event(evutil_socket_t fd, short what, void *data)
{
    const Call *call = data;
    call->callback(call->data);
}

static void on_bell(evutil_socket_t fd, short what, void *data)
{
    NsLoop *loop = data;
    eventfd_t rings = 0;
    eventfd_read(loop->bell, &rings);
    for (; rings; rings--) {
        g_autofree Call *call = g_async_queue_pop(loop->calls);
        call->callback(call->data);
        if (call->done)
            ns_gate_open(call->done);
    }
}

NsLoop *ns_loop_new(NsCallback on_stop, void *data)
{
    NsLoop *loop = g_new(NsLoop, 1);
    *loop = (NsLoop){
        event_base_new(), { on_stop, data, NULL }, g_async_queue_new(), eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)
    };
    if (!loop->base || loop->bell < 0)
        g_error("cannot create the event loop");
    signal(SIGPIPE, SIG_IGN);
    event_add(event_new(loop->base, loop->bell, EV_READ | EV_PERSIST, on_bell, loop), NULL);
    event_add(evsignal_new(loop->base, SIGTERM, on_call_event, &loop->stop), NULL);
    event_add(evsignal_new(loop->base, SIGINT, on_call_event, &loop->stop), NULL);
    return loop;
}

struct event_base *ns_loop_base(const NsLoop *loop)
{
    return loop->base;
}

void ns_loop_run(NsLoop *loop)
{
    event_base_dispatch(loop->base);
}

void ns_loop_quit(NsLoop *loop)
{
    event_base_loopexit(loop->base, NULL);
}

static void post(NsLoop *loop, Call call)
{
    g_async_queue_push(loop->calls, g_memdup2(&call, sizeof call));
    eventfd_write(loop->bell, 1);
}

void ns_loop_post(NsLoop *loop, NsCallback callback, void *data)
{
    post(loop, (Call){ callback, data, NULL });
}

void ns_loop_call(NsLoop *loop, NsCallback callback, void *data)
{
    NsGate done = { 0 };
    post(loop, (Call){ callback, data, &done });
    ns_gate_wait(&done);
}

/* A bare futex, because the waiter may free the gate the moment that it opens. */
void ns_gate_wait(NsGate *gate)
{
    while (!g_atomic_int_get(&gate->open))
        syscall(SYS_futex, &gate->open, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
}

void ns_gate_open(void *gate)
{
    int *open = &((NsGate *)gate)->open;
    g_atomic_int_set(open, 1);
    syscall(SYS_futex, open, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

NsTimer *ns_timer_new(NsLoop *loop, NsCallback callback, void *data)
{
    NsTimer *timer = g_new(NsTimer, 1);
    timer->call = (Call){ callback, data, NULL };
    timer->event = evtimer_new(loop->base, on_call_event, &timer->call);
    return timer;
}

void ns_timer_free(NsTimer *timer)
{
    event_free(timer->event);
    g_free(timer);
}

void ns_timer_set(NsTimer *timer, double seconds)
{
    if (seconds <= 0) {
        evtimer_del(timer->event);
        event_active(timer->event, EV_TIMEOUT, 1);
        return;
    }
    long long micro = llround(fmin(seconds, 1e9) * 1e6);
    evtimer_add(timer->event, (&(struct timeval){ micro / 1000000, micro % 1000000 }));
}

bool ns_timer_is_set(const NsTimer *timer)
{
    return evtimer_pending(timer->event, NULL);
}
