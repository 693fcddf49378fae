/* SHA-256, which names content. */
#pragma once

#include "common/bytes.h"

typedef struct {
    uint8_t bytes[32];
} NsDigest;

typedef struct {
    char text[65];
} NsDigestText;

typedef struct NsHasher NsHasher;

NsHasher *ns_hasher_new(void);
void ns_hasher_add(NsHasher *hasher, const void *data, size_t size);

/* Adds the first `size` bytes of the file. False if it cannot be read (errno is set) or is shorter (0). */
bool ns_hasher_add_file(NsHasher *hasher, int fd, uint64_t size);
/* Of all that has been added so far. */
NsDigest ns_hasher_digest(NsHasher *hasher);
void ns_hasher_free(NsHasher *hasher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsHasher, ns_hasher_free)

NsDigest ns_digest_of(NsBytes content);

/* Whether the file holds exactly this content. */
bool ns_digest_matches_file(const NsDigest *digest, int fd, uint64_t size);
bool ns_digest_matches_part(const NsDigest *digest, int fd, uint64_t offset, uint64_t size);

NsDigestText ns_digest_text(const NsDigest *digest);
bool ns_digest_parse(const char *text, NsDigest *digest);
NsBytes ns_digest_bytes(const NsDigest *digest);
const NsDigest *ns_digests_at(NsBytes digests, size_t index); /* laid end to end */

/* Its first eight bytes, never 0: enough to say where content probably is. */
uint64_t ns_digest_key(const NsDigest *digest);

/* For hash tables whose keys start with an NsDigest. */
guint ns_digest_hash(const void *digest);
gboolean ns_digest_equal(const void *left, const void *right);
