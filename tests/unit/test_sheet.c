/* --csv. */
#include "nsctl/sheet.h"
#include "tests/unit/test.h"

/* The values of the command's columns, row by row; or the error. */
static const char *read_for(NsTexts command, const char *text)
{
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) table = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    NsSheet sheet = { columns, table };
    if (!ns_sheet_read("t.csv", text, command, &sheet, &error)) {
        EXPECT(error->code == NS_ERROR_USAGE, "'%s' does not blame the input", error->message);
        return test_keep(g_strdup(error->message));
    }
    EXPECT(ns_texts_count(ns_texts_of(table)) == sheet.rows * ns_texts_count(ns_texts_of(columns)),
           "the table is ragged");
    return test_show(ns_texts_of(table));
}

static const char *read_sheet(const char *text)
{
    return read_for(TEXTS("run\0{name}\0--size={size}"), text);
}

#define EXPECT_ERROR(text, start) \
    ck_assert_msg(g_str_has_prefix(read_sheet(text), start), "%s", read_sheet(text))

TEST(only_the_columns_that_the_command_names_are_kept)
{
    ck_assert_str_eq(read_sheet("size,note,name\n1,x,a\n2,y,b\n"), "[a][1][b][2]");
    ck_assert_str_eq(read_for(TEXTS("{name}{name}\0${size}\0{print $1}"), "name,size\na,1"), "[a]");
}

TEST(the_separator_is_the_one_that_yields_the_columns)
{
    ck_assert_str_eq(read_sheet("name;size\na;1,5\n"), "[a][1,5]");
    ck_assert_str_eq(read_sheet("name\tsize\n\t1\na, b\t\n"), "[][1][a, b][]");
    ck_assert_str_eq(read_sheet("name|size\na|1\n"), "[a][1]");
    ck_assert_str_eq(read_sheet("sep=;\nname;size\na;1\n"), "[a][1]");
    ck_assert_str_eq(read_sheet("name;size;w, h, d, in cm\na;1;2\n"), "[a][1]");
}

TEST(a_title_above_the_header_does_no_harm)
{
    ck_assert_str_eq(read_sheet("Runs, by name\n\nname,size\na,1\n"), "[a][1]");
    ck_assert_str_eq(read_sheet("Runs,,\nname,Ann,\n,,\nname,size,x\na,1,2\n"), "[a][1]");
    ck_assert_str_eq(read_for(TEXTS("{name}"), "Name\nname,size\na,1\n"), "[a]");
}

TEST(a_value_that_is_spelled_like_its_column_is_not_the_header)
{
    ck_assert_str_eq(read_for(TEXTS("{name}"), "name,size\na,1\nname,2\n"), "[a][name]");
    ck_assert_str_eq(read_for(TEXTS("{name}"), "name\na\nname\n"), "[a][name]");
}

TEST(case_and_spaces_in_the_header_count_only_to_break_a_tie)
{
    ck_assert_str_eq(read_sheet(" NAME , Size\na, 1\n"), "[a][1]");
    ck_assert_str_eq(read_for(TEXTS("{\u0438\u043c\u044f}"), "\u0418\u041c\u042f,x\na,1\n"), "[a]");
    ck_assert_str_eq(read_for(TEXTS("{n}\0{N}"), "N,n\n1,2\n"), "[2][1]");
}

TEST(blank_rows_repeated_headers_and_empty_last_columns_are_skipped)
{
    ck_assert_str_eq(read_sheet("\nname,size,,\n\na,1,,\n,,,\n  \nname,size\nb,2\n\n"), "[a][1][b][2]");
}

TEST(any_line_ending_will_do_and_the_last_needs_none)
{
    ck_assert_str_eq(read_sheet("name,size\r\na,1\r\nb,2"), "[a][1][b][2]");
    ck_assert_str_eq(read_sheet("name,size\ra,1\rb,\"2\""), "[a][1][b][2]");
}

TEST(a_fault_is_named_by_its_line)
{
    EXPECT_ERROR("name,size\r\n\r\na,1\r\nb,2,3\r\n",
                 "t.csv, line 4: 3 values, but the header in line 1 has 2");
    EXPECT_ERROR("name,size\n\"a\nb\",1\nc\n", "t.csv, line 4: the row ends before the column 'size'");
    EXPECT_ERROR("name,size\na,1\n\"b,2\nc,3\n", "t.csv, line 3: a quote is opened and not closed");
    EXPECT_ERROR("title\nname,size,size\na,1,2\n", "t.csv, line 2: {size} could be any of 2 columns");
    const char *huge = test_keep(g_strnfill(NS_MAX_VALUE + 1, 'x'));
    EXPECT_ERROR(test_keep(g_strconcat("name,size\na,", huge, NULL)), "t.csv, line 2: the value is longer");
}

TEST(a_stray_quote_does_not_swallow_the_rows_below_it)
{
    ck_assert_str_eq(read_sheet("name,size\n5\" disk,1\n\"b\",2\n"), "[5\" disk][1][b][2]");
    EXPECT_ERROR("name,size\n\"a,1\nb,2\n\"c\",3\n", "t.csv, line 2:");
}

TEST(a_sheet_with_nothing_to_run_is_refused)
{
    EXPECT_ERROR("\n \n", "t.csv has no header");
    EXPECT_ERROR("name,size\n\n", "t.csv has no rows");
    ck_assert_str_eq(read_sheet("id;full name\n1;a\n"),
                     "the command has no {column} of t.csv, whose line 1 names: id 'full name'");
}

TEST(any_values_come_back_from_a_sheet_that_quotes_them)
{
    static const char *const pieces[] = { ",", ";", "\t", "|", "\"", "\n", "\r\n", " ", "a", "\\", NULL };
    for (unsigned round = 0; round < 200; round++) {
        char separator = ",;\t|"[round % 4];
        g_autoptr(GString) values = g_string_new(NULL);
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, "name%csize\n", separator);
        for (uint32_t row = 1 + test_below(5); row; row--) {
            g_autoptr(GString) cell = g_string_new(test_random_text(pieces, 6));
            ns_texts_add(values, cell->str);
            ns_texts_add(values, "1");
            g_string_replace(cell, "\"", "\"\"", 0);
            g_string_append_printf(text, "\"%s\"%c1\n", cell->str, separator);
        }
        EXPECT(g_str_equal(read_sheet(text->str), test_show(ns_texts_of(values))), "%s is misread",
               test_keep(g_strescape(text->str, NULL)));
    }
}
