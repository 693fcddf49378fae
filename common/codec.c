#include "common/codec.h"

#include <math.h>

static void put_number(GByteArray *out, uint64_t number)
{
    uint8_t digits[10];
    unsigned count = 0;
    for (; number >= 0x80; number >>= 7)
        digits[count++] = (uint8_t)(number | 0x80);
    digits[count++] = (uint8_t)number;
    g_byte_array_append(out, digits, count);
}

static void put_bytes(GByteArray *out, const void *data, size_t size)
{
    put_number(out, size);
    if (size)
        g_byte_array_append(out, data, (guint)size);
}

static void put_field(GByteArray *out, NsFieldType type, const void *member)
{
    uint64_t bits;
    const char *text;
    switch (type) {
    case NS_FIELD_BOOL:
        put_number(out, *(const bool *)member);
        break;
    case NS_FIELD_U32:
        put_number(out, *(const uint32_t *)member);
        break;
    case NS_FIELD_U64:
    case NS_FIELD_REAL:
        memcpy(&bits, member, sizeof bits);
        put_number(out, bits);
        break;
    case NS_FIELD_I64:
        memcpy(&bits, member, sizeof bits);
        put_number(out, bits << 1 ^ -(bits >> 63));
        break;
    case NS_FIELD_TEXT:
        text = *(const char *const *)member;
        put_bytes(out, text, text && *text ? strlen(text) + 1 : 0);
        break;
    case NS_FIELD_TEXTS:
        put_bytes(out, ((const NsTexts *)member)->data, ((const NsTexts *)member)->size);
        break;
    case NS_FIELD_BYTES:
        put_bytes(out, ((const NsBytes *)member)->data, ((const NsBytes *)member)->size);
        break;
    case NS_FIELD_END:
        break;
    }
}

void ns_encode(GByteArray *out, const NsField *fields, const void *record)
{
    for (; fields->type != NS_FIELD_END; fields++)
        put_field(out, fields->type, (const char *)record + fields->offset);
}

static bool take_number(NsBytes *in, uint64_t *number)
{
    for (unsigned shift = 0; shift < 64 && in->size; shift += 7) {
        uint8_t digit = *in->data++;
        in->size--;
        *number |= (uint64_t)(digit & 0x7f) << shift;
        if (digit < 0x80)
            return true;
    }
    return false;
}

static bool take_bytes(NsBytes *in, uint64_t size, NsFieldType type, void *member)
{
    if (size > in->size)
        return false;
    const char *text = size ? (const char *)in->data : "";
    if (size) {
        in->data += size;
        in->size -= size;
    }
    if (type == NS_FIELD_BYTES) {
        *(NsBytes *)member = (NsBytes){ (const uint8_t *)text, size };
        return true;
    }
    if (type == NS_FIELD_TEXTS)
        *(NsTexts *)member = (NsTexts){ text, size };
    else
        *(const char **)member = text;
    return size == 0 || text[size - 1] == '\0';
}

static bool take_field(NsBytes *in, NsFieldType type, void *member)
{
    uint64_t number = 0;
    if (in->size && !take_number(in, &number))
        return false;
    switch (type) {
    case NS_FIELD_BOOL:
        *(bool *)member = number != 0;
        return true;
    case NS_FIELD_U32:
        *(uint32_t *)member = (uint32_t)number;
        return number <= UINT32_MAX;
    case NS_FIELD_U64:
        *(uint64_t *)member = number;
        return true;
    case NS_FIELD_I64:
        *(int64_t *)member = (int64_t)(number >> 1 ^ -(number & 1));
        return true;
    case NS_FIELD_REAL:
        memcpy(member, &number, sizeof number);
        return isfinite(*(double *)member);
    default:
        return take_bytes(in, number, type, member);
    }
}

bool ns_decode(NsBytes in, const NsField *fields, void *record)
{
    for (; fields->type != NS_FIELD_END; fields++)
        if (!take_field(&in, fields->type, (char *)record + fields->offset))
            return false;
    return true;
}

void ns_encode_item(GByteArray *out, const NsField *fields, const void *record)
{
    uint32_t length;
    guint start = out->len;
    ns_encode(g_byte_array_set_size(out, start + sizeof length), fields, record);
    length = GUINT32_TO_LE(out->len - start - (guint)sizeof length);
    memcpy(out->data + start, &length, sizeof length);
}

bool ns_decode_item(NsBytes *rest, const NsField *fields, void *record)
{
    uint32_t length;
    if (rest->size < sizeof length)
        return false;
    memcpy(&length, rest->data, sizeof length);
    size_t size = sizeof length + GUINT32_FROM_LE(length);
    if (size > rest->size ||
        !ns_decode((NsBytes){ rest->data + sizeof length, size - sizeof length }, fields, record))
        return false;
    *rest = (NsBytes){ rest->data + size, rest->size - size };
    return true;
}
