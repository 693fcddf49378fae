/* A pool on this machine that nsctl starts and stops. Its agents keep their state inside the head's. */
#pragma once

#include "nsctl/client.h"

/* What is left at 0 or NULL is as it was last time; at first, one node with every CPU, on loopback. */
typedef struct {
    unsigned nodes;
    unsigned cpus; /* a node */
    const char *listen;
} NsPoolShape;

/* Starts what is not running in the client's folder, and returns when the nodes are up. */
bool ns_pool_up(NsClient *client, const NsPoolShape *shape, GError **error);

/* Returns when all its processes have ended. The jobs stay in the folder. */
bool ns_pool_down(const char *folder, GError **error);
