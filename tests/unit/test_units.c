#include "common/units.h"
#include "tests/unit/test.h"

static NsUnits *units_of(const NsStepSpec *step, NsTexts table)
{
    g_autoptr(GBytes) bytes = g_bytes_new(table.data, table.size);
    return ns_units_new(step, bytes, NULL);
}

static NsBytes shape_of(const int64_t *numbers, size_t count)
{
    GByteArray *shape = g_byte_array_new();
    for (size_t i = 0; i < count; i++)
        ns_numbers_add(shape, (uint64_t)numbers[i]);
    size_t size = shape->len;
    return (NsBytes){ (const uint8_t *)test_keep((char *)g_byte_array_free(shape, FALSE)), size };
}

#define SHAPE(...) shape_of((int64_t[]){ __VA_ARGS__ }, sizeof((int64_t[]){ __VA_ARGS__ }) / sizeof(int64_t))
#define NO_TABLE ((NsTexts){ NULL, 0 })

static const char *values(const NsUnits *units, uint64_t unit)
{
    g_autoptr(GString) found = g_string_new("stale");
    ns_units_values(units, unit, found);
    return test_show(ns_texts_of(found));
}

static const char *label(const NsUnits *units, uint64_t first, uint64_t count)
{
    GString *text = g_string_new("stale");
    ns_units_label(units, first, count, text);
    return test_keep(g_string_free(text, FALSE));
}

TEST(a_range_has_numbers_and_no_values)
{
    NsStepSpec step = { NS_STEP_RANGE, .units = NS_MAX_UNITS, .origin = 100 };
    g_autoptr(NsUnits) units = units_of(&step, NO_TABLE);
    ck_assert_str_eq(values(units, 3), "");
    ck_assert_str_eq(label(units, 3, 1), "103");
    ck_assert_str_eq(label(units, 3, 10), "103-112");
}

TEST(an_array_runs_through_its_parts_without_listing_them)
{
    NsStepSpec step = { NS_STEP_ARRAY, .units = 1000000000003,
                        .shape = SHAPE(7, 1, 1, -4, 2, 2, 10, 5, 1000000000000) };
    g_autoptr(NsUnits) units = units_of(&step, NO_TABLE);
    ck_assert_str_eq(values(units, 0), "[7]");
    ck_assert_str_eq(values(units, 1), "[-4]");
    ck_assert_str_eq(values(units, 2), "[-2]");
    ck_assert_str_eq(values(units, 3), "[10]");
    ck_assert_int_eq(ns_units_number(units, step.units - 1), 5000000000005);
}

TEST(the_last_list_of_a_product_changes_fastest)
{
    NsStepSpec step = { NS_STEP_PRODUCT, .units = 6, .shape = SHAPE(2, 3) };
    g_autoptr(NsUnits) units = units_of(&step, TEXTS("a\0b\0x\0\0z"));
    ck_assert_str_eq(values(units, 0), "[a][x]");
    ck_assert_str_eq(values(units, 1), "[a][]");
    ck_assert_str_eq(values(units, 3), "[b][x]");
    ck_assert_str_eq(label(units, 5, 1), "b z");
}

TEST(rows_are_numbered_from_one)
{
    NsStepSpec step = { NS_STEP_CSV, .units = 2, .columns = TEXTS("x\0y") };
    g_autoptr(NsUnits) units = units_of(&step, TEXTS("a\0b\0c\0d"));
    ck_assert_str_eq(values(units, 1), "[c][d]");
    ck_assert_int_eq(ns_units_number(units, 1), 2);
}

static bool fits_three_values(NsStepSpec step)
{
    g_autoptr(NsUnits) units = units_of(&step, TEXTS("a\0b\0c"));
    return units != NULL;
}

TEST(values_that_do_not_match_their_step_are_refused)
{
    ck_assert(fits_three_values((NsStepSpec){ NS_STEP_LINES, .units = 3 }));
    ck_assert(!fits_three_values((NsStepSpec){ NS_STEP_LINES, .units = 2 }));
    ck_assert(!fits_three_values((NsStepSpec){ NS_STEP_LINES, .units = 4 }));
    ck_assert(!fits_three_values((NsStepSpec){ NS_STEP_CSV, .units = 1, .columns = TEXTS("x\0y") }));
    ck_assert(!fits_three_values((NsStepSpec){ NS_STEP_CSV, .units = 3 }));
    ck_assert(!fits_three_values((NsStepSpec){ NS_STEP_PRODUCT, .units = 1 }));
    ck_assert(!fits_three_values((NsStepSpec){ NS_STEP_PRODUCT, .units = 4, .shape = SHAPE(2, 2) }));
    ck_assert(!fits_three_values((NsStepSpec){ NS_STEP_PRODUCT, .units = 3, .shape = SHAPE(3, 0) }));
    ck_assert(!fits_three_values((NsStepSpec){ NS_STEP_ARRAY, .units = 3, .shape = SHAPE(1, 1, 2) }));
    ck_assert(
        !fits_three_values((NsStepSpec){ NS_STEP_ARRAY, .units = 3, .shape = SHAPE(1, 1, -1, 1, 1, 4) }));
    ck_assert_ptr_null(units_of(&(NsStepSpec){ NS_STEP_LINES, .units = 1 }, (NsTexts){ "no end", 6 }));
}

TEST(a_unit_too_large_for_a_message_is_refused)
{
    const char *huge = test_keep(g_strnfill(NS_MAX_UNIT_VALUES, 'x'));
    NsTexts table = { huge, NS_MAX_UNIT_VALUES + 1 };
    ck_assert_ptr_null(units_of(&(NsStepSpec){ NS_STEP_LINES, .units = 1 }, table));
    ck_assert_ptr_null(units_of(&(NsStepSpec){ NS_STEP_PRODUCT, .units = 1, .shape = SHAPE(1) }, table));
}
