/* --range and --array. */
#include "common/numbers.h"
#include "common/units.h"
#include "tests/unit/test.h"

#include <inttypes.h>

/* These two return what is read, or the error. */
static const char *range(const char *text)
{
    NsStepSpec step = { NS_STEP_RANGE };
    g_autoptr(GError) error = NULL;
    if (!ns_parse_range(text, &step, &error))
        return test_keep(g_strdup(error->message));
    return test_keep(g_strdup_printf("%" PRIu64 " from %" PRId64, step.units, step.origin));
}

static const char *array(const char *text)
{
    NsStepSpec step = { NS_STEP_ARRAY };
    g_autoptr(GByteArray) shape = g_byte_array_new();
    g_autoptr(GError) error = NULL;
    if (!ns_parse_array(text, &step, shape, &error))
        return test_keep(g_strdup(error->message));
    step.shape = ns_bytes_of_array(shape);
    g_autoptr(GBytes) no_table = g_bytes_new(NULL, 0);
    g_autoptr(NsUnits) units = ns_units_new(&step, no_table, NULL);
    GString *values = g_string_new(NULL);
    for (uint64_t unit = 0; unit < MIN(step.units, 100); unit++)
        g_string_append_printf(values, "%s%" PRId64, unit ? " " : "", ns_units_number(units, unit));
    return test_keep(g_string_free(values, FALSE));
}

TEST(a_range_includes_both_ends)
{
    ck_assert_str_eq(range("1-1000"), "1000 from 1");
    ck_assert_str_eq(range("0-0"), "1 from 0");
    ck_assert_str_eq(range("-5--3"), "3 from -5");
    ck_assert_str_eq(range("008 - 010"), "3 from 8");
    ck_assert_str_eq(range("1-1000000000000"), "1000000000000 from 1");
}

TEST(a_range_is_two_whole_numbers)
{
    const char *const texts[] = { "",      "5",     "-5",    "1-",    "1..5",
                                  "1-5:2", "1-5,7", "1-1e9", "1.5-3", "1-99999999999999999999" };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        ck_assert_msg(strstr(range(texts[i]), "is not FIRST-LAST"), "'%s' gives %s", texts[i],
                      range(texts[i]));
}

TEST(a_range_that_is_backwards_or_too_long_says_so)
{
    ck_assert_str_eq(range("9-1"), "--range: 9-1 ends before it starts");
    ck_assert_ptr_nonnull(strstr(range("-4000000000000000000-4000000000000000000"), "at most"));
}

TEST(an_array_keeps_the_order_of_its_parts)
{
    ck_assert_str_eq(array("7"), "7");
    ck_assert_str_eq(array("1-10:4"), "1 5 9");
    ck_assert_str_eq(array("20, 1-3,-2--1"), "20 1 2 3 -2 -1");
    ck_assert_str_eq(array("1-5:2,2-6:2"), "1 3 5 2 4 6");
}

TEST(a_bad_array_names_the_part_at_fault)
{
    ck_assert_ptr_nonnull(strstr(array("1-3,x-5,9"), "'x-5'"));
    ck_assert_ptr_nonnull(strstr(array("1-9:0"), "'1-9:0'"));
    ck_assert_ptr_nonnull(strstr(array("1-9%2"), "'1-9%2'"));
    ck_assert_ptr_nonnull(strstr(array("1,,2"), "''"));
    ck_assert_str_eq(array("1,5-3"), "--array: 5-3 ends before it starts");
    ck_assert_str_eq(array("1-1000000000000:2,999999999999"), "--array: 999999999999 is listed twice");
}

TEST(an_array_is_refused_exactly_when_a_value_repeats)
{
    for (unsigned round = 0; round < 2000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        unsigned listed[80] = { 0 };
        bool repeats = false;
        for (uint32_t left = 1 + test_below(3); left; left--) {
            uint32_t first = test_below(40);
            uint32_t last = first + test_below(40);
            uint32_t stride = 1 + test_below(9);
            g_string_append_printf(text, "%s%u-%u:%u", text->len ? "," : "", first, last, stride);
            for (uint32_t value = first; value <= last; value += stride)
                repeats |= ++listed[value] > 1;
        }
        const char *read = array(text->str);
        EXPECT((strstr(read, "listed twice") != NULL) == repeats, "%s gives %s", text->str, read);
    }
}
