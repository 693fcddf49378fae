/* A pool on this machine that nsctl starts and stops. Its agents keep their state inside the head's. */
#pragma once

#include "nsctl/client.h"

typedef struct {
    unsigned nodes;     /* 0: as many as last time, or one */
    unsigned cpus;      /* a node; 0: this machine's, shared out */
    const char *listen; /* or NULL */
} NsPoolShape;

/* Starts what is not running in the client's folder, and returns when the nodes are up. */
bool ns_pool_up(NsClient *client, const NsPoolShape *shape, GError **error);

/* Returns when all its processes have ended. The jobs stay in the folder. */
bool ns_pool_down(const char *folder, GError **error);
