/* For a terminal, or for mail from cron. */
#include "analyzer/report/document.h"

#include <libsmartcols.h>
#include <locale.h>

#define WIDTH 100

static void write_paragraph(const char *text, FILE *out)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    glong column = 0;
    for (char **word = words; *word; word++) {
        glong length = g_utf8_strlen(*word, -1);
        if (column) {
            bool fits = column + length <= WIDTH;
            fputc(fits ? ' ' : '\n', out);
            column *= fits;
        }
        fputs(*word, out);
        column += length + 1;
    }
    if (*text)
        fputc('\n', out);
}

static void add_column(struct libscols_table *layout, const char *title, bool number)
{
    g_autofree char *capitals = g_ascii_strup(title, -1);
    scols_table_new_column(layout, capitals, 0, number ? SCOLS_FL_RIGHT : 0);
}

static void set_cell(struct libscols_line *line, size_t column, char *text)
{
    scols_line_set_data(line, column, text ? text : "-");
    g_free(text);
}

static void lay_out_figures(struct libscols_table *layout, const GPtrArray *fields, const void *row)
{
    add_column(layout, "Figure", false);
    add_column(layout, "Value", true);
    add_column(layout, "95% interval", false);
    for (guint i = 0; i < fields->len; i++) {
        const NsField *field = g_ptr_array_index(fields, i);
        struct libscols_line *line = scols_table_new_line(layout, NULL);
        set_cell(line, 0, g_strdup(field->title));
        set_cell(line, 1, ns_field_text(field, row));
        set_cell(line, 2, ns_field_range(field, row));
    }
}

static bool has_range(const NsField *field)
{
    return (field->flags & (NS_FIELD_INTERVAL | NS_FIELD_BRIEF)) == NS_FIELD_INTERVAL;
}

static void lay_out_rows(struct libscols_table *layout, const GPtrArray *fields, const GPtrArray *rows)
{
    for (guint i = 0; i < fields->len; i++) {
        const NsField *field = g_ptr_array_index(fields, i);
        add_column(layout, field->title, ns_field_is_number(field));
        if (has_range(field))
            add_column(layout, "95% interval", false);
    }
    for (guint row = 0; row < rows->len; row++) {
        struct libscols_line *line = scols_table_new_line(layout, NULL);
        for (guint i = 0, column = 0; i < fields->len; i++) {
            const NsField *field = g_ptr_array_index(fields, i);
            set_cell(line, column++, ns_field_text(field, g_ptr_array_index(rows, row)));
            if (has_range(field))
                set_cell(line, column++, ns_field_range(field, g_ptr_array_index(rows, row)));
        }
    }
}

/* Cells are printable UTF-8 whatever the locale, and cron has none. libsmartcols must be in a locale that can
 * read them before it is told not to escape them, or it never returns. */
static void print_as_utf8(struct libscols_table *layout)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    scols_table_enable_noencoding(layout, utf8 != NULL);
    scols_print_table(layout);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
}

static void write_rows(const NsTable *table, const GPtrArray *fields, FILE *out)
{
    struct libscols_table *layout = scols_new_table();
    scols_table_set_stream(layout, out);
    scols_table_set_column_separator(layout, "  ");
    scols_table_set_termforce(layout, SCOLS_TERMFORCE_NEVER); /* so that no figure is cut */
    if (table->single)
        lay_out_figures(layout, fields, g_ptr_array_index(table->shown, 0));
    else
        lay_out_rows(layout, fields, table->shown);
    fputc('\n', out);
    print_as_utf8(layout);
    scols_unref_table(layout);
}

void ns_write_text(const NsDocument *document, FILE *out)
{
    fprintf(out, "%s\n", document->title);
    write_paragraph(document->headline, out);
    for (guint i = 0; document->pool.nodes && i < document->tables->len; i++) {
        const NsTable *table = g_ptr_array_index(document->tables, i);
        g_autoptr(GPtrArray) fields = ns_table_shown_fields(table, NS_FIELD_WIDE);
        if (table->title && (table->lead->len || fields->len))
            fprintf(out, "\n== %s\n", table->title);
        else if (table->lead->len)
            fputc('\n', out);
        write_paragraph(table->lead->str, out);
        if (fields->len)
            write_rows(table, fields, out);
    }
}
