/* Logs that are tables: of events, or of outages. */
#include "tests/unit/logs.h"

#include <unistd.h>

#define EVENTS "node,time,state\n"
#define OUTAGES "node,start,end,cause\n"

TEST(a_node_is_observed_from_its_first_row_to_the_last_time)
{
    const char *text = EVENTS "a,0,up\nb,5.5,down\na,10,down\nb,20,up\nc,30,up\n";
    ck_assert_str_eq(IMPORT(text), "a: up 0, lost 10; b: lost 5.5, up 20; c: up 30; until 30");
    ck_assert_str_eq(test_import_notes(), "");
    ck_assert_str_eq(IMPORT(text, .until = "10"), "a: up 0, lost 10; b: lost 5.5; until 10");
    ck_assert_str_eq(IMPORT(text, .observed_from = "2", .until = "1970-01-01T00:01:00Z"),
                     "a: up 2, lost 10; b: up 2, lost 5.5, up 20; c: up 30; until 60");
    EXPECT_PART(IMPORT(text, .until = "-1"), "--until is before its first time");
}

TEST(a_table_may_be_saved_in_many_ways)
{
    static const char *const texts[] = {
        "\xef\xbb\xbfState;Time;Node\r\nUP;1,5;a\r\nDown;9;a\r\n;;\r\n",
        "Uptime, by node\n\nHost Name\ttime\tstatus\tx\na\t1.5\tonline\t\na\t9\toffline\t\n",
        "# node,time,state\n\"a\", 1.5, 1\n# a remark\na, 9, 0",
        "a,1.5,up\na,9,down\n",
        "[{\"node\":\"a\",\"time\":1.5,\"state\":\"up\"},\n{\"state\":\"down\",\"node\":\"a\",\"time\":9}]\n",
        "{\"node\":\"a\",\"time\":1.5,\"state\":true}\n{\"node\":\"a\",\"time\":9,\"state\":false}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        ck_assert_str_eq(IMPORT(texts[i]), "a: up 1.5, lost 9; until 9");
}

TEST(a_key_that_the_first_object_lacks_is_still_read)
{
    ck_assert_str_eq(IMPORT("[{\"node\":\"a\",\"time\":0,\"state\":\" up \"},"
                            "{\"node\":\"a\",\"time\":5,\"state\":\"down\",\"cause\":\"drained\"}]"),
                     "a: up 0, drained 5; until 5");
}

TEST(every_cause_reads_back)
{
    for (NsCause cause = 1; cause < NS_CAUSES; cause++) {
        const char *name = ns_cause_name(cause);
        const char *wanted = test_keep(g_strdup_printf("a: up 0, %s 5; until 5", name));
        const char *state = cause == NS_CAUSE_LINK ? "up" : cause == NS_CAUSE_UNOBSERVED ? "unknown" : "down";
        const char *text =
            test_keep(g_strdup_printf("node,time,state,cause\na,0,up,\na,5,%s,%s\n", state, name));
        ck_assert_str_eq(IMPORT(text), wanted);
    }
    ck_assert_str_eq(IMPORT("node,time,state,cause,site\na,0,up,crash,x\na,5,down,fan,\nb,5,down,unknown,\n"),
                     "a@x: up 0, lost 5; b: lost 5; until 5");
    EXPECT_PART(test_import_notes(), "own words, taken as failures: 1.");
}

TEST(options_name_columns_and_states)
{
    const char *text =
        "rack,slot,day,hour,how\n1,2,1970-01-01,0:01,good\n1,,1970-01-01,0:02,bad\n1,2,1970-01-01,0:03,bad\n";
    EXPECT_PART(IMPORT(text), "give --node-column");
    EXPECT_PART(IMPORT(text, .columns = { "rack", "week", "how" }),
                "--time-column: no column is named 'week'");
    EXPECT_PART(IMPORT(text, .columns = { "rack", "day", "how" }), "log, line 2: the state good is neither");
    ck_assert_str_eq(IMPORT(text, .columns = { "rack,slot", "day,hour", "HOW" }, .up_states = "fine,good",
                            .down_states = "bad"),
                     "1/2: up 60, lost 180; until 180");
    EXPECT_PART(test_import_notes(), "name is empty: 1.");
    EXPECT_PART(IMPORT("host,server,time,state\na,b,0,up\n"), "choose with --node-column");
}

TEST(rows_are_sorted_and_repeats_dropped)
{
    ck_assert_str_eq(IMPORT(EVENTS "a,9,down\na,5,up\na,5,down\na,2,up\na,0,up\n"),
                     "a: up 0, lost 5, up 5, lost 9; until 9");
    EXPECT_PART(test_import_notes(), "have been sorted: 1.");
    EXPECT_PART(test_import_notes(), "repeat their node's state: 1.");
}

TEST(outages_that_overlap_are_one_and_those_of_no_length_count)
{
    ck_assert_str_eq(IMPORT(OUTAGES "a,50,50,\na,10,30,crash\na,20,25,\na,30,40,\nb,60,,\n"),
                     "a: up 10, crash 10, up 40, lost 50, up 50; b: up 10, lost 60; until 60");
    EXPECT_PART(test_import_notes(), "overlap or touch: 2.");
    EXPECT_PART(test_import_notes(), "no length, which count all the same: 1.");
    EXPECT_PART(test_import_notes(), "--node-count");
    ck_assert_str_eq(IMPORT(OUTAGES "a,10,40,maintenance\na,10,20,\n", .observed_from = "first"),
                     "a: lost 10, drained 20, up 40; until 40");
    ck_assert_str_eq(IMPORT(EVENTS "a,1,fault_start\na,2,fault_start\na,3,fault_end\na,4,fault_end\n",
                            .observed_from = "0"),
                     "a: up 0, lost 1, up 4; until 4");
}

TEST(a_table_with_up_spells_observes_nothing_else)
{
    const char *text = "node,start,end,state\na,0,5,up\na,5,6,down\na,8,9,up\n";
    ck_assert_str_eq(IMPORT(text), "a: up 0, lost 5, unobserved 6, up 8, unobserved 9; until 9");
    ck_assert_str_eq(IMPORT(text, .columns[NS_COLUMN_STATE] = ""),
                     "a: up 0, lost 0, up 6, lost 8, up 9; until 9");
}

TEST(an_outage_may_have_a_length_for_an_end)
{
    const char *text = "node,start,duration\na,0,1:00:00\na,7200,2m\na,9000,3\n";
    EXPECT_PART(IMPORT(text), "line 4: '3' is a length with no unit; give --duration-unit");
    ck_assert_str_eq(IMPORT(text, .duration_unit = "min"),
                     "a: up 0, lost 0, up 3600, lost 7200, up 7320, lost 9000, up 9180; until 9180");
}

TEST(numbers_that_are_unlikely_to_be_seconds_need_their_unit)
{
    EXPECT_PART(IMPORT("node,event_time,state\na,3.5,up\n"), "give --time-unit");
    EXPECT_PART(IMPORT(OUTAGES "a,45300.25,45301.5,\n"), "--time-origin 1899-12-30");
    ck_assert_str_eq(IMPORT(EVENTS "a,45300.25,up\n"), "a: up 45300.25; until 45300.25");
    EXPECT_PART(test_import_notes(), "--time-origin 1899-12-30");
}

TEST(nodes_that_never_failed_can_be_declared)
{
    const char *text = OUTAGES "a,5,9,\n";
    char *list = (char *)test_path("nodes");
    ck_assert(g_file_set_contents(list, "# rack 1\r\nc\r\na\r\n", -1, NULL));
    ck_assert_str_eq(
        IMPORT(text, .nodes = "a, b", .nodes_file = list, .node_count = "4", .observed_from = "0"),
        "a: up 0, lost 5, up 9; b: up 0; c: up 0; unnamed-1: up 0; until 9");
    EXPECT_PART(IMPORT(text, .nodes = "b", .node_count = "1"), "fewer than the 2 nodes");
    EXPECT_PART(IMPORT(text, .nodes = "n[1-4]"), "--nodes: write out ranges");
    ck_assert_str_eq(IMPORT(OUTAGES, .nodes = "a"), "log: it holds no events");
}

TEST(an_accent_is_the_same_however_it_is_stored)
{
    ck_assert_str_eq(IMPORT(EVENTS "e\u0301,0,up\n\u00e9,1,down\n"), "\u00e9: up 0, lost 1; until 1");
}

TEST(a_fault_in_a_log_is_named_by_its_line)
{
    EXPECT_PART(IMPORT(EVENTS "a,0,up\n\na,noon,down\n"), "log, line 4: 'noon' is not a time");
    EXPECT_PART(IMPORT(EVENTS "a,0,5,up\n"), "log, line 2: 4 values");
    EXPECT_PART(IMPORT(EVENTS "a,0,up\n\"b,1,up\nc,2,up\n"), "log, line 3: a quote");
    EXPECT_PART(IMPORT(EVENTS ",0,up\n"), "log, line 2: the node's name is empty");
    EXPECT_PART(IMPORT(EVENTS "\033[1ma,0,up\n"), "control character");
    EXPECT_PART(IMPORT(OUTAGES "a,9,5,\n"), "log, line 2: the end is 4s before the start");
    EXPECT_PART(IMPORT("[{\"node\":\"a\",\n\"time\":0,\"state\":\"up\"},\n"),
                "line 3: the JSON list is cut short");
    EXPECT_PART(IMPORT("\xfd"
                       "7zXZ"),
                "xzcat");
    EXPECT_PART(IMPORT(""), "log: it is empty");
    EXPECT_PART(IMPORT("", .from = "xml"), "--from: 'xml' is not one of");
}

TEST(a_log_beyond_the_limit_is_refused_unread)
{
    g_autoptr(GError) error = NULL;
    ck_assert(g_file_set_contents(test_path("huge"), "", 0, NULL));
    ck_assert_int_eq(truncate(test_path("huge"), NS_MAX_LOG), 0);
    ck_assert_ptr_null(ns_import(test_path("huge"), &(NsImportOptions){ 0 }, &error));
    EXPECT_REFUSAL(error, "larger than the limit");
}

TEST(a_node_is_down_exactly_while_one_of_its_outages_is_open)
{
    for (unsigned round = 0; round < 300; round++) {
        bool down[64] = { false };
        g_autoptr(GString) outages = g_string_new(OUTAGES);
        for (uint32_t left = 1 + test_below(8); left; left--) {
            uint32_t start = 1 + test_below(50);
            uint32_t end = start + 1 + test_below(10);
            g_string_append_printf(outages, "a,%u,%u,\n", start, end);
            while (start < end)
                down[start++] = true;
        }
        g_autoptr(GString) events = g_string_new(EVENTS);
        for (unsigned i = 0; i < 64; i++) {
            unsigned time = i * 27 % 64; /* each once, out of order */
            g_string_append_printf(events, "a,%u,%s\n", time, down[time] ? "down" : "up");
        }
        const char *wanted = IMPORT(events->str);
        const char *found = IMPORT(outages->str, .observed_from = "0", .until = "63");
        ck_assert_str_eq(found, wanted);
    }
}
