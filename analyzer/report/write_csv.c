/* One table, with the names and the values that JSON has. An unknown value is an empty cell. */
#include "analyzer/report/document.h"

#include "common/cell.h"

static void write_cell(const NsField *field, const void *row, FILE *out)
{
    g_autoptr(json_object) value = ns_field_data(field, row);
    if (json_object_is_type(value, json_type_string))
        ns_cell_write(json_object_get_string(value), out);
    else if (json_object_is_type(value, json_type_array))
        ns_cell_write(ns_json_print(value), out);
    else if (value)
        fputs(ns_json_print(value), out);
}

void ns_write_csv(const NsTable *table, FILE *out)
{
    g_autoptr(GArray) fields = ns_table_data_fields(table);
    for (guint i = 0; i < fields->len; i++)
        fprintf(out, "%s%c", g_array_index(fields, NsField, i).key, i + 1 < fields->len ? ',' : '\n');
    for (guint row = 0; row < table->rows->len; row++) {
        for (guint i = 0; i < fields->len; i++) {
            write_cell(&g_array_index(fields, NsField, i), g_ptr_array_index(table->rows, row), out);
            fputc(i + 1 < fields->len ? ',' : '\n', out);
        }
    }
}
