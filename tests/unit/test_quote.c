#include "common/quote.h"
#include "tests/unit/test.h"

static const char *quoted(const char *word)
{
    return test_keep(ns_quote(word));
}

TEST(a_word_gets_the_lightest_quoting_that_keeps_it)
{
    ck_assert_str_eq(quoted("--out=a/{}.txt"), "--out=a/{}.txt");
    ck_assert_str_eq(quoted(""), "''");
    ck_assert_str_eq(quoted("{a,b}"), "'{a,b}'");
    ck_assert_str_eq(quoted("caf\u00e9 noir"), "'caf\u00e9 noir'");
    ck_assert_str_eq(quoted("a\n\033\xff"), "$'a\\n\\x1b\\xff'");
}

TEST(control_characters_and_broken_utf8_are_not_printable)
{
    ck_assert(ns_is_printable("plain \u0436 \u65e5"));
    ck_assert(!ns_is_printable("\033[2J"));
    ck_assert(!ns_is_printable("\xc2\x9b"));
    ck_assert(!ns_is_printable("caf\xe9"));
    ck_assert(!ns_is_printable("cut \xe6\x97"));
}

TEST(bash_reads_any_bytes_back_from_their_quoted_form)
{
    static const char *const pieces[] = { "'", "\"", "\\", "$a", "`", " ", "\n", "*",      "~",     "#", "!",
                                          "{", "}",  ",",  "..", "a", "1", "=",  "\u00e9", "\\x41", NULL };
    g_autoptr(GString) words = g_string_new(NULL);
    for (unsigned i = 0; i < 2000; i++)
        ns_texts_add(words, test_random_text(pieces, 7));
    const char *all = test_keep(ns_quote_all(ns_texts_of(words)));
    ck_assert(ns_is_printable(all));

    g_autoptr(GString) command = g_string_new(NULL);
    ns_texts_add_all(command, (char *[]){ "bash", "-c", NULL });
    ns_texts_add(command, test_keep(g_strconcat("printf '%s\\0' ", all, NULL)));
    NsBytes printed = test_run(ns_texts_of(command));
    ck_assert_uint_eq(printed.size, words->len);
    NS_FOR_EACH_TEXT (word, ns_texts_of(words))
        EXPECT(g_str_equal(word, printed.data + (word - words->str)), "bash misreads %s", quoted(word));
}
