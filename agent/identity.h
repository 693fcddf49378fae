/* A node's key, its certificate and where its head is. They are kept in one file of the state folder. */
#pragma once

#include "common/tls.h"
#include "common/token.h"

typedef struct {
    SSL_CTX *tls;
    char **addresses;
} NsIdentity;

/* Loads the identity. With a token, it enrols first if need be, waiting for as long as the head is away. */
NsIdentity *ns_identity_obtain(const char *folder, const NsToken *token, const char *name, GError **error);
void ns_identity_free(NsIdentity *identity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsIdentity, ns_identity_free)

/* Connects to the head. Any thread may call it; it blocks. */
SSL *ns_identity_dial(const NsIdentity *identity, NsPurpose purpose, int timeout, GError **error);

/* Seconds to wait after this many failures to reach the head: growing, and spread so that a pool does not
 * come back all at once. */
double ns_redial_delay(unsigned failures);
