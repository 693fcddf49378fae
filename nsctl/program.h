/* Whether a sandboxed job's program is shipped, or is taken to be installed on the nodes. */
#pragma once

#include "common/error.h"

#define NS_SHIPPED_PROGRAMS ".nodesense/bin" /* in the sandbox, for one from outside the submit folder */

typedef struct {
    char *word;   /* what the command is to call it, or NULL if that stays as it is */
    char *source; /* a file to ship, or NULL */
    char *path;   /* where that goes in the sandbox */
} NsProgram;

/* Refuses one that could not work on another machine. */
bool ns_program_locate(const char *folder, const char *word, NsProgram *program, GError **error);
void ns_program_clear(NsProgram *program);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NsProgram, ns_program_clear)
