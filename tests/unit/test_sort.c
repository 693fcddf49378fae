#include "common/sort.h"
#include "tests/unit/test.h"

typedef struct {
    double number;
    guint place;
} Item;

TEST(numbers_of_any_sign_and_size_are_sorted_and_equal_ones_keep_their_order)
{
    static const double odd[] = { 0.0, -0.0, INFINITY, -INFINITY, 1e-320, -1e300 };
    for (int trial = 0; trial < 60; trial++) {
        g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Item));
        uint64_t places = 0;
        for (guint count = test_below(2000), i = 0; i < count; i++) {
            const double kinds[] = { 7, test_below(100), test_between(-1e9, 1e9),
                                     odd[test_below(G_N_ELEMENTS(odd))] };
            Item item = { kinds[test_below(1 + (unsigned)trial % 4)], i };
            g_array_append_val(items, item);
            places += i;
        }
        ns_sort_by_number(items);
        for (guint i = 0; i < items->len; i++) {
            const Item *item = &g_array_index(items, Item, i);
            EXPECT(!i || item[-1].number < item->number ||
                       (item[-1].number == item->number && item[-1].place < item->place),
                   "%g comes before %g", item[-1].number, item->number);
            places -= item->place;
        }
        ck_assert_uint_eq(places, 0);
    }
}
