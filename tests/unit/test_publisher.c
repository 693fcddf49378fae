/* Archives come from nodes, which may send anything. Files go to the folder "job", and never beside it. */
#include "common/bundle.h"
#include "nsctl/publisher.h"
#include "tests/unit/tape.h"
#include "tests/unit/test.h"

static GByteArray *archive;
static const char *told;

static void add(NsEntry entry, const char *content)
{
    if (!archive)
        archive = g_byte_array_new();
    ns_entry_put(archive, &entry);
    g_byte_array_append(archive, (const uint8_t *)content, (guint)strlen(content));
}

static void add_file(const char *path, const char *content)
{
    add((NsEntry){ NS_ENTRY_FILE, path, 0644, .size = strlen(content) }, content);
}

static void add_link(const char *path, const char *target)
{
    add((NsEntry){ NS_ENTRY_LINK, path, .text = target }, "");
}

static void take_notice(void *unused, const char *text)
{
    told = test_keep(g_strconcat(told, text, "\n", NULL));
}

/* Publishes what has been added, as an archive that is said to have this size. */
static bool publish_as(uint64_t size)
{
    g_autoptr(GByteArray) tape = g_steal_pointer(&archive);
    g_autoptr(NsChannel) channel = tape_channel(tape);
    g_autoptr(NsPublisher) publisher = ns_publisher_new(7, test_path("job"), take_notice, NULL);
    g_autoptr(GError) error = NULL;
    g_mkdir_with_parents(test_path("job"), 0755);
    told = "";
    bool published = ns_publisher_take(publisher, &(NsReturn){ 1, { 3, 3 }, size }, channel, &error) &&
                     ns_publisher_sync(publisher, &error);
    ck_assert(published == !error);
    return published;
}

static bool publish(void)
{
    return publish_as(archive->len);
}

/* All but the folders, with an @ after each link. */
static const char *listing(void)
{
    NsBytes found =
        test_run(TEXTS("sh\0-c\0find . -type l -printf '%P@\\n' -o -type f -printf '%P\\n' | sort | xargs"));
    return g_strchomp((char *)found.data);
}

TEST(a_path_that_leads_outside_fails_the_archive)
{
    const char *paths[] = { "../x", "a/../../x", test_path("x"), "", ".", ".." };
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        for (NsEntryType type = NS_ENTRY_FILE; type < NS_ENTRY_TYPES; type++) {
            add((NsEntry){ type, paths[i], 0755, .text = "target" }, "");
            ck_assert(!publish());
        }
    }
    ck_assert_str_eq(listing(), "");
    ck_assert(!g_file_test(test_path("x"), G_FILE_TEST_EXISTS));
}

TEST(a_link_that_leads_outside_is_left_out_and_named)
{
    add_link("up", "..");
    add_link("far", test_path("."));
    add_link("a/top", "..");
    add_link("a/beyond", "top/..");
    ck_assert(publish());
    ck_assert_str_eq(listing(), "job/a/top@");
    ck_assert(strstr(told, "up was not") && strstr(told, "far was not") && strstr(told, "a/beyond was not"));
}

TEST(a_link_cannot_gain_height_by_being_put_through_another)
{
    add_link("a/top", "..");
    add_link("a/top/up", "../..");
    ck_assert(publish());
    ck_assert_str_eq(listing(), "job/a/top@ job/nodesense-7/a/top/up@");
}

TEST(nothing_is_written_through_a_link_that_was_there)
{
    test_write("outside/file", "old");
    test_link("job/folder", "../outside");
    test_link("job/file", "../outside/file");
    add_file("folder/file", "new");
    add_file("file", "new");
    ck_assert(publish());
    ck_assert_str_eq(listing(),
                     "job/file job/file.~1~@ job/folder@ job/nodesense-7/folder/file outside/file");

    test_link("job/nodesense-7/other", "../../outside");
    test_link("job/other", "../outside");
    add_file("other/file", "new");
    ck_assert(!publish());
    ck_assert_str_eq(test_read("outside/file"), "old");
}

TEST(an_archive_that_is_cut_anywhere_leaves_the_old_file_and_no_draft)
{
    test_write("job/file", "old");
    for (guint size = 1;; size++) {
        add_file("file", "new content");
        guint whole = archive->len;
        if (size == whole)
            break;
        g_byte_array_set_size(archive, size);
        ck_assert(!publish_as(size % 2 ? whole : size));
        ck_assert_str_eq(listing(), "job/file");
        ck_assert_str_eq(test_read("job/file"), "old");
    }
    ck_assert(publish());
    ck_assert_str_eq(test_read("job/file"), "new content");
    ck_assert_str_eq(test_read("job/file.~1~"), "old");
}

TEST(a_file_cannot_claim_more_than_the_archive_holds_or_a_special_mode)
{
    add((NsEntry){ NS_ENTRY_FILE, "file", 0644, .size = UINT64_MAX }, "short");
    ck_assert(!publish());
    add((NsEntry){ NS_ENTRY_FILE, "file", 04755 }, "");
    ck_assert(!publish());
    ck_assert_str_eq(listing(), "");
}

TEST(publishing_an_archive_again_changes_nothing)
{
    for (int round = 0; round < 2; round++) {
        add((NsEntry){ NS_ENTRY_FOLDER, "locked", 0555 }, "");
        add_file("locked/file", "content");
        add_link("link", "locked");
        ck_assert(publish());
        ck_assert_str_eq(told, "");
        ck_assert_str_eq(listing(), "job/link@ job/locked/file");
    }
}

TEST(files_of_one_name_are_all_kept)
{
    add_file("file", "one");
    add_file("file", "two");
    add_file("file", "three");
    ck_assert(publish());
    ck_assert_str_eq(test_read("job/file"), "one");
    ck_assert_str_eq(test_read("job/file.unit-3"), "two");
    ck_assert_str_eq(test_read("job/file.unit-3.unit-3"), "three");
}

TEST(a_file_and_a_folder_never_replace_each_other)
{
    test_write("job/folder/old", "");
    test_write("job/file", "");
    add_file("folder", "new");
    add_file("file/new", "new");
    ck_assert(publish());
    ck_assert_str_eq(listing(), "job/file job/folder/old job/nodesense-7/file/new job/nodesense-7/folder");
}

TEST(a_file_with_the_longest_name_can_replace_an_old_one)
{
    const char *name = test_keep(g_strnfill(255, 'x'));
    add_file(name, "old");
    ck_assert(publish());
    add_file(name, "new");
    ck_assert(publish());
    ck_assert_str_eq((const char *)test_run(TEXTS("sh\0-c\0grep -rh . job | sort")).data, "new\nold\n");
}
