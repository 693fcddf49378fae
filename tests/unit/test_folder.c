#include "common/folder.h"
#include "common/tree.h"
#include "tests/unit/test.h"

#include <sys/stat.h>
#include <unistd.h>

static NsFolder describe(void)
{
    NsFolder folder;
    ck_assert(ns_make_folder(test_path("work"), 0700, NULL));
    ck_assert(ns_folder_describe(&folder, test_path("work"), NULL));
    folder.mark_file = ""; /* as it is after its trip to the node */
    return folder;
}

static NsFolder describe_and_mark(void)
{
    NsFolder folder = describe();
    ck_assert(ns_folder_mark(&folder, NULL));
    return folder;
}

/* As a node sees it that runs under another kernel, with device numbers of its own. */
static NsFolder from_afar(NsFolder folder)
{
    folder.boot = "another boot";
    folder.device++;
    return folder;
}

static bool is_seen(NsFolder folder)
{
    g_auto(NsFd) fd = ns_folder_open(&folder, NULL);
    return fd >= 0;
}

TEST(on_the_same_machine_a_folder_needs_no_mark)
{
    NsFolder folder = describe();
    g_auto(NsFd) fd = ns_folder_open(&folder, NULL);
    struct stat status;
    ck_assert_int_eq(fstat(fd, &status), 0);
    ck_assert_uint_eq(status.st_ino, folder.inode);
}

TEST(under_another_kernel_equal_numbers_prove_nothing)
{
    NsFolder folder = describe();
    folder.boot = "another boot";
    ck_assert(!is_seen(folder));
}

TEST(each_jobs_mark_proves_the_folder_to_another_machine)
{
    NsFolder first = describe_and_mark();
    NsFolder second = describe_and_mark();
    ck_assert(is_seen(from_afar(first)));
    ck_assert(is_seen(from_afar(second)));
}

TEST(a_disk_cloned_before_the_mark_is_another_folder)
{
    describe_and_mark();
    test_run(TEXTS("cp\0-a\0work\0before"));
    NsFolder folder = describe_and_mark();
    test_run(TEXTS("cp\0-a\0before/.\0work"));
    ck_assert(!is_seen(from_afar(folder)));
    describe_and_mark(); /* another mark, in the place of the missing one */
    ck_assert(!is_seen(from_afar(folder)));
}

TEST(a_copy_is_another_folder_though_it_holds_the_mark)
{
    NsFolder folder = describe_and_mark();
    g_autoptr(GError) error = NULL;
    test_run(TEXTS("mv\0work\0original"));
    test_run(TEXTS("cp\0-a\0original\0work"));
    ck_assert(!is_seen(from_afar(folder)));
    ck_assert_int_eq(ns_folder_open(&folder, &error), -1);
    ck_assert_ptr_nonnull(strstr(error->message, "a different folder of the same name"));
}

TEST(a_missing_folder_is_named)
{
    NsFolder folder = describe();
    g_autoptr(GError) error = NULL;
    test_run(TEXTS("rmdir\0work"));
    ck_assert_int_eq(ns_folder_open(&folder, &error), -1);
    ck_assert_ptr_nonnull(strstr(error->message, folder.path));
    ck_assert_ptr_nonnull(strstr(error->message, g_strerror(ENOENT)));
}

TEST(a_mark_is_not_written_through_a_link)
{
    NsFolder folder = describe_and_mark();
    const char *mark = test_keep(g_build_filename(folder.path, folder.mark_file, NULL));
    ck_assert(ns_remove_tree(mark));
    ck_assert_int_eq(symlink(test_path("elsewhere"), mark), 0);
    ck_assert(!ns_folder_mark(&folder, NULL));
    ck_assert(!g_file_test(test_path("elsewhere"), G_FILE_TEST_EXISTS));
}
