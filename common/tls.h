/* TLS 1.3 with certificates on both sides. A connection states its purpose in the handshake (ALPN). */
#pragma once

#include "common/certificate.h"
#include "common/channel.h"

#include <openssl/ssl.h>

#define NS_TLS_TIMEOUT 30 /* seconds for which a blocking connection may make no progress */

typedef enum {
    NS_PURPOSE_CONTROL, /* a node's link */
    NS_PURPOSE_BULK,    /* large data, apart so that it never delays a beat */
    NS_PURPOSE_ENROL,   /* the only one that accepts a stranger's certificate */
    NS_PURPOSES
} NsPurpose;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL_CTX, SSL_CTX_free)

SSL_CTX *ns_tls_for_head(EVP_PKEY *key, X509 *certificate, X509 *authority);
SSL_CTX *ns_tls_for_node(EVP_PKEY *key, X509 *certificate, X509 *authority);

/* For the node with this context to take other nodes' calls. */
SSL_CTX *ns_tls_for_server(SSL_CTX *node);

/* For a node that knows only the pool's fingerprint, which must outlive the context. */
SSL_CTX *ns_tls_for_enrolment(EVP_PKEY *key, const char *pool);

/* Tries each address in turn, for `timeout` seconds each, and moves the one that answers to the front.
 * Blocks. */
SSL *ns_tls_dial(SSL_CTX *context, char **addresses, NsPurpose purpose, int timeout, GError **error);

/* The handshake with the head on a socket that is connected, which it takes over. `name` is for errors. */
SSL *ns_tls_greet(SSL_CTX *context, int fd, NsPurpose purpose, const char *name, GError **error);

/* Calls the node that the referral names, which must show a node's certificate for the referral's key. */
SSL *ns_tls_dial_peer(SSL_CTX *context, const NsReferral *referral, double patience, GError **error);

/* NS_PURPOSES if the peer stated none. */
NsPurpose ns_tls_purpose(const SSL *connection);

/* Why the latest call on the connection failed, in a static string. */
const char *ns_tls_cause(const SSL *connection);

/* Frees the connection and closes its socket. */
void ns_tls_close(SSL *connection);

/* Takes the connection over and makes its socket blocking. */
NsChannel *ns_tls_channel(SSL *connection, int timeout);
