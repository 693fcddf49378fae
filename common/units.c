#include "common/units.h"

#include <inttypes.h>

struct NsUnits {
    const NsStepSpec *spec;
    GBytes *table;
    GArray *offsets; /* uint32_t: where each value starts in the table */
    GArray *starts;  /* uint64_t: the first unit of each part of an array */
    size_t width;    /* values a row */
};

static bool index_table(NsUnits *units)
{
    NsBytes table = ns_bytes_of(units->table);
    if (table.size > NS_MAX_TABLE || (table.size && table.data[table.size - 1] != '\0'))
        return false;
    NsTexts values = { (const char *)table.data, table.size };
    NS_FOR_EACH_TEXT (value, values) {
        uint32_t offset = (uint32_t)(value - values.data);
        g_array_append_val(units->offsets, offset);
    }
    return true;
}

static size_t value_size(const NsUnits *units, size_t index)
{
    const uint32_t *offsets = &g_array_index(units->offsets, uint32_t, 0);
    return (index + 1 < units->offsets->len ? offsets[index + 1] : g_bytes_get_size(units->table)) -
           offsets[index];
}

static bool index_array(NsUnits *units)
{
    NsBytes shape = units->spec->shape;
    uint64_t total = 0;
    for (size_t at = 0; at + 3 <= ns_numbers_count(shape); at += 3) {
        uint64_t count = ns_numbers_at(shape, at + 2);
        if (count == 0 || count > units->spec->units - total)
            return false;
        g_array_append_val(units->starts, total);
        total += count;
    }
    return total == units->spec->units;
}

static bool check_product(const NsUnits *units)
{
    NsBytes shape = units->spec->shape;
    uint64_t product = 1;
    size_t next = 0;
    size_t widest_unit = 0;
    for (size_t list = 0; list < ns_numbers_count(shape); list++) {
        uint64_t length = ns_numbers_at(shape, list);
        if (length > units->offsets->len - next || !g_uint64_checked_mul(&product, product, length))
            return false;
        size_t widest = 0;
        for (; length; length--, next++)
            widest = MAX(widest, value_size(units, next));
        widest_unit += widest;
    }
    return next && product == units->spec->units && widest_unit <= NS_MAX_UNIT_VALUES;
}

static bool check_rows(const NsUnits *units)
{
    size_t row_size = 0;
    if (!units->width || units->offsets->len % units->width != 0)
        return false;
    for (size_t index = 0; index < units->offsets->len; index++) {
        row_size = (index % units->width ? row_size : 0) + value_size(units, index);
        if (row_size > NS_MAX_UNIT_VALUES)
            return false;
    }
    return units->offsets->len / units->width == units->spec->units;
}

static bool index_units(NsUnits *units)
{
    switch (units->spec->kind) {
    case NS_STEP_ARRAY:
        return index_array(units);
    case NS_STEP_PRODUCT:
        return index_table(units) && check_product(units);
    case NS_STEP_LINES:
    case NS_STEP_CSV:
        return index_table(units) && check_rows(units);
    default:
        return true;
    }
}

NsUnits *ns_units_new(const NsStepSpec *spec, GBytes *table, GError **error)
{
    g_autoptr(NsUnits) units = g_new0(NsUnits, 1);
    units->spec = spec;
    units->table = g_bytes_ref(table);
    units->offsets = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    units->starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    units->width = spec->kind == NS_STEP_CSV ? ns_texts_count(spec->columns) : 1;
    if (!index_units(units)) {
        ns_fail(error, NS_ERROR_USAGE, "the values do not match the step, or those of one unit pass 1 MiB");
        return NULL;
    }
    return g_steal_pointer(&units);
}

void ns_units_free(NsUnits *units)
{
    g_bytes_unref(units->table);
    g_array_unref(units->offsets);
    g_array_unref(units->starts);
    g_free(units);
}

static int64_t array_value(const NsUnits *units, uint64_t unit)
{
    const uint64_t *starts = &g_array_index(units->starts, uint64_t, 0);
    size_t part = 0;
    for (size_t end = units->starts->len; end - part > 1;) {
        size_t middle = (part + end) / 2;
        if (starts[middle] <= unit)
            part = middle;
        else
            end = middle;
    }
    NsBytes shape = units->spec->shape;
    return (int64_t)(ns_numbers_at(shape, 3 * part) +
                     ns_numbers_at(shape, 3 * part + 1) * (unit - starts[part]));
}

static void add_value(const NsUnits *units, size_t index, GString *values)
{
    const char *table = g_bytes_get_data(units->table, NULL);
    ns_texts_add(values, table + g_array_index(units->offsets, uint32_t, index));
}

/* The last list changes fastest. */
static void add_product(const NsUnits *units, uint64_t unit, GString *values)
{
    NsBytes shape = units->spec->shape;
    uint64_t period = units->spec->units;
    size_t start = 0;
    for (size_t list = 0; list < ns_numbers_count(shape); list++) {
        uint64_t length = ns_numbers_at(shape, list);
        period /= length;
        add_value(units, start + unit / period % length, values);
        start += length;
    }
}

void ns_units_values(const NsUnits *units, uint64_t unit, GString *values)
{
    char number[24];
    g_string_truncate(values, 0);
    switch (units->spec->kind) {
    case NS_STEP_ARRAY:
        g_snprintf(number, sizeof number, "%" PRId64, array_value(units, unit));
        ns_texts_add(values, number);
        break;
    case NS_STEP_PRODUCT:
        add_product(units, unit, values);
        break;
    case NS_STEP_LINES:
    case NS_STEP_CSV:
        for (size_t column = 0; column < units->width; column++)
            add_value(units, unit * units->width + column, values);
        break;
    default:
        break;
    }
}

int64_t ns_units_number(const NsUnits *units, uint64_t unit)
{
    if (units->spec->kind == NS_STEP_ARRAY)
        return array_value(units, unit);
    return (units->spec->kind == NS_STEP_RANGE ? units->spec->origin : 1) + (int64_t)unit;
}

void ns_units_label(const NsUnits *units, uint64_t first, uint64_t count, GString *label)
{
    ns_units_values(units, first, label);
    if (count == 1 && label->len) {
        g_string_truncate(label, label->len - 1);
        for (size_t at = 0; at < label->len; at++)
            if (!label->str[at])
                label->str[at] = ' ';
        return;
    }
    g_string_printf(label, "%" PRId64, ns_units_number(units, first));
    if (count > 1)
        g_string_append_printf(label, "-%" PRId64, ns_units_number(units, first + count - 1));
}
