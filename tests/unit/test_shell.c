/* --shell, through the real /bin/sh. */
#include "common/command.h"
#include "tests/unit/test.h"

static const char *run(const char *code, const char *value)
{
    NsStepSpec step = { NS_STEP_LINES, { code, strlen(code) + 1 }, .shell = true };
    g_autoptr(GString) words = g_string_new(NULL);
    ck_assert(ns_command_expand(&step, &(NsSubtask){ 0, 1, { value, strlen(value) + 1 } }, words));
    return (const char *)test_run(ns_texts_of(words)).data;
}

/* The code must print the value between < and >, and a newline. */
static void expect_text(const char *code)
{
    static const char *const pieces[] = { "'",        "\"", "\\",      "`echo x`", "$(echo x)", "$PATH",
                                          "; echo x", "  ", "\n",      "*",        "#",         ")",
                                          "\nEND\n",  "{}", "${ns_1}", NULL };
    const char *value = test_keep(g_strjoinv("", (char **)pieces));
    ck_assert(g_file_set_contents(test_path("for-a-star-to-match"), "", 0, NULL));
    for (unsigned round = 0; round < 8; round++, value = test_random_text(pieces, 8)) {
        const char *printed = run(code, value);
        EXPECT(g_str_equal(printed, test_keep(g_strconcat("<", value, ">\n", NULL))), "%s printed %s for %s",
               code, test_keep(g_strescape(printed, NULL)), test_keep(g_strescape(value, NULL)));
    }
}

TEST(an_unquoted_value_is_one_word_of_text)
{
    expect_text("printf '<%s>\\n' {}");
    expect_text("x={}; (printf '<%s>\\n' \"$x\") | cat");
}

TEST(an_appended_value_is_text)
{
    expect_text("printf '<%s>\\n'");
}

TEST(a_value_in_double_quotes_is_text)
{
    expect_text("printf '%s\\n' \"<{}>\"");
    expect_text(": \"it's \\\"\"; printf '%s\\n' \"<{}>\"");
}

TEST(a_value_in_single_quotes_is_text)
{
    expect_text("printf '%s\\n' '<{}>'");
    expect_text(": '\"\\' \\'; printf '%s\\n' '<{}>'");
}

TEST(a_value_in_a_command_substitution_is_text)
{
    expect_text("printf '%s\\n' \"$(printf '<%s>' {})\"");
    expect_text("printf '%s\\n' \"$(printf %s \"<{}>\")\"");
    expect_text("printf '%s\\n' \"$(printf %s '<{}>')\"");
    expect_text("printf '%s\\n' \"`printf '<%s>' {}`\"");
    expect_text("printf '%s\\n' \"$( (printf '<') ){}>\"");
}

TEST(a_value_in_a_case_inside_a_command_substitution_is_text)
{
    expect_text("printf '%s\\n' \"$(case a in a) printf '<%s>' {};; esac)\"");
}

TEST(a_value_in_or_after_a_here_document_is_text)
{
    expect_text("cat <<END\n<{}>\nEND");
    expect_text("sed 1d <<-END\n\tit's \"\n\t<{}>\n\tEND");
    expect_text(": <<END\nit's\nEND\nprintf '<%s>\\n' {}");
}

TEST(a_value_in_a_quoted_here_document_is_refused)
{
    static const char code[] = "cat <<'END'\n<{}>\nEND";
    NsStepSpec step = { NS_STEP_LINES, { code, sizeof code }, .shell = true };
    g_autoptr(GString) words = g_string_new(NULL);
    ck_assert(!ns_command_expand(&step, &(NsSubtask){ 0, 1, { "v", 2 } }, words));
}

TEST(a_value_after_a_quoted_here_document_is_text)
{
    expect_text(": <<'END'\nit's $( ` \\\nEND\nprintf '<%s>\\n' {}");
}

TEST(a_value_after_a_comment_or_arithmetic_is_text)
{
    expect_text("# it's {}\nprintf '<%s>\\n' {}");
    expect_text(": $((1 << (2)))\nprintf '<%s>\\n' {}");
}

TEST(a_number_works_in_arithmetic)
{
    ck_assert_str_eq(run("echo $(({} * (1 + {})))", "6"), "42\n");
}

TEST(the_words_of_the_command_are_joined_as_code)
{
    NsStepSpec step = { NS_STEP_RANGE, TEXTS("seq\0{first}\0{last}\0|\0tac"), .shell = true, .origin = 1 };
    g_autoptr(GString) words = g_string_new(NULL);
    ns_command_expand(&step, &(NsSubtask){ 0, 3 }, words);
    ck_assert_str_eq((const char *)test_run(ns_texts_of(words)).data, "3\n2\n1\n");
}
