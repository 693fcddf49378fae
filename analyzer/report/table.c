#include "analyzer/report/table.h"

#include "analyzer/report/phrase.h"

#include <math.h>

#define MEMBER(type, field, row) (*(type const *)((const char *)(row) + (field)->offset))

NsTable *ns_table_new(const NsTable *form)
{
    NsTable *table = g_memdup2(form, sizeof *form);
    table->rows = g_ptr_array_new();
    table->shown = g_ptr_array_new();
    table->lead = g_string_new(NULL);
    table->owned = g_ptr_array_new_with_free_func(g_free);
    table->lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    return table;
}

void ns_table_free(void *table)
{
    NsTable *self = table;
    g_ptr_array_unref(self->rows);
    g_ptr_array_unref(self->shown);
    g_string_free(self->lead, TRUE);
    g_ptr_array_unref(self->owned);
    g_ptr_array_unref(self->lists);
    g_free(self);
}

void *ns_table_add(NsTable *table, const void *row, size_t size)
{
    void *copy = g_memdup2(row, size);
    g_ptr_array_add(table->owned, copy);
    g_ptr_array_add(table->rows, copy);
    return copy;
}

const char *ns_table_words(NsTable *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(table->owned, words);
    return words;
}

GPtrArray *ns_table_list(NsTable *table)
{
    GPtrArray *list = g_ptr_array_new();
    g_ptr_array_add(table->lists, list);
    return list;
}

void ns_table_say(NsTable *table, const char *format, ...)
{
    if (table->lead->len)
        g_string_append_c(table->lead, ' ');
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(table->lead, format, arguments);
    va_end(arguments);
}

void ns_table_show(NsTable *table, GCompareFunc order, guint most)
{
    g_ptr_array_extend(table->shown, table->rows, NULL, NULL);
    if (order)
        g_ptr_array_sort(table->shown, order);
    if (table->rows->len / 2 >= most) {
        g_ptr_array_set_size(table->shown, (int)most);
        ns_table_say(table, "Here are the first %u of %s; `--table %s` prints all.", most,
                     ns_count_text(table->rows->len).text, table->key);
    }
}

int ns_larger_first(double a, double b)
{
    return (a < b) - (a > b);
}

static void add_bound(GArray *fields, NsField field, const char *suffix, unsigned offset)
{
    g_autofree char *key = g_strconcat(field.key, suffix, NULL);
    field.key = g_intern_string(key);
    field.offset += offset;
    g_array_append_val(fields, field);
}

GArray *ns_table_data_fields(const NsTable *table)
{
    GArray *fields = g_array_new(FALSE, FALSE, sizeof(NsField));
    for (const NsField *field = table->fields; field->key; field++) {
        g_array_append_vals(fields, field, 1);
        if (field->flags & NS_FIELD_INTERVAL) {
            add_bound(fields, *field, "_low", offsetof(NsInterval, low));
            add_bound(fields, *field, "_high", offsetof(NsInterval, high));
        }
    }
    return fields;
}

static json_object *names_data(const GPtrArray *names)
{
    json_object *list = json_object_new_array_ext((int)names->len);
    for (guint i = 0; i < names->len; i++)
        json_object_array_add(list, ns_json_new_text(g_ptr_array_index(names, i)));
    return list;
}

static bool is_count_known(const NsField *field, const void *row)
{
    return MEMBER(uint64_t, field, row) || !(field->flags & NS_FIELD_NONZERO);
}

json_object *ns_field_data(const NsField *field, const void *row)
{
    switch (field->type) {
    case NS_AS_NAME:
    case NS_AS_WORDS:
        return ns_json_new_text(MEMBER(char *, field, row));
    case NS_AS_NAMES:
        return names_data(MEMBER(GPtrArray *, field, row));
    case NS_AS_FLAG:
        return json_object_new_boolean(MEMBER(bool, field, row));
    case NS_AS_COUNT:
        return is_count_known(field, row) ? json_object_new_uint64(MEMBER(uint64_t, field, row)) : NULL;
    default:
        return ns_json_new_real(MEMBER(double, field, row));
    }
}

static NsShortText number_text(const NsField *field, const void *row, double number)
{
    switch (field->type) {
    case NS_AS_DURATION:
        return ns_phrase_duration(number);
    case NS_AS_TIME:
        return ns_phrase_time(number);
    case NS_AS_CORE_TIME:
        return ns_phrase_core_time(number);
    case NS_AS_RATE:
        return ns_phrase_rate(number, MEMBER(double, field, row));
    case NS_AS_SHARE:
        return ns_phrase_share(number);
    case NS_AS_CHANGE:
        return ns_phrase_change(number);
    default:
        return ns_phrase_number(number);
    }
}

char *ns_field_text(const NsField *field, const void *row)
{
    switch (field->type) {
    case NS_AS_NAME:
        return ns_phrase_name(MEMBER(char *, field, row));
    case NS_AS_WORDS:
        return ns_phrase_printable(MEMBER(char *, field, row));
    case NS_AS_NAMES:
        return ns_phrase_names(MEMBER(GPtrArray *, field, row));
    case NS_AS_FLAG:
        return g_strdup(MEMBER(bool, field, row) ? "yes" : NULL);
    case NS_AS_COUNT:
        return is_count_known(field, row) ? g_strdup(ns_count_text(MEMBER(uint64_t, field, row)).text) : NULL;
    default: {
        double number = MEMBER(double, field, row);
        bool rare = field->flags & NS_FIELD_RARE;
        return isfinite(number) && (number != 0 || !rare) ? g_strdup(number_text(field, row, number).text)
                                                          : NULL;
    }
    }
}

char *ns_field_range(const NsField *field, const void *row)
{
    if (!(field->flags & NS_FIELD_INTERVAL))
        return NULL;
    NsInterval interval = MEMBER(NsInterval, field, row);
    if (!isfinite(interval.low) || isnan(interval.high) || interval.high == 0)
        return NULL;
    if (isinf(interval.high))
        return interval.low > 0 ? g_strconcat("over ", number_text(field, row, interval.low).text, NULL)
                                : NULL;
    return ns_phrase_range(number_text(field, row, interval.low), number_text(field, row, interval.high));
}

static bool is_ever_known(const NsField *field, const GPtrArray *rows)
{
    for (guint i = 0; i < rows->len; i++) {
        g_autofree char *text = ns_field_text(field, g_ptr_array_index(rows, i));
        g_autofree char *range = ns_field_range(field, g_ptr_array_index(rows, i));
        if (text || range)
            return true;
    }
    return false;
}

GPtrArray *ns_table_shown_fields(const NsTable *table, unsigned unwanted)
{
    GPtrArray *fields = g_ptr_array_new();
    for (const NsField *field = table->fields; field->key; field++)
        if (field->title && !(field->flags & unwanted) && is_ever_known(field, table->shown))
            g_ptr_array_add(fields, (void *)field);
    return fields;
}

bool ns_field_is_number(const NsField *field)
{
    return field->type >= NS_AS_COUNT && field->type != NS_AS_TIME;
}
