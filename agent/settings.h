/* How the agent was started. */
#pragma once

#include <stdint.h>

typedef struct {
    char *folder; /* absolute, with no link in it */
    char *name;
    uint32_t cpus;
    uint64_t cache_size; /* bytes */
    char *site;          /* or NULL */
    char *wtmp;
    const char *architecture;
    char **task_env;      /* or NULL */
    char **allowed_users; /* or NULL */
    char **argv;          /* the process's own, which a child overwrites to take another name */
} NsAgentSettings;
