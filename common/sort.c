/* A radix sort, from the least significant digit. */
#include "common/sort.h"

#include <stdint.h>

#define DIGIT_BITS 11
#define DIGITS (1U << DIGIT_BITS)
#define SIGN (UINT64_C(1) << 63)
#define FEW 256 /* elements, which are quicker to compare */

/* The bits of the double, changed so that they are ordered as the numbers are. */
static uint64_t key_of(const void *element)
{
    double number = *(const double *)element + 0.0; /* -0 becomes 0 */
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits & SIGN ? ~bits : bits | SIGN;
}

static int compare(const void *left, const void *right)
{
    return (key_of(left) > key_of(right)) - (key_of(left) < key_of(right));
}

static void sort_by_digit(const char *from, char *to, size_t count, size_t size, unsigned shift)
{
    size_t places[DIGITS + 1] = { 0 };
    for (size_t i = 0; i < count; i++)
        places[(key_of(from + i * size) >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        places[digit] += places[digit - 1];
    for (size_t i = 0; i < count; i++)
        memcpy(to + size * places[(key_of(from + i * size) >> shift) % DIGITS]++, from + i * size, size);
}

void ns_sort_by_number(GArray *array)
{
    if (array->len <= FEW) {
        g_array_sort(array, compare);
        return;
    }
    size_t size = g_array_get_element_size(array);
    uint64_t differing = 0;
    for (size_t i = 1; i < array->len; i++)
        differing |= key_of(array->data) ^ key_of(array->data + i * size);
    g_autofree char *spare = g_malloc_n(array->len, size);
    char *sorted = array->data;
    for (unsigned shift = 0; shift < 64 && differing >> shift; shift += DIGIT_BITS) {
        shift += (unsigned)__builtin_ctzll(differing >> shift); /* past bits that all share */
        char *to = sorted == spare ? array->data : spare;
        sort_by_digit(sorted, to, array->len, size, shift);
        sorted = to;
    }
    if (sorted == spare)
        memcpy(array->data, spare, array->len * size);
}
