#include "analyzer/report/report.h"
#include "common/json.h"
#include "common/quote.h"
#include "tests/unit/pools.h"
#include "tests/unit/test.h"

static const char *written(NsReport report, NsReportFormat format)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    report.format = format;
    ck_assert(ns_report_write(&report, out, NULL));
    fclose(out);
    return test_keep(text);
}

static void expect_sound(const NsHistory *history, double since)
{
    NsReport report = { "the test", history, since, .horizon = 10 };
    for (NsReportFormat format = 0; format < NS_REPORT_FORMATS; format++) {
        const char *text = written(report, format);
        EXPECT(!g_regex_match_simple("(?<![a-z])(nan|inf|\\(null\\))(?![a-z])", text, 0, 0), "%.3000s", text);
    }
    g_autoptr(json_object) json = json_tokener_parse(written(report, NS_REPORT_JSON));
    ck_assert_uint_eq(ns_json_length(json_object_object_get(json, "nodes")), history->timelines->len);
}

TEST(an_empty_pool_and_one_never_seen_have_reports)
{
    g_autoptr(NsHistory) history = pools_history(100);
    expect_sound(history, -INFINITY);
    ns_history_timeline(history, "unseen");
    expect_sound(history, 50);
}

TEST(no_odd_history_prints_a_number_that_is_none)
{
    for (int trial = 0; trial < 100; trial++) {
        g_autoptr(NsHistory) history = pools_history(test_below(4) * (trial % 2 ? 1 : 1e5));
        for (uint32_t nodes = 1 + test_below(4); nodes; nodes--) {
            NsTimeline *node = pools_node(history);
            node->site = test_below(2) ? g_intern_static_string("site") : NULL;
            g_array_set_size(node->events, test_below(2));
            for (uint32_t time = 0; time < 5; time += test_below(2))
                pools_event(node, time * history->until / 4,
                            test_below(2) ? NS_CAUSE_NONE : test_below(NS_CAUSES));
        }
        expect_sound(history, test_below(2) ? -INFINITY : history->until * test_below(3) / 2);
    }
}

TEST(capacity_is_split_by_use_and_set_against_the_period_before)
{
    g_autoptr(NsHistory) history = pools_history(300);
    NsTimeline *node = pools_node(history);
    node->cpus = 4;
    pools_cut(history, 0, 150, 160);
    pools_event(node, 230, NS_CAUSE_UNOBSERVED);
    pools_event(node, 280, NS_CAUSE_NONE);
    pools_cut(history, 0, 290, 295);
    NsReport report = {
        "the test",         history, 200, 10, &(NsReportWork){ 100, 10, 20, 30 }, &(NsReportWork){ 40 },
        .table = "capacity"
    };
    ck_assert_str_eq(written(report, NS_REPORT_CSV),
                     "use,core_time,share,core_time_before,share_before,change\n"
                     "\"useful\",100,0.5,40,0.1,0.4\n"
                     "\"lost\",10,0.05,0,0,0.05\n"
                     "\"copied\",20,0.1,0,0,0.1\n"
                     "\"staging\",30,0.15,0,0,0.15\n"
                     "\"idle\",20,0.1,320,0.8,-0.7\n"
                     "\"down\",20,0.1,40,0.1,0\n"
                     "\"unobserved\",200,,0,,\n");
    g_autoptr(json_object) json = json_tokener_parse(written(report, NS_REPORT_JSON));
    ck_assert_double_eq(ns_json_real(json_object_object_get(json, "pool"), "cost"), 4 * 5 + 10);
}

TEST(a_node_that_was_mended_before_the_period_needs_no_action)
{
    g_autoptr(NsHistory) history = pools_history(1000);
    for (int i = 0; i < 10; i++)
        pools_node(history);
    for (int time = 10; time < 400; time += 10)
        pools_cut(history, 3, time, time + 1);
    NsReport report = { "the test", history, -INFINITY, 10, .table = "actions" };
    ck_assert(strstr(written(report, NS_REPORT_CSV), "\"n3\""));
    report.since = 500;
    ck_assert(!strstr(written(report, NS_REPORT_CSV), "\"n3\""));
}

TEST(no_format_prints_a_names_control_characters_or_stray_bytes)
{
    static const char *const names[] = { "a\x1b[31m", "b\n\t=1", "c\xff", "d\xe2\x80\x8f" };
    g_autoptr(NsHistory) history = pools_history(1000);
    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        NsTimeline *node = ns_history_timeline(history, names[i]);
        node->site = g_intern_static_string(names[i]);
        pools_event(node, 0, NS_CAUSE_NONE);
        pools_cut(history, i, 100, 101);
        pools_event(node, 500, NS_CAUSE_LOST);
        ns_history_note(history, "%s", names[i]);
    }
    for (NsReportFormat format = 0; format < NS_REPORT_FORMATS; format++) {
        g_autofree char *text = g_strdup(written((NsReport){ names[0], history, -INFINITY, 10 }, format));
        ck_assert(!strstr(text, "b\n") && ns_is_printable(g_strdelimit(text, "\n", ' ')));
    }
}
