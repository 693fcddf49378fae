#include "daemon/patience.h"
#include "tests/unit/test.h"

/* Keeps the node silent for up to that many beats, and returns for how many it was borne with. */
static unsigned fall_silent(NsPatience *patience, unsigned beats)
{
    unsigned silence = 0;
    while (silence < beats && ns_patience_lasts(patience, silence))
        silence++;
    return silence;
}

TEST(a_steady_node_is_given_up_in_under_ten_beats)
{
    NsPatience patience = { 0 };
    for (int i = 0; i < 1000; i++)
        fall_silent(&patience, 1 + test_below(2));
    ck_assert_uint_eq(fall_silent(&patience, 100), NS_LEAST_PATIENCE);
}

TEST(a_node_whose_silences_grow_is_borne_with_up_to_a_limit_and_that_fades)
{
    NsPatience patience = { 0 };
    for (unsigned beats = 5; beats < NS_MOST_PATIENCE; beats *= 2)
        ck_assert_uint_eq(fall_silent(&patience, beats), beats);
    ck_assert_uint_eq(fall_silent(&patience, 100), NS_MOST_PATIENCE);
    ns_patience_return(&patience, 1000, true);
    for (int i = 0; i < 3600; i++)
        fall_silent(&patience, 1);
    ck_assert_uint_eq(fall_silent(&patience, 100), NS_LEAST_PATIENCE);
}

TEST(only_a_node_that_was_alive_all_along_earns_patience_by_its_return)
{
    NsPatience patience = { 0 };
    fall_silent(&patience, 100);
    ns_patience_return(&patience, 4, false);
    ck_assert_uint_eq(fall_silent(&patience, 100), NS_LEAST_PATIENCE);
    ns_patience_return(&patience, 4, true);
    ck_assert_uint_eq(fall_silent(&patience, 20), 20);
}
