/* Keys and certificates of a pool. All keys are P-256. */
#pragma once

#include "common/error.h"

#include <openssl/x509.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)

/* A node's certificate cannot stand in for the head's, nor sign another. */
typedef enum {
    NS_ROLE_AUTHORITY,
    NS_ROLE_HEAD,
    NS_ROLE_NODE,
} NsRole;

/* SHA-256 of a certificate's public key, in hexadecimal. It is what a node, or a pool, is. */
typedef struct {
    char text[65];
} NsFingerprint;

EVP_PKEY *ns_key_new(void);

/* Signed by `signer`, whose certificate is `issuer`; NULL there makes it self-signed. NULL on failure. */
X509 *ns_certificate_new(NsRole role, EVP_PKEY *key, X509 *issuer, EVP_PKEY *signer);

NsFingerprint ns_certificate_fingerprint(X509 *certificate);

/* PEM. Free the text with g_free. Reading gives NULL if the text is damaged. */
char *ns_key_to_text(EVP_PKEY *key);
char *ns_certificate_to_text(X509 *certificate);
EVP_PKEY *ns_key_from_text(const char *text);
X509 *ns_certificate_from_text(const char *text);
