/* How the agent was started. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *folder; /* absolute, with no link in it */
    char *name;
    uint32_t cpus;
    uint64_t cache_size; /* bytes */
    char *site;          /* or NULL */
    bool serves;         /* it may listen for other nodes */
    uint16_t serve_port; /* or 0 for any */
    char *wtmp;
    const char *architecture;
    char **task_env;      /* or NULL */
    char **allowed_users; /* or NULL */
    char **argv;          /* the process's own, which a child overwrites to take another name */
    char *health_check;   /* shell code, or NULL */
    double health_period;
} NsAgentSettings;
