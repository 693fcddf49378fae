#include "common/bytes.h"

NsBytes ns_bytes_of(GBytes *bytes)
{
    return (NsBytes){ g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes) };
}

NsBytes ns_bytes_of_array(const GByteArray *array)
{
    return (NsBytes){ array->data, array->len };
}

NsBytes ns_bytes_of_string(const GString *string)
{
    return (NsBytes){ (const uint8_t *)string->str, string->len };
}

void ns_texts_add(GString *texts, const char *text)
{
    g_string_append_len(texts, text, (gssize)strlen(text) + 1);
}

void ns_texts_add_all(GString *texts, char *const *vector)
{
    for (; vector && *vector; vector++)
        ns_texts_add(texts, *vector);
}

NsTexts ns_texts_of(const GString *texts)
{
    return (NsTexts){ texts->str, texts->len };
}

size_t ns_texts_count(NsTexts texts)
{
    size_t count = 0;
    NS_FOR_EACH_TEXT (text, texts)
        count++;
    return count;
}

const char **ns_texts_vector(NsTexts texts)
{
    const char **vector = g_new0(const char *, ns_texts_count(texts) + 1);
    size_t count = 0;
    NS_FOR_EACH_TEXT (text, texts)
        vector[count++] = text;
    return vector;
}

void ns_numbers_add(GByteArray *numbers, uint64_t number)
{
    uint64_t word = GUINT64_TO_LE(number);
    g_byte_array_append(numbers, (const uint8_t *)&word, sizeof word);
}

static void add_key(void *key, void *value, void *numbers)
{
    ns_numbers_add(numbers, *(const uint64_t *)key);
}

void ns_numbers_add_keys(GByteArray *numbers, GHashTable *table)
{
    g_hash_table_foreach(table, add_key, numbers);
}

size_t ns_numbers_count(NsBytes numbers)
{
    return numbers.size / sizeof(uint64_t);
}

uint64_t ns_numbers_at(NsBytes numbers, size_t index)
{
    uint64_t word;
    memcpy(&word, numbers.data + index * sizeof word, sizeof word);
    return GUINT64_FROM_LE(word);
}
