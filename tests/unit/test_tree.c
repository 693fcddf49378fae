#include "common/tree.h"
#include "tests/unit/test.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* The folder "top", with links from it to the folder "outside" and to the file in that. */
static NsFd open_top(void)
{
    test_write("outside/file", "outside");
    test_write("top/a/file", "inside");
    test_link("top/a/folder-link", "../../outside");
    test_link("top/file-link", "../outside/file");
    return ns_open_folder_at(AT_FDCWD, test_path("top"));
}

static bool opens(NsTree *tree, const char *path)
{
    g_auto(NsFd) fd = ns_tree_open(tree, path);
    return fd >= 0;
}

TEST(no_link_is_followed_at_any_depth)
{
    g_auto(NsFd) top = open_top();
    g_auto(NsTree) tree = { top, .parent = -1 };
    const char *name;
    ck_assert(opens(&tree, "a/file"));
    ck_assert(!opens(&tree, "file-link"));
    ck_assert(!opens(&tree, "a/folder-link/file"));
    ck_assert_int_eq(ns_tree_parent(&tree, "a/folder-link/new/file", true, &name), -1);
    ck_assert_int_ne(access(test_path("outside/new"), F_OK), 0);
    ck_assert(opens(&tree, "a/file"));
}

TEST(parents_are_made_only_on_request_and_never_mistaken_for_the_last_one)
{
    g_auto(NsFd) top = open_top();
    g_auto(NsTree) tree = { top, .parent = -1 };
    const char *name;
    ck_assert_int_eq(ns_tree_parent(&tree, "b/c/d", false, &name), -1);
    NS_FOR_EACH_TEXT (path, TEXTS("b/cc/one\0b/c/two\0b/d/three\0b/four\0five")) {
        int parent = ns_tree_parent(&tree, path, true, &name);
        ck_assert_int_eq(mkdirat(parent, name, 0700), 0);
        ck_assert_int_eq(access(test_path(test_keep(g_build_filename("top", path, NULL))), F_OK), 0);
    }
}

TEST(a_pipe_is_opened_without_waiting)
{
    g_auto(NsFd) top = open_top();
    g_auto(NsTree) tree = { top, .parent = -1 };
    ck_assert_int_eq(mkfifoat(top, "pipe", 0600), 0);
    ck_assert(opens(&tree, "pipe"));
}

TEST(removal_takes_locked_folders_and_spares_what_links_point_to)
{
    g_auto(NsFd) top = open_top();
    test_write("top/a/closed/file", "");
    ck_assert(fchmodat(top, "a/closed", 0, 0) == 0 && fchmodat(top, "a", 0500, 0) == 0);
    ck_assert(ns_remove_tree(test_path("top")));
    ck_assert_int_ne(access(test_path("top"), F_OK), 0);
    ck_assert_str_eq(test_read("outside/file"), "outside");
    ck_assert(ns_remove_tree(test_path("top")));
}

TEST(a_folder_is_listed_whole_and_in_order_each_time)
{
    g_auto(NsFd) folder = ns_open_folder_at(AT_FDCWD, test_path("."));
    for (int i = 0; i < 1000; i++)
        ck_assert_int_eq(symlinkat("x", folder, test_keep(g_strdup_printf(".%03d", i * 7 % 1000))), 0);
    for (int round = 0; round < 2; round++) {
        g_autoptr(GPtrArray) names = ns_list_folder(folder);
        ck_assert_uint_eq(names->len, 1000);
        for (guint i = 0; i < names->len; i++)
            ck_assert_str_eq(g_ptr_array_index(names, i), test_keep(g_strdup_printf(".%03u", i)));
    }
}

TEST(a_copy_goes_from_the_start_to_the_position_and_notices_a_short_source)
{
    test_write("from", "abcdef");
    g_auto(NsFd) from = open(test_path("from"), O_RDONLY);
    g_auto(NsFd) to = creat(test_path("to"), 0600);
    ck_assert(ns_copy_bytes(from, to, 2) && ns_copy_bytes(from, to, 6));
    ck_assert_str_eq(test_read("to"), "ababcdef");
    bool copied = ns_copy_bytes(from, to, 7);
    ck_assert(!copied && errno == 0);
}
