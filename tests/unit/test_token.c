#include "common/token.h"
#include "tests/unit/test.h"

static const char *sample(void)
{
    char *addresses[] = { "head.example:7439", "[2001:db8::1]:7439", NULL };
    return test_keep(ns_token_to_text(&(NsToken){ addresses, "0123abcd", "4567ef" }));
}

TEST(a_token_comes_back_even_with_the_space_that_pasting_adds)
{
    g_autoptr(NsToken) token = ns_token_from_text(test_keep(g_strconcat(" ", sample(), "\r\n", NULL)), NULL);
    ck_assert_ptr_nonnull(token);
    ck_assert_str_eq(test_keep(g_strjoinv("|", token->addresses)), "head.example:7439|[2001:db8::1]:7439");
    ck_assert_str_eq(token->pool, "0123abcd");
    ck_assert_str_eq(token->secret, "4567ef");
}

TEST(a_token_is_one_word_that_needs_no_quoting)
{
    ck_assert(g_regex_match_simple("^[a-z][A-Za-z0-9.+/=]+$", sample(), 0, 0));
}

TEST(a_token_that_is_cut_or_mistyped_anywhere_is_refused)
{
    const char *whole = sample();
    for (size_t at = 0; whole[at]; at++) {
        GError *error = NULL;
        g_autofree char *text = g_strdup(whole);
        text[at] = text[at] == 'x' ? 'y' : 'x';
        ck_assert_ptr_null(ns_token_from_text(text, NULL));
        text[at] = '\0';
        ck_assert_ptr_null(ns_token_from_text(text, &error));
        EXPECT_REFUSAL(error, "damaged or incomplete");
    }
}

TEST(a_nodes_name_is_short_and_plain)
{
    ck_assert(ns_node_name_check("gpu-01.lab_2", NULL));
    ck_assert(ns_node_name_check(test_keep(g_strnfill(NS_MAX_NODE_NAME, 'n')), NULL));
    ck_assert(!ns_node_name_check(test_keep(g_strnfill(NS_MAX_NODE_NAME + 1, 'n')), NULL));
    ck_assert(!ns_node_name_check("", NULL));
    ck_assert(!ns_node_name_check("a b", NULL));
    ck_assert(!ns_node_name_check("a\n", NULL));
}
