#include "analyzer/uptime.h"
#include "tests/unit/test.h"

static void add_spell(NsUptime *node, double from, double until, NsCause cause)
{
    ns_uptime_record(node, (NsEvent){ from, NS_CAUSE_NONE });
    ns_uptime_record(node, (NsEvent){ until, cause });
}

TEST(uptime_is_the_up_spells_with_the_open_one)
{
    NsUptime node = NS_NO_UPTIME;
    add_spell(&node, 100, 130, NS_CAUSE_LOST);
    ck_assert_double_eq(ns_uptime_total(&node, 500), 30);
    ns_uptime_record(&node, (NsEvent){ 500, NS_CAUSE_NONE });
    ck_assert_double_eq(ns_uptime_total(&node, 512), 42);
}

TEST(only_an_unannounced_loss_is_a_failure)
{
    for (NsCause cause = NS_CAUSE_UNOBSERVED; cause < NS_CAUSES; cause++) {
        NsUptime node = NS_NO_UPTIME;
        add_spell(&node, 0, 10, cause);
        ck_assert_uint_eq(node.failures, cause == NS_CAUSE_LOST || cause == NS_CAUSE_CRASH ||
                                             cause == NS_CAUSE_SUSPEND || cause == NS_CAUSE_AGENT);
    }
}

TEST(a_node_that_is_found_down_has_not_failed)
{
    NsUptime node = NS_NO_UPTIME;
    ns_uptime_record(&node, (NsEvent){ 5, NS_CAUSE_LOST });
    ck_assert_uint_eq(node.failures, 0);
}

TEST(a_corrected_cause_takes_the_failure_back_and_gives_the_time_back)
{
    NsUptime node = NS_NO_UPTIME;
    add_spell(&node, 0, 10, NS_CAUSE_LOST);
    ns_uptime_amend(&node, NS_CAUSE_LINK);
    ck_assert_uint_eq(node.failures, 0);
    ck_assert_double_eq(ns_uptime_total(&node, 25), 25);
}

TEST(experience_has_each_timelines_totals)
{
    g_autoptr(NsHistory) history = ns_history_new();
    const NsEvent events[] = {
        { 0, NS_CAUSE_NONE }, { 30, NS_CAUSE_CRASH }, { 40, NS_CAUSE_NONE }, { 90, NS_CAUSE_LOST }
    };
    ns_history_timeline(history, "quiet");
    g_array_append_vals(ns_history_timeline(history, "shaky")->events, events, G_N_ELEMENTS(events));
    history->until = 50;
    NsExperience experience = ns_experience_of(history);
    g_autoptr(NsForecaster) forecaster = experience.forecaster;
    g_autoptr(GArray) uptimes = experience.uptimes;
    ck_assert_double_eq(ns_uptime_total(&g_array_index(uptimes, NsUptime, 0), 50), 0);
    ck_assert_double_eq(ns_uptime_total(&g_array_index(uptimes, NsUptime, 1), 50), 40);
    ck_assert_uint_eq(g_array_index(uptimes, NsUptime, 1).failures, 1);
}
