/* Structs to bytes and back, from a table of their fields.
 *
 * Fields are written in order: numbers as LEB128 (signed ones zigzagged, reals as their IEEE bits),
 * everything else as a length and the bytes. A record may gain fields at its end only: a reader skips
 * the ones that it does not know and takes missing ones as zero or empty. The wire and the stored job
 * descriptions both rest on that rule. */
#pragma once

#include "common/bytes.h"

#include <stddef.h>

typedef enum {
    NS_FIELD_END,
    NS_FIELD_BOOL,
    NS_FIELD_U32, /* enums too: the receiver checks their range */
    NS_FIELD_U64,
    NS_FIELD_I64,
    NS_FIELD_REAL, /* always finite */
    NS_FIELD_TEXT,
    NS_FIELD_TEXTS,
    NS_FIELD_BYTES,
} NsFieldType;

typedef struct {
    NsFieldType type;
    size_t offset;
} NsField;

/* clang-format off */
#define NS_FIELD(Struct, member) \
    { _Generic(((Struct *)0)->member, \
               bool: NS_FIELD_BOOL, uint32_t: NS_FIELD_U32, uint64_t: NS_FIELD_U64, int64_t: NS_FIELD_I64, \
               double: NS_FIELD_REAL, const char *: NS_FIELD_TEXT, NsTexts: NS_FIELD_TEXTS, \
               NsBytes: NS_FIELD_BYTES), \
      offsetof(Struct, member) }
#define NS_FIELDS(...) (const NsField[]){ __VA_ARGS__, { NS_FIELD_END, 0 } }
/* clang-format on */

/* Appends the record. A NULL text is written as an empty one. */
void ns_encode(GByteArray *out, const NsField *fields, const void *record);

/* Fills the record with views into `in`, which may come from anyone. Allocates nothing. */
bool ns_decode(NsBytes in, const NsField *fields, void *record);

/* Records in a list, each after its 32-bit length. The second takes one off the front. It is false at the
 * end, and if that is malformed: then something is left in *rest. */
void ns_encode_item(GByteArray *out, const NsField *fields, const void *record);
bool ns_decode_item(NsBytes *rest, const NsField *fields, void *record);
