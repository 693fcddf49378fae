/* The times of a log. */
#include "logger/clock.h"
#include "tests/unit/logs.h"

/* In UTC; or the error. `log` is the text around it. */
static const char *read_in(const char *log, const char *text, NsImportOptions options)
{
    g_autoptr(GError) error = NULL;
    NsClock clock;
    double time = 0;
    bool read =
        ns_clock_init(&clock, &options, "UTC", log, &error) && ns_clock_time(&clock, text, &time, &error);
    ns_clock_clear(&clock);
    if (!read)
        return test_keep(g_strdup(error->message));
    g_autoptr(GDateTime) whole = g_date_time_new_from_unix_utc((gint64)floor(time));
    g_autoptr(GDateTime) date = g_date_time_add_seconds(whole, time - floor(time));
    return test_keep(g_date_time_format_iso8601(date));
}

#define READ(text, ...) read_in("", text, (NsImportOptions){ __VA_ARGS__ })

TEST(one_moment_has_many_spellings)
{
    static const char *const spellings[] = {
        "2024-01-31T22:05:00Z",
        "2024-01-31 22:05",
        "2024-02-01T03:35:00+05:30",
        "2024-01-31 17:05:00 -0500",
        "2024-01-31T23:05+01",
        "20240131T220500Z",
        "2024/1/31 22:05:00 UTC",
        "31.01.2024 22:05",
        "1/31/2024 10:05 PM",
        "31-Jan-2024 22:05",
        "January 31, 2024 10:05:00 pm",
        "Wed Jan 31 22:05:00 2024",
        "Wed Jan 31 23:05:00 CET 2024",
        "Wed, 31 Jan 2024 22:05:00 GMT",
        "1706738700",
        "1.7067387e9",
        "1706738700,0",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        ck_assert_str_eq(READ(spellings[i]), "2024-01-31T22:05:00Z");
    ck_assert_str_eq(READ("2024-01-31T22:05:00.25Z"), "2024-01-31T22:05:00.250000Z");
    ck_assert_str_eq(READ("1/31/2024 12:05 AM"), "2024-01-31T00:05:00Z");
}

TEST(what_is_no_time_is_refused)
{
    static const char *const texts[] = { "",
                                         "nan",
                                         "inf",
                                         "0x10",
                                         "1,234",
                                         "1e999",
                                         "10:30",
                                         "2024-01",
                                         "2023-02-29",
                                         "2024-13-01",
                                         "2024-01-31T25:00",
                                         "2024-01-31 10:61",
                                         "2024-01-31 13:00 PM",
                                         "2024-01-31 10:00 5",
                                         "soon" };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        EXPECT(*READ(texts[i]) == '\'', "%s is read as %s", texts[i], READ(texts[i]));
}

TEST(the_order_of_day_and_month_is_told_or_shown_but_never_guessed)
{
    EXPECT_PART(READ("01/02/2024"), "give --date-order");
    EXPECT_PART(READ("13/02/24"), "give --date-order");
    EXPECT_PART(read_in("13/01/2024,01/13/2024", "01/02/2024", (NsImportOptions){ 0 }), "give --date-order");
    ck_assert_str_eq(read_in("a,13/02/2024 1:00", "01/02/2024", (NsImportOptions){ 0 }),
                     "2024-02-01T00:00:00Z");
    ck_assert_str_eq(read_in("a,2/13/2024", "01/02/2024", (NsImportOptions){ 0 }), "2024-01-02T00:00:00Z");
    ck_assert_str_eq(READ("01/02/03", .date_order = "ymd"), "2001-02-03T00:00:00Z");
    EXPECT_PART(READ("01/13/2024", .date_order = "dmy"), "is no date in the order dmy");
}

TEST(numbers_have_a_unit_and_an_origin)
{
    EXPECT_PART(READ("1706738700000"), "--time-unit ms");
    ck_assert_str_eq(READ("1706738700000", .time_unit = "ms"), "2024-01-31T22:05:00Z");
    ck_assert_str_eq(READ("45322.5", .time_unit = "d", .time_origin = "1899-12-30"), "2024-01-31T12:00:00Z");
}

TEST(an_abbreviation_with_several_meanings_needs_its_zone)
{
    EXPECT_PART(READ("2024-01-31 10:00 CST"), "--time-zone");
    ck_assert_str_eq(READ("2024-01-31 10:00 CST", .time_zone = "America/Chicago"), "2024-01-31T16:00:00Z");
    ck_assert_str_eq(READ("2024-01-31 10:00 CST", .time_zone = "Asia/Shanghai"), "2024-01-31T02:00:00Z");
    EXPECT_PART(READ("0", .time_zone = "UTC+2"), "is not a zone");
    EXPECT_PART(READ("0", .time_zone = "Europe/Atlantis"), "is not a zone");
}

TEST(any_local_time_reads_back_unless_it_is_counted_as_doubtful)
{
    static char *const zones[] = { "Europe/Berlin", "America/Denver", "Australia/Lord_Howe", "+05:45" };
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++) {
        NsImportOptions options = { .time_zone = zones[i] };
        NsClock clock;
        ck_assert(ns_clock_init(&clock, &options, "UTC", "", NULL));
        for (unsigned round = 0; round < 20000; round++) {
            gint64 moment = test_below(2000000000);
            g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(moment);
            g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, clock.zone->rules);
            g_autofree char *text = g_date_time_format(local, "%F %T");
            size_t doubtful = clock.zone->doubtful;
            double time;
            EXPECT(ns_clock_time(&clock, text, &time, NULL), "%s is refused", text);
            EXPECT(time == (double)moment || clock.zone->doubtful > doubtful, "%s in %s is misread", text,
                   zones[i]);
        }
        ck_assert_uint_lt(clock.zone->doubtful, 20);
        ns_clock_clear(&clock);
    }
}
