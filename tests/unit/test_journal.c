#include "common/files.h"
#include "logger/journal.h"
#include "tests/unit/test.h"
#include "tests/unit/timelines.h"

#include <fcntl.h>
#include <unistd.h>

#define PATIENCE 10

/* Boot n was at 1000 * n on the wall clock. */
static NsMoment at(double wall)
{
    uint32_t boot = (uint32_t)(wall / 1000);
    return (NsMoment){ wall, wall - 1000.0 * boot, 0, boot };
}

static NsJournal *start(NsMoment now, const char *machine_log)
{
    g_autoptr(GArray) machine = events_from(machine_log);
    NsJournal *journal = ns_journal_open(test_path("journal"), now, machine, NULL);
    ck_assert_ptr_nonnull(journal);
    return journal;
}

/* Runs from 1100 with signs of life up to 1105, and then ends so; NS_CAUSES is without a word. */
static void first_run(NsCause end)
{
    g_autoptr(NsJournal) journal = start(at(1100), "");
    ck_assert(!ns_journal_alive(journal, at(1105), PATIENCE));
    if (end < NS_CAUSES)
        ns_journal_record(journal, at(1106), end);
}

static const char *recount(const NsJournal *journal, NsMoment now)
{
    g_autoptr(GArray) events = events_from("");
    ns_journal_recount(journal, now, events);
    return events_text(events);
}

static const char *after_restart(double wall, const char *machine_log)
{
    g_autoptr(NsJournal) journal = start(at(wall), machine_log);
    return recount(journal, at(wall));
}

TEST(an_agent_that_died_under_the_same_kernel_is_dated_by_its_last_sign_of_life)
{
    first_run(NS_CAUSES);
    ck_assert_str_eq(after_restart(1200, ""), "-100 up, -95 agent, 0 up");
}

TEST(a_new_boot_without_a_goodbye_is_a_crash)
{
    first_run(NS_CAUSES);
    ck_assert_str_eq(after_restart(2100, ""), "-1000 up, -995 crash, 0 up");
}

TEST(the_machines_log_can_show_that_only_the_agent_died)
{
    first_run(NS_CAUSES);
    ck_assert_str_eq(after_restart(2100, "1000 up, 1500 shutdown, 2000 up"), "-1000 up, -995 agent, 0 up");
}

TEST(a_stop_before_a_new_boot_was_a_shutdown)
{
    first_run(NS_CAUSE_STOPPED);
    ck_assert_str_eq(after_restart(2100, ""), "-1000 up, -994 shutdown, 0 up");
}

TEST(a_stop_stays_a_stop_if_the_machine_went_on)
{
    first_run(NS_CAUSE_STOPPED);
    ck_assert_str_eq(after_restart(2100, "1000 up, 1900 shutdown, 2000 up"), "-1000 up, -994 stopped, 0 up");
}

TEST(sleep_and_a_hang_are_told_apart)
{
    g_autoptr(NsJournal) journal = start(at(1100), "");
    ck_assert(ns_journal_alive(journal, at(1130), PATIENCE));
    NsMoment awake = at(1400);
    awake.asleep = 269;
    ck_assert(ns_journal_alive(journal, awake, PATIENCE));
    ck_assert_str_eq(recount(journal, awake), "-300 up, -300 lost, -270 up, -270 suspend, 0 up");
}

TEST(a_jump_of_the_wall_clock_is_no_event_and_changes_no_age)
{
    g_autoptr(NsJournal) journal = start(at(1100), "");
    NsMoment jumped = at(1101);
    jumped.wall += 30 * 86400;
    ck_assert(!ns_journal_alive(journal, jumped, PATIENCE));
    ck_assert_str_eq(recount(journal, jumped), "-1 up");
}

TEST(the_journal_stays_small_and_its_marks_count_up)
{
    g_autoptr(NsJournal) journal = start(at(1100), "");
    g_autoptr(GArray) events = events_from("");
    uint64_t first = ns_journal_recount(journal, at(1100), events);
    for (int i = 1; i <= 600; i++)
        ns_journal_record(journal, at(1100 + i), i % 2 ? NS_CAUSE_LINK : NS_CAUSE_NONE);
    ck_assert_uint_eq(ns_journal_recount(journal, at(1700), g_array_set_size(events, 0)), first + 600);
    ck_assert_uint_eq(events->len, 255);
    g_auto(NsFd) fd = open(test_path("journal"), O_RDONLY);
    ck_assert_int_le(lseek(fd, 0, SEEK_END), 16384);
}

TEST(damage_anywhere_loses_events_but_invents_none)
{
    for (int round = 0; round < 60; round++) {
        unlink(test_path("journal"));
        first_run(NS_CAUSE_STOPPED);
        g_auto(NsFd) fd = open(test_path("journal"), O_RDWR);
        off_t size = lseek(fd, 0, SEEK_END);
        off_t place = round % 2 ? test_below(64) : size - 1 - (off_t)test_below(128);
        ck_assert(round % 3 ? pwrite(fd, "\x5a\xa5", 2, place) == 2 : ftruncate(fd, place) == 0);
        const char *found = after_restart(1200, "");
        static const char *const possible[] = { "-100 up, -94 stopped, 0 up", "-100 up, -100 agent, 0 up",
                                                "-94 stopped, 0 up", "0 up", NULL };
        EXPECT(g_strv_contains(possible, found), "damage at %ld gave: %s", (long)place, found);
    }
}

TEST(events_stay_in_order_when_the_clock_has_gone_back)
{
    first_run(NS_CAUSE_STOPPED);
    NsMoment now = at(2100);
    now.wall = 500;
    g_autoptr(NsJournal) journal = start(now, "");
    ck_assert_str_eq(recount(journal, now), "-6 up, 0 shutdown, 0 up");
}
