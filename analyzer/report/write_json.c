/* One object, with a member for each table. It is printed a row at a time, since a pool may be large. */
#include "analyzer/report/document.h"

static void write_rows(const NsTable *table, FILE *out)
{
    g_autoptr(GArray) fields = ns_table_data_fields(table);
    g_autoptr(json_object) object = json_object_new_object();
    for (guint row = 0; row < table->rows->len; row++) {
        for (guint i = 0; i < fields->len; i++) {
            const NsField *field = &g_array_index(fields, NsField, i);
            ns_json_set(object, field->key, ns_field_data(field, g_ptr_array_index(table->rows, row)));
        }
        fprintf(out, "%s%s", row ? ",\n" : "", ns_json_print(object));
    }
}

void ns_write_json(const NsDocument *document, FILE *out)
{
    g_autoptr(json_object) heading = json_object_new_object();
    ns_json_set_text(heading, "subject", document->report->subject);
    ns_json_set_real(heading, "first", document->first);
    ns_json_set_real(heading, "since", document->since);
    ns_json_set_real(heading, "until", document->until);
    ns_json_set_real(heading, "horizon", document->report->horizon);
    const char *closed = ns_json_print(heading);
    fwrite(closed, 1, strlen(closed) - 1, out);
    for (guint i = 0; i < document->tables->len; i++) {
        const NsTable *table = g_ptr_array_index(document->tables, i);
        fprintf(out, ",\n\"%s\":%s", table->key, table->single ? "" : "[");
        write_rows(table, out);
        fputs(table->single ? "" : "]", out);
    }
    fputs("}\n", out);
}
