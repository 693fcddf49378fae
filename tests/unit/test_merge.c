#include "logger/encoding.h"
#include "logger/merge.h"
#include "tests/unit/test.h"
#include "tests/unit/timelines.h"

/* The head has had the node down since 100, and it is back at 200. */
static const char *account(NsCause seen, const char *journal, bool whole, NsCause unreached)
{
    g_autoptr(GArray) events = events_from(journal);
    NsAccountOfNode told = { (const NsEvent *)events->data, events->len, whole };
    g_autoptr(GArray) merged = ns_merge_account((NsEvent){ 100, seen }, 200, &told, unreached);
    return events_text(merged);
}

TEST(a_journal_gives_a_loss_its_cause)
{
    ck_assert_str_eq(account(NS_CAUSE_LOST, "99 crash, 199.5 up", true, NS_CAUSE_LINK), "100 crash");
    ck_assert_str_eq(account(NS_CAUSE_STOPPED, "101 shutdown, 199.5 up", true, NS_CAUSE_LINK),
                     "100 shutdown");
}

TEST(a_node_that_stayed_up_lost_only_its_link)
{
    ck_assert_str_eq(account(NS_CAUSE_LOST, "110 link", true, NS_CAUSE_LINK), "100 link");
    ck_assert_str_eq(account(NS_CAUSE_LOST, "110 link, 150 suspend, 160 up", true, NS_CAUSE_LINK),
                     "100 link, 150 suspend, 160 link");
}

TEST(a_journal_fills_in_what_the_head_did_not_see)
{
    ck_assert_str_eq(account(NS_CAUSE_UNOBSERVED, "", true, NS_CAUSE_NONE), "100 up");
    ck_assert_str_eq(
        account(NS_CAUSE_UNOBSERVED, "120 agent, 130 up, 140 crash, 199 up", true, NS_CAUSE_NONE),
        "100 up, 120 agent, 130 up, 140 crash");
}

TEST(a_journal_with_a_gap_does_not_overrule_the_head)
{
    ck_assert_str_eq(account(NS_CAUSE_LOST, "150 up", false, NS_CAUSE_LINK), "100 lost, 150 link");
    ck_assert_str_eq(account(NS_CAUSE_LOST, "199.9 up", false, NS_CAUSE_LINK), "100 lost");
}

TEST(a_journal_that_was_put_back_does_not_repeat_its_failures)
{
    ck_assert_str_eq(
        account(NS_CAUSE_STOPPED, "10 up, 20 agent, 30 up, 40 agent, 199.9 up", false, NS_CAUSE_LINK),
        "100 stopped");
}

TEST(a_wrong_clock_cannot_reach_outside_the_gap)
{
    ck_assert_str_eq(account(NS_CAUSE_LOST, "-2592000 crash, 2592000 up", true, NS_CAUSE_LINK), "100 crash");
}

static const char *import(const char *before, const char *log, double until, double joined)
{
    g_autoptr(GArray) old = events_from(before);
    g_autoptr(GArray) new = events_from(log);
    g_autoptr(GArray) merged = ns_merge_import(old, new, until, joined);
    return events_text(merged);
}

TEST(observation_ends_with_a_log)
{
    ck_assert_str_eq(import("", "0 up, 5 lost, 7 up, 30 lost", 10, INFINITY),
                     "0 up, 5 lost, 7 up, 10 unobserved");
    ck_assert_str_eq(import("0 up, 10 unobserved", "20 up", 30, INFINITY),
                     "0 up, 10 unobserved, 20 up, 30 unobserved");
}

TEST(joining_continues_an_up_spell_and_later_rows_are_left_out)
{
    ck_assert_str_eq(import("", "0 up", 10, 50), "0 up");
    ck_assert_str_eq(import("", "0 up, 5 lost", 10, 50), "0 up, 5 lost, 10 unobserved");
    ck_assert_str_eq(import("", "0 up, 60 lost", 70, 50), "0 up");
}

TEST(a_later_log_replaces_an_earlier_one_where_they_overlap)
{
    ck_assert_str_eq(import("0 up, 15 lost, 16 up, 40 lost, 50 unobserved", "10 up, 12 crash", 20, INFINITY),
                     "0 up, 10 up, 12 crash, 20 up, 40 lost, 50 unobserved");
}

static GArray *random_log(void)
{
    GArray *log = events_from("");
    double time = test_below(40);
    for (uint32_t count = test_below(8); count; count--, time += test_below(10))
        g_array_append_vals(log, &(NsEvent){ time, (NsCause)test_below(NS_CAUSES) }, 1);
    return log;
}

TEST(importing_twice_changes_nothing)
{
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GArray) nothing = events_from("");
        g_autoptr(GArray) first = random_log();
        g_autoptr(GArray) second = random_log();
        double joined = test_below(2) ? INFINITY : (double)test_below(100);
        double until = test_below(100);
        g_autoptr(GArray) before = ns_merge_import(nothing, first, test_below(100), joined);
        g_autoptr(GArray) once = ns_merge_import(before, second, until, joined);
        g_autoptr(GArray) twice = ns_merge_import(once, second, until, joined);
        EXPECT(g_str_equal(events_text(once), events_text(twice)), "[%s] became [%s]", events_text(once),
               events_text(twice));
        for (guint i = 1; i < once->len; i++)
            EXPECT(g_array_index(once, NsEvent, i - 1).time <= g_array_index(once, NsEvent, i).time, "%s",
                   events_text(once));
    }
}

TEST(a_history_comes_back_from_its_bytes_and_a_cut_one_is_refused)
{
    g_autoptr(NsHistory) history = ns_history_new();
    g_autoptr(GArray) events = events_from("-5.5 up, 7 crash");
    NsTimeline *timeline = ns_history_timeline(history, "a");
    g_array_append_vals(timeline->events, events->data, events->len);
    timeline->site = "lab";
    timeline->cpus = 3;
    history->until = 9;
    g_autoptr(GBytes) bytes = ns_history_encode(history);
    g_autoptr(NsHistory) copy = ns_history_decode(ns_bytes_of(bytes));
    ck_assert_double_eq(copy->until, 9);
    timeline = ns_history_timeline(copy, "a");
    ck_assert_str_eq(events_text(timeline->events), "-5.5 up, 7 crash");
    ck_assert(g_str_equal(timeline->site, "lab") && timeline->cpus == 3);
    for (size_t size = 9; size < g_bytes_get_size(bytes); size++)
        ck_assert_ptr_null(ns_history_decode((NsBytes){ ns_bytes_of(bytes).data, size }));
}
