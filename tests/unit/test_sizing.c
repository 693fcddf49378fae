#include "planner/sizing.h"
#include "tests/unit/test.h"

#define PLENTY UINT64_C(1000000000000)

static const NsPace known = {
    .startup = 2, .per_unit = 0.01, .settled = true, .largest = PLENTY, .smallest = 1
};

/* One slot of four. */
static uint64_t size_for(const NsPace *pace, double mtbf, uint64_t waiting)
{
    NsSizing sizing = { pace,
                        .hazard = 1 / mtbf,
                        .share = 0.25,
                        .waiting = waiting,
                        .unfinished = waiting,
                        .left = INFINITY,
                        .doubt = 0.5 };
    return ns_size_subtask(&sizing, waiting);
}

TEST(the_first_subtask_is_one_unit)
{
    ck_assert_uint_eq(size_for(&(NsPace){ 0 }, 1e6, PLENTY), 1);
}

TEST(sizes_grow_by_steps_from_what_has_been_seen)
{
    NsPace pace = known;
    pace.largest = 100;
    ck_assert_uint_gt(size_for(&pace, 1e6, PLENTY), 200);
    ck_assert_uint_le(size_for(&pace, 1e6, PLENTY), 1000);
}

TEST(a_subtask_lasts_for_youngs_interval)
{
    ck_assert_uint_eq(size_for(&known, 10000, PLENTY), 20000); /* sqrt(2 * 2 * 10000) = 200 s */
    ck_assert_uint_eq(size_for(&known, 100, PLENTY), 2000);
}

TEST(the_trip_to_the_head_counts_as_startup)
{
    NsSizing far = { &known,           .turnaround = 6,   .hazard = 1e-4,
                     .share = 1,       .waiting = PLENTY, .unfinished = PLENTY,
                     .left = INFINITY, .doubt = 0.5 };
    ck_assert_uint_eq(ns_size_subtask(&far, PLENTY), 40000);
}

TEST(a_subtask_never_has_more_work_than_one_mtbf)
{
    ck_assert_uint_eq(size_for(&known, 1, PLENTY), 100);
}

TEST(a_slot_takes_a_part_of_its_share_of_what_waits)
{
    ck_assert_uint_eq(size_for(&known, 1e9, 80000), 6000);
}

TEST(a_sure_estimate_earns_most_of_the_time_that_is_left)
{
    NsSizing sizing = { &known,      .hazard = 1e-9, .share = 0.25, .waiting = 80000, .unfinished = 80000,
                        .left = 150, .doubt = 0.05 };
    ck_assert_uint_gt(ns_size_subtask(&sizing, 80000), 13500);
    ck_assert_uint_lt(ns_size_subtask(&sizing, 80000), 14500); /* 150 s are 15,000 units */
}

TEST(subtasks_stay_short_where_their_data_travels_beside_the_next)
{
    NsSizing sizing = {
        &known,           .hazard = 1e-12, .share = 0.25,    .waiting = 6000000, .unfinished = 6000000,
        .left = INFINITY, .doubt = 0.05,   .pipelined = true
    };
    ck_assert_uint_eq(ns_size_subtask(&sizing, 6000000), 30000); /* sqrt(3 * 15,000 s * 2 s) */
}

TEST(the_last_pieces_are_worth_their_startup)
{
    ck_assert_uint_eq(size_for(&known, 1e9, 3600), 800);
    NsSizing sizing = { &known,           .hazard = 1e-4, .share = 1, .waiting = PLENTY, .unfinished = PLENTY,
                        .left = INFINITY, .doubt = 0.5 };
    ck_assert_uint_eq(ns_size_subtask(&sizing, 20100), 20100);
}

static uint64_t any_count(void)
{
    return (uint64_t)pow(10, test_between(0, 15));
}

TEST(a_size_is_always_from_one_to_what_is_available)
{
    for (unsigned round = 0; round < 20000; round++) {
        NsPace pace = { 0 };
        for (uint32_t left = test_below(4); left; left--)
            ns_pace_observe(&pace, true, any_count(), (double)any_count() * 1e-9);
        uint64_t available = any_count();
        NsSizing sizing = { &pace,
                            test_below(3),
                            1e6 / (double)any_count(),
                            1 / (double)any_count(),
                            available,
                            available + any_count(),
                            (double)any_count() * 1e-6,
                            1 / (double)any_count(),
                            any_count(),
                            test_below(2) };
        uint64_t size = ns_size_subtask(&sizing, available);
        EXPECT(size >= 1 && size <= available, "round %u", round);
    }
}
