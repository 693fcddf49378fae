#include "common/command.h"
#include "tests/unit/test.h"

static const char *expand(NsStepSpec step, NsSubtask subtask)
{
    g_autoptr(GString) words = g_string_new("stale");
    ns_command_expand(&step, &subtask, words);
    return test_show(ns_texts_of(words));
}

/* For the units 110 to 114 of a range that starts at 100. */
static const char *in_range(NsTexts command)
{
    return expand((NsStepSpec){ NS_STEP_RANGE, command, .origin = 100 }, (NsSubtask){ 10, 5 });
}

/* For the seventh unit. */
static const char *with_value(NsStepKind kind, NsTexts command, const char *value)
{
    return expand((NsStepSpec){ kind, command }, (NsSubtask){ 6, 1, { value, strlen(value) + 1 } });
}

static const char *in_product(NsTexts command)
{
    g_autoptr(GByteArray) shape = g_byte_array_new();
    ns_numbers_add(shape, 1);
    ns_numbers_add(shape, 1);
    return expand((NsStepSpec){ NS_STEP_PRODUCT, command, .shape = ns_bytes_of_array(shape) },
                  (NsSubtask){ 0, 1, TEXTS("in/a.txt\0b c") });
}

static const char *in_row(NsTexts command)
{
    return expand((NsStepSpec){ NS_STEP_CSV, command, .columns = TEXTS("name\0max size") },
                  (NsSubtask){ 2, 1, TEXTS("{max size}\0big") });
}

TEST(a_range_gives_first_last_and_count_in_the_users_numbers)
{
    ck_assert_str_eq(in_range(TEXTS("seq\0{first}\0{last}\0n={count}")), "[seq][110][114][n=5]");
    ck_assert_str_eq(
        expand((NsStepSpec){ NS_STEP_RANGE, TEXTS("{first}:{last}"), .origin = -3 }, (NsSubtask){ 0, 2 }),
        "[-3:-2]");
}

TEST(a_value_has_the_path_forms_of_gnu_parallel)
{
    NsTexts forms = TEXTS("{}\0{.}\0{/}\0{/.}\0{#}");
    ck_assert_str_eq(with_value(NS_STEP_LINES, forms, "in/a.tar.gz"),
                     "[in/a.tar.gz][in/a.tar][a.tar.gz][a.tar][7]");
    ck_assert_str_eq(with_value(NS_STEP_LINES, forms, "v1.2/data"), "[v1.2/data][v1.2/data][data][data][7]");
    ck_assert_str_eq(with_value(NS_STEP_ARRAY, forms, "42"), "[42][42][42][42][7]");
}

TEST(a_value_stays_one_word_whatever_it_holds)
{
    ck_assert_str_eq(with_value(NS_STEP_LINES, TEXTS("cp\0{}\0{}.bak"), "a b;*"), "[cp][a b;*][a b;*.bak]");
    ck_assert_str_eq(with_value(NS_STEP_LINES, TEXTS("cp\0{}\0x"), ""), "[cp][][x]");
}

TEST(only_the_placeholders_of_the_jobs_own_kind_are_replaced)
{
    NsTexts all = TEXTS("{} {first} {name} {1} {#}");
    ck_assert_str_eq(with_value(NS_STEP_SINGLE, all, "v"), "[{} {first} {name} {1} {#}]");
    ck_assert_str_eq(in_range(all), "[{} 110 {name} {1} {#}]");
    ck_assert_str_eq(with_value(NS_STEP_ARRAY, all, "v"), "[v {first} {name} {1} 7]");
    ck_assert_str_eq(in_row(all), "[{} {first} {max size} {1} 3]");
}

TEST(replacement_is_one_pass)
{
    ck_assert_str_eq(with_value(NS_STEP_LINES, TEXTS("{}{#}"), "{#}{}"), "[{#}{}7]");
    ck_assert_str_eq(in_row(TEXTS("{name}\0{max size}")), "[{max size}][big]");
}

TEST(nothing_is_replaced_after_a_dollar_sign)
{
    ck_assert_str_eq(in_range(TEXTS("${first} ${{first}} $ {first}")), "[${first} ${{first}} $ 110]");
    ck_assert_str_eq(with_value(NS_STEP_ARRAY, TEXTS("${#} ${}"), "v"), "[${#} ${}]");
}

TEST(other_braces_are_left_alone)
{
    ck_assert_str_eq(in_range(TEXTS("{print $1}\0{a,b}\0{first\0}{\0{ first }\0{FIRST}")),
                     "[{print $1}][{a,b}][{first][}{][{ first }][{FIRST}]");
    ck_assert_str_eq(in_range(TEXTS("{\"a\":{\"from\":{first}}}")), "[{\"a\":{\"from\":110}}]");
}

TEST(doubled_braces_give_a_literal_placeholder)
{
    ck_assert_str_eq(in_range(TEXTS("{{first}}={first}")), "[{first}=110]");
    ck_assert_str_eq(with_value(NS_STEP_LINES, TEXTS("find\0{}\0-exec\0{{}}"), "v"), "[find][v][-exec][{}]");
}

TEST(a_line_or_listed_value_is_appended_if_no_placeholder_takes_it)
{
    ck_assert_str_eq(with_value(NS_STEP_LINES, TEXTS("gzip\0-9"), "a b"), "[gzip][-9][a b]");
    ck_assert_str_eq(with_value(NS_STEP_LINES, TEXTS("awk\0{print}\0{{}}"), "v"), "[awk][{print}][{}][v]");
    ck_assert_str_eq(in_product(TEXTS("echo")), "[echo][in/a.txt][b c]");
    ck_assert_str_eq(with_value(NS_STEP_LINES, TEXTS("echo\0{#}"), "v"), "[echo][7]");
    ck_assert_str_eq(with_value(NS_STEP_ARRAY, TEXTS("echo"), "v"), "[echo]");
}

TEST(a_product_numbers_its_lists)
{
    ck_assert_str_eq(in_product(TEXTS("{2}\0{1}\0{1/.}\0{0}{3}{01}")), "[b c][in/a.txt][a][{0}{3}{01}]");
    ck_assert_str_eq(in_product(TEXTS("{}\0<{}>")), "[in/a.txt][b c][<in/a.txt b c>]");
}

TEST(a_word_varies_only_if_something_in_it_is_replaced)
{
    const NsStepSpec step = { NS_STEP_RANGE };
    ck_assert(ns_command_word_varies(&step, "./part{first}"));
    ck_assert(!ns_command_word_varies(&step, "./part{}${last}{{first}}"));
}
