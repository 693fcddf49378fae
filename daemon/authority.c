#include "daemon/authority.h"

#include "common/host.h"
#include "common/quantity.h"
#include "common/token.h"

#include <inttypes.h>

#define REMEMBER_EXPIRED (30 * 86400) /* seconds for which an old token is still named as expired */

struct NsAuthority {
    EVP_PKEY *key;
    X509 *certificate;
    SSL_CTX *tls;
    GHashTable *tokens; /* digest of the secret -> double, when it expires */
};

static char *read_text(NsDatabase *reader, const char *name)
{
    g_autoptr(NsRows) rows = ns_head_query_setting(reader, name);
    return ns_rows_next(rows) ? g_strdup(ns_rows_text(rows)) : NULL;
}

static void create(NsHead *head, NsAuthority *authority)
{
    authority->key = ns_key_new();
    authority->certificate = ns_certificate_new(NS_ROLE_AUTHORITY, authority->key, NULL, authority->key);
    g_autofree char *key = ns_key_to_text(authority->key);
    g_autofree char *certificate = ns_certificate_to_text(authority->certificate);
    ns_head_save_setting(head, "authority key", NS_TEXT(key));
    ns_head_save_setting(head, "authority certificate", NS_TEXT(certificate));
}

static void remember_token(NsAuthority *authority, const char *digest, double expires)
{
    g_hash_table_insert(authority->tokens, g_strdup(digest), g_memdup2(&expires, sizeof expires));
}

static void restore_tokens(NsHead *head, NsDatabase *reader)
{
    head->authority->tokens = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(NsRows) rows = ns_database_query(reader, "SELECT digest, expires FROM tokens", NS_NO_VALUES);
    while (ns_rows_next(rows)) {
        const char *digest = ns_rows_text(rows);
        remember_token(head->authority, digest, ns_rows_real(rows));
    }
    ns_store_write(head->store, "DELETE FROM tokens WHERE expires < ?",
                   NS_VALUES(NS_REAL(ns_head_now(head) - REMEMBER_EXPIRED)));
}

bool ns_authority_restore(NsHead *head, NsDatabase *reader, GError **error)
{
    NsAuthority *authority = head->authority = g_new0(NsAuthority, 1);
    g_autofree char *key = read_text(reader, "authority key");
    g_autofree char *certificate = read_text(reader, "authority certificate");
    if (key || certificate) {
        authority->key = ns_key_from_text(key);
        authority->certificate = ns_certificate_from_text(certificate);
    } else {
        create(head, authority);
    }
    restore_tokens(head, reader);
    if (!authority->key || !authority->certificate)
        return ns_fail(error, NS_ERROR_FAILED, "the pool's keys in the database are damaged");
    /* Agents trust the authority, so the head's own key need not outlive the process. */
    g_autoptr(EVP_PKEY) own_key = ns_key_new();
    g_autoptr(X509) own = ns_certificate_new(NS_ROLE_HEAD, own_key, authority->certificate, authority->key);
    authority->tls = ns_tls_for_head(own_key, own, authority->certificate);
    return authority->tls || ns_fail(error, NS_ERROR_FAILED, "OpenSSL cannot set up TLS 1.3 with X25519");
}

SSL_CTX *ns_authority_tls(const NsHead *head)
{
    return head->authority->tls;
}

char *ns_authority_new_token(NsHead *head, double expires)
{
    g_autofree char *secret = g_strdup_printf("%016" PRIx64 "%016" PRIx64, ns_random_id(), ns_random_id());
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
    remember_token(head->authority, digest, expires);
    ns_store_write(head->store, "INSERT INTO tokens VALUES (?, ?)",
                   NS_VALUES(NS_TEXT(digest), NS_REAL(expires)));
    NsFingerprint pool = ns_certificate_fingerprint(head->authority->certificate);
    return ns_token_to_text(&(NsToken){ head->addresses, pool.text, secret });
}

char *ns_authority_check_secret(const NsHead *head, const char *secret, GError **error)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
    const double *expires = g_hash_table_lookup(head->authority->tokens, digest);
    if (!expires)
        ns_fail(error, NS_ERROR_USAGE,
                "the join token is not known to this pool; get one with `nsctl token`");
    else if (ns_head_now(head) >= *expires)
        ns_fail(error, NS_ERROR_USAGE, "the join token expired %s ago; get a new one with `nsctl token`",
                ns_duration_text(ns_head_now(head) - *expires).text);
    else
        return g_steal_pointer(&digest);
    return NULL;
}

void ns_authority_withdraw_token(NsHead *head, const char *digest)
{
    if (digest && g_hash_table_remove(head->authority->tokens, digest))
        ns_store_write(head->store, "DELETE FROM tokens WHERE digest = ?", NS_VALUES(NS_TEXT(digest)));
}

char *ns_authority_certify(const NsHead *head, EVP_PKEY *key)
{
    const NsAuthority *authority = head->authority;
    g_autoptr(X509) certificate =
        ns_certificate_new(NS_ROLE_NODE, key, authority->certificate, authority->key);
    return certificate ? ns_certificate_to_text(certificate) : NULL;
}

char *ns_authority_certificate(const NsHead *head)
{
    return ns_certificate_to_text(head->authority->certificate);
}
