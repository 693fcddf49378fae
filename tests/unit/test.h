/* What all unit tests share. Each file is a suite, named after the file.
 *
 * CK_RUN_SUITE=planner runs one suite and CK_RUN_CASE=name one test; CK_FORK=no suits a debugger. Random
 * tests take their seed from NS_TEST_SEED, which is 1 unless set. */
#pragma once

#include "common/bytes.h"
#include "common/error.h"

#include <check.h>
#include <math.h>
#include <stdlib.h>

/* Defines a test and registers it, so that none can be left out of a list. */
#define TEST(name) \
    static const TTest *name; \
    __attribute__((constructor)) static void register_##name(void) \
    { \
        test_register(&name); \
    } \
    START_TEST(name)

/* Costs nothing while it holds, unlike ck_assert_msg, which writes to a file each time. For inner loops. */
#define EXPECT(condition, ...) ((condition) ? (void)0 : (ck_abort_msg(__VA_ARGS__), abort()))

#define EXPECT_NEAR(value, wanted, fraction) \
    ck_assert_double_eq_tol(value, wanted, fabs((double)(wanted)) * (fraction))

/* The error is set, is about bad input, and its message holds `part`. Clears it. */
#define EXPECT_REFUSAL(error, part) \
    do { \
        EXPECT(error, "no error, but one with '%s' was expected", part); \
        EXPECT(strstr((error)->message, part), "'%s' lacks '%s'", (error)->message, part); \
        ck_assert_int_eq((error)->code, NS_ERROR_USAGE); \
        g_clear_error(&(error)); \
    } while (0)

/* TEXTS("a\0b") is the NsTexts a, b. Split the literal where a digit follows a NUL. */
#define TEXTS(literal) ((NsTexts){ literal, sizeof(literal) })
#define BYTES(literal) ((NsBytes){ (const uint8_t *)(literal), sizeof(literal) - 1 })

void test_register(const TTest *const *test);

/* Files in the test's own folder. Writing makes the parents. */
void test_write(const char *name, const char *content);
void test_link(const char *name, const char *target);

/* The next six return what lives until the test ends. */

/* Takes a string that g_free frees. */
const char *test_keep(char *text);

/* "[a][b]", to compare and to print. */
const char *test_show(NsTexts texts);

/* A path in a folder that is the test's own. */
const char *test_path(const char *name);

/* The content of a file in that folder, or "(missing)". */
const char *test_read(const char *name);

/* Up to `most` pieces of the NULL-ended list, or random bytes other than NUL, end to end. */
const char *test_random_text(const char *const *pieces, unsigned most);

/* What the command prints on stdout, run in the test's folder. It must succeed. */
NsBytes test_run(NsTexts command);

/* Each test starts from the seed. */
GRand *test_random(void);
uint32_t test_below(uint64_t limit);
double test_between(double least, double most);
