#include "common/ip.h"
#include "common/probe.h"
#include "tests/unit/test.h"

typedef struct {
    double rate, bucket, round_trip;
    unsigned stalled; /* a round that the machine holds up, from 1; or 0 */
} Path;

static NsGauge gauge_over(Path path)
{
    NsGauge gauge = { 0 };
    for (uint32_t size; (size = ns_gauge_next(&gauge));) {
        double free = fmin(path.bucket, size);
        path.bucket -= free;
        double stall = gauge.rounds + 1 == path.stalled ? 0.05 : 0;
        ns_gauge_took(&gauge, path.round_trip + free / 1e9 + (size - free) / path.rate + stall,
                      path.round_trip);
    }
    return gauge;
}

TEST(neither_a_token_bucket_nor_one_stall_misleads_a_probe)
{
    for (int i = 0; i < 2000; i++) {
        Path path = { exp(test_between(log(1e5), log(1e9))), test_below(256 << 10), 1e-4, test_below(10) };
        NsGauge gauge = gauge_over(path);
        double ratio = ns_gauge_bandwidth(&gauge) / path.rate;
        EXPECT(ratio > 0.9 && (ratio < 1.3 || (path.stalled && path.bucket > 0)),
               "%g B/s with a bucket of %g and stall %u: off by %g", path.rate, path.bucket, path.stalled,
               ratio);
        EXPECT(gauge.bytes <= NS_PROBE_BYTES, "it moved too much");
    }
}
END_TEST

TEST(a_probe_uses_a_slow_link_for_a_tenth_of_a_second)
{
    for (int megabytes = 1; megabytes < 60; megabytes++)
        ck_assert_double_lt((double)gauge_over((Path){ megabytes * 1e6 }).bytes / megabytes / 1e6, 0.1);
}
END_TEST

TEST(a_large_bucket_is_seen_through_and_little_more_is_moved)
{
    for (int i = 0; i < 200; i++) {
        Path path = { 5e6, test_below(3 << 20), 1e-4 };
        NsGauge gauge = gauge_over(path);
        EXPECT_NEAR(ns_gauge_bandwidth(&gauge), path.rate, 0.1);
        ck_assert_double_lt(((double)gauge.bytes - path.bucket) / path.rate, 0.15);
    }
}
END_TEST

TEST(addresses_compare_by_their_leading_bits)
{
    NsIp first = { { [10] = 0xff, 0xff, 10, 1, 0, 2 } }, second = first;
    ck_assert_uint_eq(ns_ip_common_bits(&first, &second), 128);
    second.bytes[13] = 2;
    ck_assert_uint_eq(ns_ip_common_bits(&first, &second), 96 + 14);
    ck_assert_str_eq(test_keep(ns_ip_address(&first, 7)), "10.1.0.2:7");
    ck_assert_str_eq(test_keep(ns_ip_address(&(NsIp){ { [15] = 1 } }, 7)), "[::1]:7");
}
END_TEST

TEST(nothing_listens_on_every_address)
{
    ck_assert_int_eq(ns_ip_listen(&(NsIp){ 0 }, &(uint16_t){ 0 }), -1);
    ck_assert_int_eq(ns_ip_listen(&(NsIp){ { [10] = 0xff, 0xff } }, &(uint16_t){ 0 }), -1);
}
END_TEST
