/* Logs that other programs write. */
#include "logger/wtmp.h"
#include "tests/unit/logs.h"

#include <utmp.h>

#define FTA \
    "event_id component_id node_id platform_id node_name event_type event_start_time event_stop_time\n" \
    " 0\t 0\t 7\t 1\t 1.10\t 1\t \t100\t \t200\n 1\t 0\t 7\t 1\t 1.10\t 0\t \t200\t \t200\n" \
    " 2\t 0\t 7\t 1\t 1.10\t 1\t \t200\t \t300\n 3\t 0\t 7\t 1\t 1.10\t 0\t \t400\t \t450\n" \
    " 0\t 0\t 8\t 1\t 1.10\t 1\t \t100\t \t500\n"
#define AVT "# a trace\na 2 0 10 20 90\nb 2 5 30 30 40\nc 0\n"
#define LAST \
    "reboot   system boot  6.1.0   Thu Jan  1 00:50:00 1970   still running\n" \
    "shutdown system down  6.1.0   Thu Jan  1 00:40:00 1970 - Thu Jan  1 00:50:00 1970  (00:10)\n" \
    "reboot   system boot  6.1.0   Thu Jan  1 00:30:00 1970 - Thu Jan  1 00:40:00 1970  (00:10)\n" \
    "ann      pts/1        host    Thu Jan  1 00:12:00 1970 - crash                     (00:18)\n" \
    "ann      pts/0        host    Thu Jan  1 00:11:00 1970 - Thu Jan  1 00:20:00 1970  (00:09)\n" \
    "reboot   system boot  6.1.0   Thu Jan  1 00:10:00 1970 - Thu Jan  1 00:40:00 1970  (00:30)\n" \
    "\nwtmp begins Thu Jan  1 00:10:00 1970\n"
#define BOOT_ID "0123456789abcdef0123456789abcdef"
#define BOOTS \
    "IDX BOOT ID FIRST ENTRY LAST ENTRY\n" \
    " -1 " BOOT_ID " Thu 1970-01-01 01:01:00 CET Thu 1970-01-01 01:02:00 CET\n" \
    "  0 " BOOT_ID " Do 1970-01-01 03:03:00 +03\u2014Do 1970-01-01 03:04:00 +03\n"
#define SLURM \
    "Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User\n" \
    "lab||1970-01-01T00:00:01|Unknown||Cluster Registered TRES|\n" \
    "lab|n1|1970-01-01T00:00:10|1970-01-01T00:00:20|DRAIN*|new disks|root(0)\n" \
    "lab|n2|1970-01-01T00:00:20|1970-01-01T00:00:30|DOWN|\"bad DIMM | slot 3|root(0)\n" \
    "lab|n2|1970-01-01T00:00:40|Unknown|DOWN*|Not responding|root(0)\n" \
    "lab|n3|1970-01-01T00:00:15|Unknown|DOWN$|firmware|root(0)\n" \
    "far|n1|1970-01-01T00:00:25|Unknown|DOWN|Node unexpectedly rebooted|root(0)\n"

TEST(the_archive_s_nodes_are_observed_only_during_their_spells)
{
    ck_assert_str_eq(IMPORT(FTA), "7: up 100, lost 200, up 200, unobserved 300, lost 400, unobserved 450; 8: "
                                  "up 100, unobserved 500; until 500");
    EXPECT_PART(IMPORT(FTA "1 0 8 1\n"), "log, line 7: 4 values");
}

TEST(the_end_of_a_trace_is_no_failure)
{
    ck_assert_str_eq(IMPORT(AVT), "a: up 0, lost 10, up 20; b: up 5, lost 40; until 90");
    EXPECT_PART(IMPORT(AVT, .until = "100"), "up 20, unobserved 90;");
    EXPECT_PART(IMPORT(AVT "d 2 0 5 7\n"), "log, line 5: 3 times");
    EXPECT_PART(IMPORT(AVT "d 1 7 5\n"), "log, line 5: the time 5 is earlier");
}

TEST(last_s_end_of_a_crashed_boot_is_not_believed)
{
    const char *wanted = "pc: up 600, crash 1200, up 1800, shutdown 2400, up 3000; until 3000";
    ck_assert_str_eq(IMPORT(LAST, .node_name = "pc", .time_zone = "UTC"), wanted);
    g_autoptr(GString) without_x = g_string_new(LAST);
    g_string_replace(without_x, "shutdown system", "#", 0);
    ck_assert_str_eq(IMPORT(without_x->str, .node_name = "pc", .time_zone = "UTC"), wanted);
    EXPECT_PART(IMPORT("reboot   system boot  6.1.0  Thu Jan  1 00:10 - 00:40  (00:30)\n"),
                "line 1: the time has no year");
}

TEST(a_list_of_boots_counts_each_end_as_a_failure_and_says_so)
{
    ck_assert_str_eq(IMPORT(BOOTS), "log: up 60, lost 120, up 180; until 240");
    EXPECT_PART(test_import_notes(), "cannot tell a crash from a shutdown");
    EXPECT_PART(IMPORT(BOOTS " 1 " BOOT_ID " Thu 1970-01-01 02:00:00 UTC Thu 1970-01-01 01:00:00 UTC\n"),
                "line 4: the boot ends before it starts");
}

