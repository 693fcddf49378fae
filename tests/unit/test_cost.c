/* Costs as people save them, and which jobs count as the same command. */
#include "common/cost.h"
#include "tests/unit/test.h"

static double parsed(const char *text)
{
    double cost;
    return ns_cost_parse(text, '.', &cost) ? cost : -1;
}

TEST(a_cost_may_be_written_in_any_countrys_way)
{
    const char *const ways[] = { "1234.5",  "1234,5",  " 1 234,5 ", "1\u00a0234,5", "1'234.5",
                                 "1,234.5", "1.234,5", "1.2345e3",  "1,2345E+03" };
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
        EXPECT(parsed(ways[i]) == 1234.5, "'%s' is read as %g", ways[i], parsed(ways[i]));
    ck_assert_double_eq(parsed("1,000,000"), 1e6);
    ck_assert_double_eq(parsed("0,125"), 0.125);
}

TEST(text_and_negative_numbers_are_no_costs)
{
    const char *const wrong[] = { "big", "-1", "5 min", "nan", "inf", "0x10", "1.2.3", "1e99", "-", "\xff" };
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        EXPECT(parsed(wrong[i]) == -1, "'%s' is taken", wrong[i]);
}

/* Of a table of one column; or the error. */
static const char *read_costs(NsTexts table)
{
    NsStepSpec spec = { NS_STEP_CSV, .units = ns_texts_count(table), .columns = TEXTS("size"),
                        .cost_column = 1 };
    g_autoptr(GError) error = NULL;
    g_autofree double *costs = ns_costs_read(&spec, table, &error);
    GString *text = g_string_new(costs ? "" : error->message);
    for (uint64_t unit = 0; costs && unit < spec.units; unit++)
        g_string_append_printf(text, "[%g]", costs[unit]);
    return test_keep(g_string_free(text, FALSE));
}

TEST(the_column_tells_a_decimal_comma_from_one_between_thousands)
{
    ck_assert_str_eq(read_costs(TEXTS("1,500\0"
                                      "250")),
                     "[1500][250]");
    ck_assert_str_eq(read_costs(TEXTS("1,500\0"
                                      "2,5")),
                     "[1.5][2.5]");
}

TEST(an_empty_cost_is_the_median_and_a_zero_is_tiny)
{
    ck_assert_str_eq(read_costs(TEXTS("90\0\0"
                                      "2\0"
                                      "0\0"
                                      "5")),
                     "[90][5][2][0.02][5]");
    ck_assert_str_eq(read_costs(TEXTS("\0"
                                      "0")),
                     "[1][0.01]");
    ck_assert_str_eq(read_costs(TEXTS("1\0big")), "row 2, column 'size': a cost is a number, 0 or more");
}

TEST(a_signature_follows_the_command_and_not_its_units)
{
    const NsStepSpec spec = { NS_STEP_CSV, TEXTS("run\0{x}"), .units = 5, .columns = TEXTS("x") };
    NsStepSpec longer = spec;
    longer.units = 9;
    longer.cost = 3;
    longer.policy = "barrier";
    uint64_t signature = ns_step_signature(&spec, "ann", "/work");
    ck_assert(signature == ns_step_signature(&longer, "ann", "/work"));
    ck_assert(signature != ns_step_signature(&spec, "bob", "/work"));
    ck_assert(signature != ns_step_signature(&spec, "ann", "/home"));
    NsStepSpec others[] = { spec, spec, spec };
    others[0].command = TEXTS("run{x}");
    others[1].kind = NS_STEP_LINES;
    others[2].cost_column = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        ck_assert(signature != ns_step_signature(&others[i], "ann", "/work"));
}
