/* Borrowed views of memory. Arguments, paths and output are bytes, in no particular encoding. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *data;
    size_t size;
} NsBytes;

/* Strings laid end to end, each with its NUL. */
typedef struct {
    const char *data;
    size_t size;
} NsTexts;

#define NS_FOR_EACH_TEXT(text, texts) \
    for (const char *text = (texts).size ? (texts).data : NULL; text; text = ns_texts_next(texts, text))

static inline const char *ns_texts_next(NsTexts texts, const char *text)
{
    const char *next = text + strlen(text) + 1;
    return next < texts.data + texts.size ? next : NULL;
}

NsBytes ns_bytes_of(GBytes *bytes);
NsBytes ns_bytes_of_array(const GByteArray *array);
NsBytes ns_bytes_of_string(const GString *string);

/* A GString is the owner of a growing NsTexts. */
void ns_texts_add(GString *texts, const char *text);
void ns_texts_add_all(GString *texts, char *const *vector);
NsTexts ns_texts_of(const GString *texts);
size_t ns_texts_count(NsTexts texts);

/* A NULL-ended vector that points into `texts`. Free it with g_free. */
const char **ns_texts_vector(NsTexts texts);

/* Lists of numbers travel as 64-bit little-endian words. */
void ns_numbers_add(GByteArray *numbers, uint64_t number);
void ns_numbers_add_keys(GByteArray *numbers, GHashTable *table); /* whose keys point to uint64_t */
size_t ns_numbers_count(NsBytes numbers);
uint64_t ns_numbers_at(NsBytes numbers, size_t index);
