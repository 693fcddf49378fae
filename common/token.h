/* A join token: where the head is, which pool it must prove to be, and a secret that lets a node in. */
#pragma once

#include "common/error.h"

typedef struct {
    char **addresses;
    char *pool; /* the fingerprint of the pool's authority */
    char *secret;
} NsToken;

/* One word that needs no quoting. Free with g_free. */
char *ns_token_to_text(const NsToken *token);

NsToken *ns_token_from_text(const char *text, GError **error);
void ns_token_free(NsToken *token);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsToken, ns_token_free)

/* Node names appear in tables, logs and NS_NODE, so they are kept plain. */
#define NS_MAX_NODE_NAME 64
bool ns_node_name_check(const char *name, GError **error);
