#include "common/digest.h"

#include <errno.h>
#include <openssl/evp.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_SIZE (256U << 10)

/* A hasher is OpenSSL's context under a name of our own. */
static EVP_MD_CTX *context_of(NsHasher *hasher)
{
    return (EVP_MD_CTX *)hasher;
}

NsHasher *ns_hasher_new(void)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    if (!context || !EVP_DigestInit_ex(context, EVP_sha256(), NULL))
        g_error("OpenSSL has no SHA-256");
    return (NsHasher *)context;
}

void ns_hasher_add(NsHasher *hasher, const void *data, size_t size)
{
    EVP_DigestUpdate(context_of(hasher), data, size);
}

static bool add_part(NsHasher *hasher, int fd, uint64_t start, uint64_t size)
{
    g_autofree uint8_t *buffer = g_malloc(MIN(size, READ_SIZE));
    for (uint64_t offset = 0; offset < size;) {
        errno = 0;
        ssize_t count = pread(fd, buffer, MIN(size - offset, READ_SIZE), (off_t)(start + offset));
        if (count <= 0)
            return false;
        ns_hasher_add(hasher, buffer, (size_t)count);
        offset += (uint64_t)count;
    }
    return true;
}

bool ns_hasher_add_file(NsHasher *hasher, int fd, uint64_t size)
{
    return add_part(hasher, fd, 0, size);
}

NsDigest ns_hasher_digest(NsHasher *hasher)
{
    NsDigest digest;
    EVP_MD_CTX *copy = EVP_MD_CTX_new();
    if (!copy || !EVP_MD_CTX_copy_ex(copy, context_of(hasher)) ||
        !EVP_DigestFinal_ex(copy, digest.bytes, NULL))
        g_error("OpenSSL has no SHA-256");
    EVP_MD_CTX_free(copy);
    return digest;
}

void ns_hasher_free(NsHasher *hasher)
{
    EVP_MD_CTX_free(context_of(hasher));
}

NsDigest ns_digest_of(NsBytes content)
{
    g_autoptr(NsHasher) hasher = ns_hasher_new();
    ns_hasher_add(hasher, content.data, content.size);
    return ns_hasher_digest(hasher);
}

bool ns_digest_matches_file(const NsDigest *digest, int fd, uint64_t size)
{
    struct stat status;
    return fstat(fd, &status) == 0 && (uint64_t)status.st_size == size &&
           ns_digest_matches_part(digest, fd, 0, size);
}

bool ns_digest_matches_part(const NsDigest *digest, int fd, uint64_t offset, uint64_t size)
{
    g_autoptr(NsHasher) hasher = ns_hasher_new();
    if (!add_part(hasher, fd, offset, size))
        return false;
    NsDigest found = ns_hasher_digest(hasher);
    return ns_digest_equal(&found, digest);
}

NsDigestText ns_digest_text(const NsDigest *digest)
{
    NsDigestText out = { "" };
    for (size_t i = 0; i < 2 * sizeof digest->bytes; i++)
        out.text[i] = "0123456789abcdef"[digest->bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return out;
}

bool ns_digest_parse(const char *text, NsDigest *digest)
{
    if (strspn(text, "0123456789abcdef") != 2 * sizeof digest->bytes || text[2 * sizeof digest->bytes])
        return false;
    for (size_t i = 0; i < sizeof digest->bytes; i++)
        digest->bytes[i] =
            (uint8_t)(g_ascii_xdigit_value(text[2 * i]) << 4 | g_ascii_xdigit_value(text[2 * i + 1]));
    return true;
}

NsBytes ns_digest_bytes(const NsDigest *digest)
{
    return (NsBytes){ digest->bytes, sizeof digest->bytes };
}

const NsDigest *ns_digests_at(NsBytes digests, size_t index)
{
    return (const NsDigest *)digests.data + index;
}

uint64_t ns_digest_key(const NsDigest *digest)
{
    return ns_numbers_at(ns_digest_bytes(digest), 0) | 1;
}

guint ns_digest_hash(const void *digest)
{
    return (guint)(ns_digest_key(digest) >> 1);
}

gboolean ns_digest_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(NsDigest)) == 0;
}