TEST(slurm_s_drains_and_maintenance_are_not_failures)
{
    const char *wanted = "n1@lab: up 10, drained 10, up 20; n2@lab: up 10, lost 20, up 30, lost 40; n3@lab: "
                         "up 10, drained 15; far/n1@far: up 10, crash 25; until 40";
    ck_assert_str_eq(IMPORT(SLURM, .time_zone = "UTC"), wanted);
    ck_assert_str_eq(IMPORT(strchr(SLURM, '\n') + 1, .time_zone = "UTC"), wanted);
    EXPECT_PART(IMPORT("   Cluster NodeName      TimeStart    TimeEnd  State\n"), "-P");
}

/* "b10 l20 s30" is a boot, a login and a shutdown at those times. */
static NsBytes make_wtmp(const char *script)
{
    GString *bytes = g_string_new(NULL);
    g_auto(GStrv) words = g_strsplit(script, " ", -1);
    for (char **word = words; *word; word++) {
        struct utmp record = { .ut_type = (short)(**word == 'b'   ? BOOT_TIME
                                                  : **word == 's' ? RUN_LVL
                                                                  : USER_PROCESS) };
        record.ut_tv.tv_sec = (int)g_ascii_strtoll(*word + 1, NULL, 10);
        g_strlcpy(record.ut_line, **word == 'l' ? "tty1" : "~", sizeof record.ut_line);
        g_strlcpy(record.ut_user, **word == 'b' ? "reboot" : "shutdown", sizeof record.ut_user);
        g_string_append_len(bytes, (const char *)&record, sizeof record);
    }
    size_t size = bytes->len;
    return (NsBytes){ (const uint8_t *)test_keep(g_string_free(bytes, FALSE)), size };
}

static const char *import_wtmp(const char *script)
{
    return test_import(make_wtmp(script), (NsImportOptions){ .node_name = "pc" });
}

TEST(wtmp_dates_a_crash_by_the_last_sign_of_life)
{
    ck_assert_str_eq(import_wtmp("l5 s8 s9 b10 l20 b30 s40 b50 l60"),
                     "pc: up 5, shutdown 8, up 10, crash 20, up 30, shutdown 40, up 50; until 60");
}

TEST(a_boot_under_a_wrong_clock_is_dated_by_the_next_record)
{
    ck_assert_str_eq(import_wtmp("b100 s200 b29100 l300 s400 b1 l500"),
                     "pc: up 100, shutdown 200, up 300, shutdown 400, up 500; until 500");
    EXPECT_PART(test_import_notes(), "wrong clock, dated by the records around them: 2.");
}

TEST(the_agent_s_reading_of_wtmp_survives_a_torn_record_and_an_empty_file)
{
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(NsEvent));
    NsBytes content = make_wtmp("b10 s20 b30");
    const char *path = test_path("wtmp");
    ck_assert(g_file_set_contents(path, "", 0, NULL) && ns_wtmp_read(path, events, NULL));
    ck_assert(g_file_set_contents(path, (const char *)content.data, (gssize)content.size - 1, NULL));
    ck_assert(ns_wtmp_read(path, events, NULL));
    ck_assert_uint_eq(events->len, 2);
    ck_assert_int_eq(g_array_index(events, NsEvent, 1).cause, NS_CAUSE_SHUTDOWN);
}

TEST(wtmp_s_events_are_in_order_whatever_its_clock_did)
{
    for (unsigned round = 0; round < 500; round++) {
        g_autoptr(GString) script = g_string_new("b100000");
        for (uint32_t left = test_below(12); left; left--)
            g_string_append_printf(script, " %c%u", "bsl"[test_below(3)], 1 + test_below(300000));
        EXPECT_PART(import_wtmp(script->str), "until");
        EXPECT(!strstr(test_import_notes(), "sorted"), "%s is out of order", script->str);
    }
}

/* test_import itself checks that the outcome is sound. */
TEST(a_damaged_log_is_read_or_refused)
{
    static const char *const samples[] = {
        FTA,
        AVT,
        LAST,
        BOOTS,
        SLURM,
        "node,start,end,state\na,2024-01-31 10:00,13/2/2024 9:00 PM,up\nb,5,,down\n",
        "[{\"node\": \"a\", \"time\": 1.5, \"state\": \"fault_start\"}, {\"node\": [1]}]",
    };
    static const char *const pieces[] = { "\n", " ", ",", "|", "\"", "-", ":", "9", "0", "e9", "{", NULL };
    for (unsigned round = 0; round < 3500; round++) {
        g_autoptr(GString) text = g_string_new(samples[round % G_N_ELEMENTS(samples)]);
        for (uint32_t left = 1 + test_below(3); left; left--) {
            uint32_t at = test_below(text->len - 4);
            g_string_insert(g_string_erase(text, at, test_below(4)), at, test_random_text(pieces, 3));
        }
        IMPORT(text->str);
    }
}
