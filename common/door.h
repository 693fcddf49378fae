/* Takes TLS connections on the loop, with a bound on how many may be in their handshake and for how long. */
#pragma once

#include "common/loop.h"
#include "common/tls.h"

typedef struct NsDoor NsDoor;

typedef struct {
    SSL_CTX *tls; /* must outlive the door */
    unsigned most_handshakes;
    double handshake_time;                        /* seconds */
    void (*entered)(void *data, SSL *connection); /* owns the connection */
    void *data;
} NsDoorRules;

/* The door owns the listening socket. Nothing enters after it is closed. */
NsDoor *ns_door_open(NsLoop *loop, int listening, const NsDoorRules *rules);
void ns_door_close(NsDoor *door);
