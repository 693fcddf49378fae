/* The types of what a step makes. */
#include "common/data_type.h"
#include "tests/unit/test.h"

static const char *check(NsDataType type, const char *text)
{
    g_autoptr(GError) error = NULL;
    /* With nothing after it, as in a mapped file. */
    g_autofree uint8_t *data = g_memdup2(text, strlen(text));
    return ns_data_type_check(type, (NsBytes){ data, strlen(text) }, &error)
               ? ""
               : test_keep(g_strdup(error->message));
}

TEST(json_is_one_value_as_the_standard_has_it)
{
    static const char *const good[] = { "1", " null\n", "\"a\\\"\\\\\"", "{\"é\": [1e5, -0.5, true]}\r\n" };
    static const char *const bad[] = {
        "",     "\n", "NaN",      "[Infinity]", "{'a': 1}", "[1,]", "1 2",
        "{}{}", "[1", "\"a\nb\"", "// c\n1",    "True",     "\"\\", "\"\xff\""
    };
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++)
        ck_assert_str_eq(check(NS_TYPE_JSON, good[i]), "");
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        EXPECT(g_str_has_prefix(check(NS_TYPE_JSON, bad[i]), "line "), "%s passed", bad[i]);
}

TEST(a_value_may_be_longer_than_a_slice)
{
    g_autofree char *long_text = g_strnfill(3U << 20, 'x');
    ck_assert_str_eq(check(NS_TYPE_JSON, test_keep(g_strdup_printf("[\"%s\",\n1]", long_text))), "");
    ck_assert(g_str_has_prefix(check(NS_TYPE_JSON, test_keep(g_strdup_printf("[\"%s\",\n1}", long_text))),
                               "line 2 "));
}

TEST(lines_each_end_and_the_first_bad_one_is_named)
{
    ck_assert_str_eq(check(NS_TYPE_LINES, ""), "");
    ck_assert_str_eq(check(NS_TYPE_BYTES, "\xff"), "");
    ck_assert_str_eq(check(NS_TYPE_LINES, "a\n\xff\n"), "line 2 is not UTF-8");
    ck_assert_str_eq(check(NS_TYPE_JSON_LINES, "1\r\n{}\n"), "");
    ck_assert_str_eq(check(NS_TYPE_JSON_LINES, "1\n2"), "line 2 has no newline at its end");
    ck_assert(g_str_has_prefix(check(NS_TYPE_JSON_LINES, "1\n[\n2]\n"), "line 2 is not JSON"));
}
