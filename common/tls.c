#include "common/tls.h"

#include "common/address.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <unistd.h>

/* In ALPN's form: a length, then the name. */
static const char *const purposes[NS_PURPOSES] = { "\x0ans-control", "\x07ns-bulk", "\x08ns-enrol" };

static NsPurpose purpose_named(const unsigned char *name, unsigned length)
{
    NsPurpose purpose = 0;
    while (purpose < NS_PURPOSES &&
           ((unsigned)purposes[purpose][0] != length || memcmp(purposes[purpose] + 1, name, length) != 0))
        purpose++;
    return purpose;
}

NsPurpose ns_tls_purpose(const SSL *connection)
{
    const unsigned char *name;
    unsigned length;
    SSL_get0_alpn_selected(connection, &name, &length);
    return purpose_named(name, length);
}

static SSL_CTX *context_new(const SSL_METHOD *method, EVP_PKEY *key, X509 *certificate, X509 *authority)
{
    g_autoptr(SSL_CTX) context = SSL_CTX_new(method);
    /* A system's default group and an automatic chain can each make a handshake several times slower. */
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) ||
        !SSL_CTX_set1_groups_list(context, "X25519") ||
        !SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256") ||
        !SSL_CTX_use_certificate(context, certificate) || !SSL_CTX_use_PrivateKey(context, key) ||
        (authority && !X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority)))
        return NULL;
    SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN | SSL_MODE_RELEASE_BUFFERS);
    /* Frames carry their own lengths, so a cut is noticed without close_notify. */
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    return g_steal_pointer(&context);
}

static int choose_purpose(SSL *connection, const unsigned char **chosen, unsigned char *chosen_length,
                          const unsigned char *offered, unsigned offered_length, void *authority)
{
    NsPurpose purpose = purpose_named(offered + 1, offered[0]);
    if (purpose == NS_PURPOSES)
        return SSL_TLSEXT_ERR_ALERT_FATAL;
    /* A newcomer needs the authority's certificate to compare with its token. */
    if (purpose == NS_PURPOSE_ENROL)
        SSL_add1_chain_cert(connection, authority);
    *chosen = offered + 1;
    *chosen_length = offered[0];
    return SSL_TLSEXT_ERR_OK;
}

static int verify_node(int trusted, X509_STORE_CTX *check)
{
    const SSL *connection = X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx());
    return trusted || ns_tls_purpose(connection) == NS_PURPOSE_ENROL;
}

SSL_CTX *ns_tls_for_head(EVP_PKEY *key, X509 *certificate, X509 *authority)
{
    SSL_CTX *context = context_new(TLS_server_method(), key, certificate, authority);
    if (context) {
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, verify_node);
        SSL_CTX_set_alpn_select_cb(context, choose_purpose, authority);
    }
    return context;
}

SSL_CTX *ns_tls_for_node(EVP_PKEY *key, X509 *certificate, X509 *authority)
{
    return context_new(TLS_client_method(), key, certificate, authority);
}

SSL_CTX *ns_tls_for_server(SSL_CTX *node)
{
    SSL_CTX *context =
        context_new(TLS_server_method(), SSL_CTX_get0_privatekey(node), SSL_CTX_get0_certificate(node), NULL);
    if (context) {
        SSL_CTX_set1_cert_store(context, SSL_CTX_get_cert_store(node));
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    }
    return context;
}

/* Trusts the certificate with the pool's fingerprint, and then verifies the head's in the usual way. */
static int verify_by_fingerprint(X509_STORE_CTX *check, void *pool)
{
    STACK_OF(X509) *offered = X509_STORE_CTX_get0_untrusted(check);
    for (int i = 0; i < sk_X509_num(offered); i++)
        if (g_str_equal(ns_certificate_fingerprint(sk_X509_value(offered, i)).text, pool))
            X509_STORE_add_cert(X509_STORE_CTX_get0_store(check), sk_X509_value(offered, i));
    return X509_verify_cert(check) > 0;
}

SSL_CTX *ns_tls_for_enrolment(EVP_PKEY *key, const char *pool)
{
    /* Signing the handshake with it shows that the newcomer holds the key that it asks to have certified. */
    g_autoptr(X509) certificate = ns_certificate_new(NS_ROLE_NODE, key, NULL, key);
    SSL_CTX *context = context_new(TLS_client_method(), key, certificate, NULL);
    if (context)
        SSL_CTX_set_cert_verify_callback(context, verify_by_fingerprint, (void *)pool);
    return context;
}

