/* Prints how many primes lie in FIRST..LAST, both included.
 *
 * The counts of adjoining ranges add up, so the pool may cut a range anywhere:
 *
 *     nsctl run --range 1-1000000000 -- ./primes {first} {last} | awk '{ sum += $1 } END { print sum }'
 *
 * It is a sieve of Eratosthenes over the odd numbers, in segments that fit the processor's cache. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROOT_LIMIT UINT64_C(10000000)
#define LIMIT (ROOT_LIMIT * ROOT_LIMIT)
#define SEGMENT UINT64_C(32768) /* odd numbers */

static bool parse(const char *text, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && *number <= LIMIT;
}

/* The odd primes whose squares are at most `last`, and then a 0. */
static const uint32_t *find_divisors(uint64_t last)
{
    static bool composite[ROOT_LIMIT / 2];
    static uint32_t divisors[ROOT_LIMIT / 10]; /* fewer than one number in ten is prime by then */
    size_t count = 0;
    for (uint64_t number = 3; number * number <= last; number += 2) {
        if (composite[number / 2])
            continue;
        divisors[count++] = (uint32_t)number;
        for (uint64_t multiple = number * number; multiple <= last / multiple; multiple += 2 * number)
            composite[multiple / 2] = true;
    }
    divisors[count] = 0;
    return divisors;
}

/* Counts the primes among `size` odd numbers that start at `low`, which is at least 3. */
static uint64_t count_segment(uint64_t low, uint64_t size, const uint32_t *divisors)
{
    static bool composite[SEGMENT];
    memset(composite, 0, sizeof composite);
    for (; *divisors; divisors++) {
        uint64_t prime = *divisors;
        uint64_t factor = low > prime * prime ? ((low + prime - 1) / prime) | 1 : prime;
        for (uint64_t at = (factor * prime - low) / 2; at < size; at += prime)
            composite[at] = true;
    }
    uint64_t count = 0;
    for (uint64_t at = 0; at < size; at++)
        count += !composite[at];
    return count;
}

static uint64_t count_primes(uint64_t first, uint64_t last)
{
    const uint32_t *divisors = find_divisors(last);
    uint64_t count = first <= 2 && last >= 2;
    for (uint64_t low = first < 3 ? 3 : first | 1; low <= last; low += 2 * SEGMENT) {
        uint64_t left = (last - low) / 2 + 1;
        count += count_segment(low, left < SEGMENT ? left : SEGMENT, divisors);
    }
    return count;
}

int main(int argc, char **argv)
{
    uint64_t first;
    uint64_t last;
    if (argc != 3 || !parse(argv[1], &first) || !parse(argv[2], &last) || first > last) {
        fprintf(stderr, "usage: primes FIRST LAST, where 0 <= FIRST <= LAST <= %" PRIu64 "\n", LIMIT);
        return 2;
    }
    printf("%" PRIu64 "\n", count_primes(first, last));
    return fflush(stdout) != 0;
}
