/* The pool's certificate authority, and the tokens that let nodes in. */
#pragma once

#include "common/tls.h"
#include "daemon/head.h"

/* Loads the authority, or creates the pool. */
bool ns_authority_restore(NsHead *head, NsDatabase *reader, GError **error);

SSL_CTX *ns_authority_tls(const NsHead *head);

/* The token is good once the store has committed. Free with g_free. */
char *ns_authority_new_token(NsHead *head, double expires);

/* The digest that names the token, or NULL. Free with g_free. */
char *ns_authority_check_secret(const NsHead *head, const char *secret, GError **error);

/* By that name, which may be NULL or of a token that is gone. */
void ns_authority_withdraw_token(NsHead *head, const char *digest);

/* A node's certificate for the key, or NULL, and the authority's own; both as PEM. Free with g_free. */
char *ns_authority_certify(const NsHead *head, EVP_PKEY *key);
char *ns_authority_certificate(const NsHead *head);
