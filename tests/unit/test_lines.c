/* --each-line. */
#include "nsctl/lines.h"
#include "tests/unit/test.h"

/* The values, or NULL. */
static const char *read_lines(NsBytes content, GError **error)
{
    const char *path = test_path("list.txt");
    ck_assert(g_file_set_contents(path, (const char *)content.data, (gssize)content.size, NULL));
    g_autoptr(GString) text = ns_read_text(path, error);
    uint64_t count;
    if (!text || !ns_split_lines(path, text, &count, error))
        return NULL;
    ck_assert_uint_eq(count, ns_texts_count(ns_texts_of(text)));
    return test_show(ns_texts_of(text));
}

#define EXPECT_LINES(content, values) ck_assert_pstr_eq(read_lines(BYTES(content), NULL), values)

TEST(any_line_ending_will_do_and_the_last_needs_none)
{
    EXPECT_LINES("a\nb\n", "[a][b]");
    EXPECT_LINES("a\r\nb\r\n", "[a][b]");
    EXPECT_LINES("a\rb\r", "[a][b]");
    EXPECT_LINES("a\r\nb", "[a][b]");
}

TEST(blank_lines_are_skipped_and_others_are_kept_as_they_are)
{
    EXPECT_LINES("\n a \n \t\n\r\n#b,\"c\"\ncaf\xe9\n\n", "[ a ][#b,\"c\"][caf\xe9]");
}

TEST(a_byte_order_mark_is_dropped_and_names_the_encoding)
{
    EXPECT_LINES("\xef\xbb\xbfx\ny", "[x][y]");
    EXPECT_LINES("\xff\xfex\0\r\0\n\0\xe9\0", "[x][\u00e9]");
    EXPECT_LINES("\xfe\xff\0x\0\n\0y", "[x][y]");
}

TEST(a_file_that_is_not_text_is_refused_by_line)
{
    GError *error = NULL;
    ck_assert_ptr_null(read_lines(BYTES("a\nb\nx\0y\n"), &error));
    EXPECT_REFUSAL(error, "list.txt, line 3: a NUL byte");
}

TEST(broken_utf16_is_refused_by_name)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(read_lines(BYTES("\xff\xfex\0\0\xdcy\0"), &error));
    ck_assert_ptr_nonnull(strstr(error->message, "list.txt, as UTF-16"));
}

TEST(a_line_may_be_as_long_as_an_argument_and_no_longer)
{
    GError *error = NULL;
    const char *text =
        test_keep(g_strconcat("a\r\n\r\n", test_keep(g_strnfill(NS_MAX_VALUE + 1, 'x')), NULL));
    ck_assert_ptr_nonnull(read_lines((NsBytes){ (const uint8_t *)text, strlen(text) - 1 }, NULL));
    ck_assert_ptr_null(read_lines((NsBytes){ (const uint8_t *)text, strlen(text) }, &error));
    EXPECT_REFUSAL(error, "line 3: the value is longer");
}

TEST(a_file_that_is_blank_missing_or_a_folder_is_refused)
{
    GError *error = NULL;
    ck_assert_ptr_null(read_lines(BYTES("\n \n"), &error));
    EXPECT_REFUSAL(error, "has no lines");
    ck_assert_ptr_null(ns_read_text(test_path("missing"), &error));
    EXPECT_REFUSAL(error, "missing");
    ck_assert_ptr_null(ns_read_text(test_path("."), &error));
    EXPECT_REFUSAL(error, "cannot read");
}
