/* A daemon's event loop, and the way for its other threads to reach what the loop owns. */
#pragma once

#include <event2/event.h>
#include <glib.h>
#include <stdbool.h>

typedef struct NsLoop NsLoop;
typedef void (*NsCallback)(void *data);

/* `on_stop` is called on SIGTERM and SIGINT. */
NsLoop *ns_loop_new(NsCallback on_stop, void *data);
struct event_base *ns_loop_base(const NsLoop *loop);
void ns_loop_run(NsLoop *loop);
void ns_loop_quit(NsLoop *loop);

/* From any thread: runs the callback on the loop, in the order of posting. */
void ns_loop_post(NsLoop *loop, NsCallback callback, void *data);

/* From another thread: the same, and waits until it has run. */
void ns_loop_call(NsLoop *loop, NsCallback callback, void *data);

/* Lets one thread wait for another. Starts zeroed. */
typedef struct {
    int open;
} NsGate;

void ns_gate_wait(NsGate *gate);
void ns_gate_open(void *gate); /* an NsCallback */

typedef struct NsTimer NsTimer;

NsTimer *ns_timer_new(NsLoop *loop, NsCallback callback, void *data);
void ns_timer_free(NsTimer *timer);

/* Fires once, replacing any earlier setting. With 0 it fires after the events that are ready now. */
void ns_timer_set(NsTimer *timer, double seconds);
bool ns_timer_is_set(const NsTimer *timer);
