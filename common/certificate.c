#include "common/certificate.h"

#include "common/host.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_EXTENSION, X509_EXTENSION_free)

static const struct {
    const char *name, *constraints, *usage, *purpose;
} roles[] = {
    [NS_ROLE_AUTHORITY] = { "nodesense pool", "critical,CA:TRUE,pathlen:0", "critical,keyCertSign", NULL },
    [NS_ROLE_HEAD] = { "nodesense head", "critical,CA:FALSE", "critical,digitalSignature", "serverAuth" },
    [NS_ROLE_NODE] = { "nodesense node", "critical,CA:FALSE", "critical,digitalSignature", "clientAuth" },
};

EVP_PKEY *ns_key_new(void)
{
    EVP_PKEY *key = EVP_EC_gen("P-256");
    if (!key)
        g_error("OpenSSL cannot make a P-256 key");
    return key;
}

static bool extend(X509 *certificate, int name, const char *value)
{
    if (!value)
        return true;
    g_autoptr(X509_EXTENSION) extension = X509V3_EXT_conf_nid(NULL, NULL, name, value);
    return extension && X509_add_ext(certificate, extension, -1);
}

X509 *ns_certificate_new(NsRole role, EVP_PKEY *key, X509 *issuer, EVP_PKEY *signer)
{
    g_autoptr(X509) made = X509_new();
    /* The dates exclude no time, so a wrong clock locks no node out. The head's list of keys decides who
     * belongs. */
    bool complete =
        made && X509_set_version(made, X509_VERSION_3) &&
        ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), ns_random_id()) &&
        ASN1_TIME_set_string_X509(X509_getm_notBefore(made), "19700101000000Z") &&
        ASN1_TIME_set_string_X509(X509_getm_notAfter(made), "99991231235959Z") &&
        X509_NAME_add_entry_by_NID(X509_get_subject_name(made), NID_commonName, MBSTRING_ASC,
                                   (const unsigned char *)roles[role].name, -1, -1, 0) &&
        X509_set_issuer_name(made, X509_get_subject_name(issuer ? issuer : made)) &&
        X509_set_pubkey(made, key) && extend(made, NID_basic_constraints, roles[role].constraints) &&
        extend(made, NID_key_usage, roles[role].usage) &&
        extend(made, NID_ext_key_usage, roles[role].purpose) && X509_sign(made, signer, EVP_sha256());
    return complete ? g_steal_pointer(&made) : NULL;
}

NsFingerprint ns_certificate_fingerprint(X509 *certificate)
{
    NsFingerprint fingerprint;
    const ASN1_BIT_STRING *key = X509_get0_pubkey_bitstr(certificate);
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, key->data, (gsize)key->length);
    g_strlcpy(fingerprint.text, digest, sizeof fingerprint.text);
    return fingerprint;
}

static char *text_of(BIO *memory)
{
    char *data = NULL;
    long size = BIO_get_mem_data(memory, &data);
    return g_strndup(data, (gsize)size);
}

char *ns_key_to_text(EVP_PKEY *key)
{
    g_autoptr(BIO) memory = BIO_new(BIO_s_mem());
    PEM_write_bio_PrivateKey(memory, key, NULL, NULL, 0, NULL, NULL);
    return text_of(memory);
}

char *ns_certificate_to_text(X509 *certificate)
{
    g_autoptr(BIO) memory = BIO_new(BIO_s_mem());
    PEM_write_bio_X509(memory, certificate);
    return text_of(memory);
}

EVP_PKEY *ns_key_from_text(const char *text)
{
    g_autoptr(BIO) memory = BIO_new_mem_buf(text ? text : "", -1);
    return PEM_read_bio_PrivateKey(memory, NULL, NULL, "");
}

X509 *ns_certificate_from_text(const char *text)
{
    g_autoptr(BIO) memory = BIO_new_mem_buf(text ? text : "", -1);
    return PEM_read_bio_X509(memory, NULL, NULL, "");
}