const char *ns_tls_cause(const SSL *connection)
{
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    if (SSL_get_verify_result(connection) != X509_V_OK)
        return "its certificate is not from this pool";
    return reason ? reason : "the connection was closed or timed out";
}

void ns_tls_close(SSL *connection)
{
    int fd = SSL_get_fd(connection);
    SSL_free(connection);
    close(fd);
}

static SSL *shake_hands(SSL *connection, int fd, const char *name, GError **error)
{
    SSL_set_fd(connection, fd);
    if (SSL_connect(connection) == 1)
        return connection;
    ns_fail(error, NS_ERROR_NO_HEAD, "no TLS with %s: %s", name, ns_tls_cause(connection));
    ns_tls_close(connection);
    return NULL;
}

SSL *ns_tls_greet(SSL_CTX *context, int fd, NsPurpose purpose, const char *name, GError **error)
{
    SSL *connection = SSL_new(context);
    SSL_set_alpn_protos(connection, (const unsigned char *)purposes[purpose],
                        (unsigned)purposes[purpose][0] + 1);
    return shake_hands(connection, fd, name, error);
}

SSL *ns_tls_dial_peer(SSL_CTX *context, const NsReferral *referral, double patience, GError **error)
{
    int fd = ns_address_connect(referral->address, patience, error);
    if (fd < 0)
        return NULL;
    ns_socket_set_timeout(fd, NS_PEER_TIMEOUT);
    SSL *connection = SSL_new(context);
    SSL_set_purpose(connection, X509_PURPOSE_SSL_CLIENT); /* the only use that a node's certificate has */
    if (!shake_hands(connection, fd, referral->address, error))
        return NULL;
    if (g_str_equal(ns_certificate_fingerprint(SSL_get0_peer_certificate(connection)).text, referral->key))
        return connection;
    ns_fail(error, NS_ERROR_NO_HEAD, "another node answers at %s", referral->address);
    ns_tls_close(connection);
    return NULL;
}

static SSL *dial_one(SSL_CTX *context, const char *address, NsPurpose purpose, int timeout, GError **error)
{
    int fd = ns_address_connect(address, timeout, error);
    return fd < 0 ? NULL : ns_tls_greet(context, fd, purpose, address, error);
}

SSL *ns_tls_dial(SSL_CTX *context, char **addresses, NsPurpose purpose, int timeout, GError **error)
{
    g_autoptr(GString) causes = g_string_new(NULL);
    for (size_t i = 0; addresses[i]; i++) {
        g_autoptr(GError) failure = NULL;
        char *address = addresses[i];
        SSL *connection = dial_one(context, address, purpose, timeout, &failure);
        if (connection) {
            addresses[i] = addresses[0];
            addresses[0] = address;
            return connection;
        }
        g_string_append_printf(causes, "%s%s", causes->len ? "; " : "", failure->message);
    }
    ns_fail(error, NS_ERROR_NO_HEAD, "%s", causes->str);
    return NULL;
}

static ssize_t as_system_call(SSL *connection, int count)
{
    if (count > 0)
        return count;
    int cause = SSL_get_error(connection, count);
    if (cause == SSL_ERROR_SSL)
        errno = EPROTO;
    ERR_clear_error();
    return cause == SSL_ERROR_ZERO_RETURN ? 0 : -1;
}

static ssize_t tls_read(void *connection, void *data, size_t size)
{
    return as_system_call(connection, SSL_read(connection, data, (int)MIN(size, INT_MAX)));
}

static ssize_t tls_write(void *connection, const void *data, size_t size)
{
    return as_system_call(connection, SSL_write(connection, data, (int)MIN(size, INT_MAX)));
}

static void tls_close(void *connection)
{
    ns_tls_close(connection);
}

NsChannel *ns_tls_channel(SSL *connection, int timeout)
{
    static const NsTransport transport = { tls_read, tls_write, tls_close };
    int fd = SSL_get_fd(connection);
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) & ~O_NONBLOCK);
    ns_socket_set_timeout(fd, timeout);
    SSL_clear_mode(connection, SSL_MODE_RELEASE_BUFFERS);
    SSL_set_read_ahead(connection, 1);
    return ns_channel_new_on(&transport, connection);
}
