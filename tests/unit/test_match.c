/* Which node gets which subtask, where they cannot be split. */
#include "planner/ranking.h"
#include "tests/unit/story.h"

static void begin_unequal(void)
{
    begin_idle(B);
    teach_speed(A, 0.1);
    teach_speed(B, 1);
}

TEST(the_longest_goes_to_the_fast_node_and_the_slow_one_takes_what_it_can_end_in_time)
{
    static const double costs[] = { 2, 40, 0.5, 100, 30 };
    begin_unequal();
    driver_add_step(head, (NsStepSpec){ NS_STEP_CSV, .units = 5, .costs = costs });
    THEN("#1 B runs 3, #2 A runs 0");
}

TEST(while_the_end_is_far_off_units_go_out_in_order)
{
    static double costs[1000];
    for (size_t unit = 0; unit < G_N_ELEMENTS(costs); unit++)
        costs[unit] = 1 + (double)(unit % 3);
    begin_unequal();
    driver_add_step(head, (NsStepSpec){ NS_STEP_CSV, .units = G_N_ELEMENTS(costs), .costs = costs });
    THEN("#1 B runs 0, #2 A runs 1");
}

TEST(nodes_of_unknown_speed_show_it_on_short_units_first)
{
    static const double costs[] = { 100, 90, 4, 80, 5 };
    begin(B, (NsStepSpec){ NS_STEP_CSV, .units = 5, .costs = costs });
    THEN("#1 A runs 4, #2 B runs 2");
}

TEST(a_single_command_goes_to_the_fastest_idle_node)
{
    begin_unequal();
    driver_add_step(head, array(1));
    THEN("#1 B runs 0");
}

static void begin_with_waiting_node(void)
{
    begin_unequal();
    driver_add_step(head, known_to_take(100, array(3)));
    THEN("#1 B runs 0");
}

TEST(in_place_a_slow_node_leaves_the_last_units_to_a_fast_one)
{
    begin_with_waiting_node();
    finish_at(100, B, 1);
    THEN("#1 succeeded, #2 B runs 1");
}

TEST(a_node_stops_waiting_when_the_fast_one_goes_or_hangs)
{
    begin_with_waiting_node();
    vanish(B);
    THEN("#2 A runs 1");

    begin_with_waiting_node();
    const char *decided = "";
    for (int turns = 0; turns < 100 && !*decided; turns++, decided = turn())
        pass_lease();
    ck_assert_str_eq(decided, "#2 A runs 1");
}

static uint64_t pick_by_search(const double *costs, const bool *held, uint32_t units, double most)
{
    uint64_t fitting = UINT64_MAX;
    uint64_t cheapest = UINT64_MAX;
    for (uint64_t unit = 0; unit < units; unit++) {
        if (held[unit] && costs[unit] <= most && (fitting == UINT64_MAX || costs[unit] > costs[fitting]))
            fitting = unit;
        if (held[unit] && (cheapest == UINT64_MAX || costs[unit] <= costs[cheapest]))
            cheapest = unit;
    }
    return fitting == UINT64_MAX ? cheapest : fitting;
}

TEST(a_ranking_picks_what_a_search_would)
{
    for (int round = 0; round < 200; round++) {
        double costs[70];
        bool held[70] = { 0 };
        uint32_t units = 1 + test_below(70);
        double total = 0;
        for (uint32_t unit = 0; unit < units; unit++)
            costs[unit] = 1 + test_below(20);
        NsRanking *ranking = ns_ranking_new(costs, units);
        for (int change = 0; change < 100; change++) {
            uint32_t unit = test_below(units);
            held[unit] = !held[unit];
            ns_ranking_count(ranking, unit, unit + 1, held[unit] ? 1 : -1);
            total += held[unit] ? costs[unit] : -costs[unit];
            double most = test_below(22);
            EXPECT(ns_ranking_total(ranking) == total, "round %d: the total is wrong", round);
            EXPECT(total == 0 || ns_ranking_pick(ranking, most) == pick_by_search(costs, held, units, most),
                   "round %d: the pick is wrong", round);
        }
        ns_ranking_free(ranking);
    }
}
