#include "agent/identity.h"

#include "common/files.h"

#include <math.h>

#define GROUP "identity"
#define ENROL_TIMEOUT 10

double ns_redial_delay(unsigned failures)
{
    return fmin(0.05 * pow(1.5, MIN(failures, 20)), 2) * g_random_double_range(0.5, 1);
}

static bool save(GKeyFile *file, const char *path, GError **error)
{
    gsize size;
    g_autofree char *text = g_key_file_to_data(file, &size, NULL);
    return ns_save_private(path, (NsBytes){ (const uint8_t *)text, size }, error);
}

static void set_addresses(GKeyFile *file, char **addresses)
{
    g_key_file_set_string_list(file, GROUP, "addresses", (const char *const *)addresses,
                               g_strv_length(addresses));
}

static X509 *get_certificate(GKeyFile *file, const char *name)
{
    g_autofree char *text = g_key_file_get_string(file, GROUP, name, NULL);
    return ns_certificate_from_text(text);
}

static EVP_PKEY *get_key(GKeyFile *file)
{
    g_autofree char *text = g_key_file_get_string(file, GROUP, "key", NULL);
    return ns_key_from_text(text);
}

static bool ask_for_certificate(GKeyFile *file, SSL_CTX *tls, const NsToken *token, const char *name,
                                GError **error)
{
    SSL *connection = ns_tls_dial(tls, token->addresses, NS_PURPOSE_ENROL, ENROL_TIMEOUT, error);
    if (!connection)
        return false;
    g_autoptr(NsChannel) channel = ns_tls_channel(connection, NS_TLS_TIMEOUT);
    NsMessage message = { NS_MSG_ENROL, .enrol = { NS_PROTOCOL, token->secret, name } };
    if (!ns_channel_send(channel, &message, error) ||
        !ns_channel_expect(channel, NS_MSG_ENROLLED, &message, error))
        return false;
    g_key_file_set_string(file, GROUP, "certificate", message.enrolled.certificate);
    g_key_file_set_string(file, GROUP, "authority", message.enrolled.authority);
    set_addresses(file, token->addresses);
    return true;
}

static bool enrol(GKeyFile *file, const char *path, const NsToken *token, const char *name, GError **error)
{
    g_autoptr(EVP_PKEY) key = get_key(file);
    if (!key) { /* saved first, so that an enrolment that is cut short does not make two nodes */
        key = ns_key_new();
        g_autofree char *text = ns_key_to_text(key);
        g_key_file_set_string(file, GROUP, "key", text);
        if (!save(file, path, error))
            return false;
    }
    g_autoptr(SSL_CTX) tls = ns_tls_for_enrolment(key, token->pool);
    if (!tls)
        return ns_fail(error, NS_ERROR_FAILED, "OpenSSL cannot set up TLS 1.3 with X25519");
    for (unsigned failures = 0;; failures++) {
        g_autoptr(GError) failure = NULL;
        if (ask_for_certificate(file, tls, token, name, &failure))
            return save(file, path, error);
        if (failure->code != NS_ERROR_NO_HEAD) {
            g_propagate_prefixed_error(error, g_steal_pointer(&failure), "cannot enrol: ");
            return false;
        }
        if (failures == 0)
            ns_log("cannot enrol yet, and will keep trying: %s", failure->message);
        g_usleep((gulong)(ns_redial_delay(failures) * G_USEC_PER_SEC));
    }
}

/* A token for the node's own pool may bring news of where the head is. */
static bool take_addresses(GKeyFile *file, const char *path, const NsToken *token, GError **error)
{
    g_autoptr(X509) authority = get_certificate(file, "authority");
    if (authority && !g_str_equal(ns_certificate_fingerprint(authority).text, token->pool))
        return ns_fail(error, NS_ERROR_USAGE,
                       "the token is for another pool than the one that this node is in. "
                       "To move it, remove %s; to serve both, give --state-dir another folder",
                       path);
    g_auto(GStrv) known = g_key_file_get_string_list(file, GROUP, "addresses", NULL, NULL);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    bool news = false;
    for (char **address = token->addresses; *address; address++) {
        if (!known || !g_strv_contains((const char *const *)known, *address)) {
            g_strv_builder_add(all, *address);
            news = true;
        }
    }
    if (known)
        g_strv_builder_addv(all, (const char **)known);
    g_auto(GStrv) addresses = g_strv_builder_end(all);
    set_addresses(file, addresses);
    return !news || save(file, path, error);
}

static NsIdentity *identity_from(GKeyFile *file, const char *path, GError **error)
{
    g_autoptr(EVP_PKEY) key = get_key(file);
    g_autoptr(X509) certificate = get_certificate(file, "certificate");
    g_autoptr(X509) authority = get_certificate(file, "authority");
    g_autoptr(NsIdentity) identity = g_new0(NsIdentity, 1);
    identity->addresses = g_key_file_get_string_list(file, GROUP, "addresses", NULL, NULL);
    identity->tls = key && certificate && authority ? ns_tls_for_node(key, certificate, authority) : NULL;
    if (identity->tls && identity->addresses)
        return g_steal_pointer(&identity);
    ns_fail(error, NS_ERROR_USAGE, "%s is damaged; remove it and enrol again", path);
    return NULL;
}

NsIdentity *ns_identity_obtain(const char *folder, const NsToken *token, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "identity", NULL);
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (g_file_test(path, G_FILE_TEST_EXISTS) &&
        !g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    bool enrolled = g_key_file_has_key(file, GROUP, "certificate", NULL);
    if (!enrolled && !token) {
        ns_fail(error, NS_ERROR_USAGE,
                "this node is in no pool yet; give --join what `nsctl token` prints on the head");
        return NULL;
    }
    if (token &&
        !(enrolled ? take_addresses(file, path, token, error) : enrol(file, path, token, name, error)))
        return NULL;
    return identity_from(file, path, error);
}

void ns_identity_free(NsIdentity *identity)
{
    SSL_CTX_free(identity->tls);
    g_strfreev(identity->addresses);
    g_free(identity);
}

SSL *ns_identity_dial(const NsIdentity *identity, NsPurpose purpose, int timeout, GError **error)
{
    g_auto(GStrv) addresses = g_strdupv(identity->addresses);
    return ns_tls_dial(identity->tls, addresses, purpose, timeout, error);
}
