#include "common/bundle.h"
#include "tests/unit/test.h"

#include <unistd.h>

static const char *const pieces[] = { "a", "b", "/", "/", ".", "..", "../", "./", "...", NULL };

static const char *within(const char *folder, const char *path)
{
    char *inside = ns_path_within(folder, path);
    return inside ? test_keep(inside) : "(outside)";
}

static bool is_taken(NsEntry entry)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    ns_entry_put(bytes, &entry);
    NsBytes rest = ns_bytes_of_array(bytes);
    bool taken = ns_entry_take(&rest, &entry);
    ck_assert_uint_eq(rest.size, taken ? 0 : bytes->len);
    return taken;
}

TEST(a_path_is_inside_only_in_its_plainest_form)
{
    NS_FOR_EACH_TEXT (path, TEXTS("a\0a/b\0...\0..a\0a..\0.a/b.\0 "))
        EXPECT(ns_path_is_inside(path), "'%s' is refused", path);
    NS_FOR_EACH_TEXT (path, TEXTS("\0/\0/a\0.\0..\0../a\0a/..\0a/../b\0a//b\0a/\0./a"))
        EXPECT(!ns_path_is_inside(path), "'%s' is accepted", path);
}

TEST(a_path_is_taken_from_the_folder_on)
{
    ck_assert_str_eq(within("/top", "./a//b/../c/"), "a/c");
    ck_assert_str_eq(within("/top", "/top/a"), "a");
    ck_assert_str_eq(within("/top", "/top"), "");
    ck_assert_str_eq(within("/top", "/topper/a"), "(outside)");
    ck_assert_str_eq(within("/top", "/top/../a"), "(outside)");
    ck_assert_str_eq(within("/top", "a/../../b"), "(outside)");
    ck_assert_str_eq(within(NULL, "/a"), "(outside)");
}

TEST(any_relative_path_leads_where_glib_says)
{
    for (int round = 0; round < 20000; round++) {
        const char *path = test_keep(g_strconcat("./", test_random_text(pieces, 10), NULL));
        g_autofree char *inside = ns_path_within("/the folder", path);
        g_autofree char *whole = g_canonicalize_filename(path, "/the folder");
        g_autofree char *found = inside ? g_build_filename("/the folder", inside, NULL) : NULL;
        EXPECT(inside ? g_str_equal(found, whole) : !g_str_has_prefix(whole, "/the folder"), "'%s' is %s",
               path, whole);
        EXPECT(!inside || !*inside || ns_path_is_inside(inside), "'%s' is not plain", inside);
    }
}

TEST(a_link_may_climb_only_at_its_start_and_only_to_the_top)
{
    ck_assert(ns_link_stays_inside("link", "a/b"));
    ck_assert(ns_link_stays_inside("a/b/link", ".././../c"));
    ck_assert(!ns_link_stays_inside("a/b/link", "../../.."));
    ck_assert(!ns_link_stays_inside("a/link", "other/../c"));
    ck_assert(!ns_link_stays_inside("link", "/a"));
}

TEST(no_chain_of_accepted_links_leads_outside)
{
    static const char *const parts[] = { "..", "..", ".", "d", "x", "y" };
    const char *links[] = { "x", "y", "d/x", "d/y", "d/d/x", "d/d/y" };
    unsigned resolved = 0;
    test_write("top/d/d/file", "");
    const char *top = test_keep(realpath(test_path("top"), NULL));
    for (int round = 0; round < 3000; round++) {
        const char *link = links[test_below(G_N_ELEMENTS(links))];
        g_autoptr(GString) target = g_string_new(NULL);
        for (uint32_t left = 1 + test_below(3); left; left--)
            g_string_append_printf(target, "%s/", parts[test_below(G_N_ELEMENTS(parts))]);
        if (!ns_link_stays_inside(link, target->str))
            continue;
        const char *name = test_keep(g_build_filename("top", link, NULL));
        unlink(test_path(name));
        test_link(name, target->str);
        g_autofree char *end = realpath(test_path(name), NULL);
        EXPECT(!end || g_str_has_prefix(end, top), "%s -> %s leads to %s", link, target->str, end);
        resolved += end != NULL;
    }
    ck_assert_uint_gt(resolved, 100);
}

TEST(an_entry_comes_back_as_it_was_put_and_no_start_of_it_is_taken)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    ns_entry_put(bytes, &(NsEntry){ NS_ENTRY_LINK, "a/\xff", 0751, INT64_MAX, UINT64_MAX, 7, .text = "b" });
    NsEntry entry;
    for (size_t size = 0; size < bytes->len; size++)
        ck_assert(!ns_entry_take(&(NsBytes){ bytes->data, size }, &entry));
    ck_assert(ns_entry_take(&(NsBytes){ bytes->data, bytes->len }, &entry));
    ck_assert(entry.type == NS_ENTRY_LINK && entry.mode == 0751 && entry.modified == INT64_MAX &&
              entry.size == UINT64_MAX && entry.offset == 7);
    ck_assert_str_eq(entry.path, "a/\xff");
    ck_assert_str_eq(entry.text, "b");
}

TEST(an_unsound_entry_is_left_untaken)
{
    ck_assert(is_taken((NsEntry){ NS_ENTRY_FILE, "a", 0777 }));
    ck_assert(!is_taken((NsEntry){ NS_ENTRY_FILE, "a", 04755 }));
    ck_assert(!is_taken((NsEntry){ NS_ENTRY_FILE, "../a" }));
    ck_assert(!is_taken((NsEntry){ NS_ENTRY_FOLDER }));
    ck_assert(!is_taken((NsEntry){ NS_ENTRY_TYPES, "a" }));
    ck_assert(!is_taken((NsEntry){ NS_ENTRY_BLOB, .digest = BYTES("short") }));
}

TEST(a_damaged_entry_is_refused_or_still_lies_inside)
{
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        NsEntry entry = { NS_ENTRY_LINK, "a./.b", 0644, .text = "c" };
        ns_entry_put(bytes, &entry);
        bytes->data[test_below(bytes->len)] = test_below(2) ? '.' : (uint8_t)test_below(256);
        if (ns_entry_take(&(NsBytes){ bytes->data, bytes->len }, &entry))
            EXPECT(ns_path_is_inside(entry.path) && entry.text, "'%s' is taken", entry.path);
    }
}
