#include "common/quantity.h"
#include "tests/unit/test.h"

static double duration(const char *text)
{
    double seconds;
    ck_assert_msg(ns_parse_duration("--lease", text, &seconds, NULL), "'%s' is refused", text);
    return seconds;
}

static uint64_t size(const char *text)
{
    uint64_t bytes;
    ck_assert_msg(ns_parse_size("--size", text, &bytes, NULL), "'%s' is refused", text);
    return bytes;
}

TEST(a_duration_is_the_sum_of_its_terms)
{
    ck_assert_double_eq(duration("250ms"), 0.25);
    ck_assert_double_eq(duration("90s"), 90);
    ck_assert_double_eq(duration("5m"), 300);
    ck_assert_double_eq(duration("5 min"), 300);
    ck_assert_double_eq(duration("1.5h"), 5400);
    ck_assert_double_eq(duration("1h30m"), 5400);
    ck_assert_double_eq(duration("1w 2D"), 9 * 86400);
}

TEST(a_duration_needs_a_known_unit_and_no_sign)
{
    const char *const texts[] = { "", "30", "s", "-5s", "5x", "1h30", "1,5h", "nans", "infs", "1e99s", "." };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        GError *error = NULL;
        double seconds;
        ck_assert_msg(!ns_parse_duration("--lease", texts[i], &seconds, &error), "'%s' is taken", texts[i]);
        EXPECT_REFUSAL(error, test_keep(g_strdup_printf("--lease: '%s'", texts[i])));
    }
}

TEST(sizes_are_binary_unless_spelled_as_decimal)
{
    ck_assert_uint_eq(size("512"), 512);
    ck_assert_uint_eq(size("64K"), 65536);
    ck_assert_uint_eq(size("64k"), 65536);
    ck_assert_uint_eq(size("1.5GiB"), 3U << 29);
    ck_assert_uint_eq(size("2 GB"), 2000000000);
    ck_assert_uint_eq(size("1T"), UINT64_C(1) << 40);
}

TEST(a_size_is_one_term_that_fits)
{
    const char *const texts[] = { "", "K", "-1", "1X", "1G1M", "1e30", "99999999999T", "1,5G" };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        GError *error = NULL;
        uint64_t bytes;
        ck_assert_msg(!ns_parse_size("--size", texts[i], &bytes, &error), "'%s' is taken", texts[i]);
        EXPECT_REFUSAL(error, "is not a size");
    }
}

TEST(a_count_is_whole_and_within_its_bounds)
{
    uint64_t count = 0;
    ck_assert(ns_parse_count("--cpus", "1", 1, 4096, &count, NULL) && count == 1);
    ck_assert(ns_parse_count("--cpus", "4096", 1, 4096, &count, NULL) && count == 4096);
    const char *const texts[] = { "", "0", "4097", "-1", "1.5", "2x", "18446744073709551617" };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        GError *error = NULL;
        ck_assert_msg(!ns_parse_count("--cpus", texts[i], 1, 4096, &count, &error), "'%s'", texts[i]);
        EXPECT_REFUSAL(error, "from 1 to 4,096");
    }
}

#define EXPECT_TEXT(call, wanted) ck_assert_str_eq(test_keep(g_strdup((call).text)), wanted)

TEST(a_duration_is_shown_in_the_unit_that_it_rounds_to)
{
    EXPECT_TEXT(ns_duration_text(0), "0s");
    EXPECT_TEXT(ns_duration_text(2.5e-8), "25ns");
    EXPECT_TEXT(ns_duration_text(0.0009999), "1ms");
    EXPECT_TEXT(ns_duration_text(0.9999), "1s");
    EXPECT_TEXT(ns_duration_text(2.54), "2.5s");
    EXPECT_TEXT(ns_duration_text(59.7), "1m00s");
    EXPECT_TEXT(ns_duration_text(3599.7), "1h00m");
    EXPECT_TEXT(ns_duration_text(90000), "1d01h");
}

TEST(counts_and_sizes_are_shown_for_people)
{
    EXPECT_TEXT(ns_count_text(0), "0");
    EXPECT_TEXT(ns_count_text(999), "999");
    EXPECT_TEXT(ns_count_text(50847534), "50,847,534");
    EXPECT_TEXT(ns_count_text(UINT64_MAX), "18,446,744,073,709,551,615");
    EXPECT_TEXT(ns_size_text(3U << 19), "1.5 MiB");
    EXPECT_TEXT(ns_size_text(12), "12 bytes");
}
