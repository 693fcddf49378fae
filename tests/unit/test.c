#include "tests/unit/test.h"

#include "common/tree.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIMEOUT 120 /* seconds: only there to end a test that hangs */

static GPtrArray *registered; /* const TTest *const * */
static uint32_t seed = 1;
static char *root;

static struct {
    GPtrArray *kept;
    GRand *random;
    char *folder;
} current;

void test_register(const TTest *const *test)
{
    if (!registered) {
        setenv("G_SLICE", "always-malloc", 1); /* or LeakSanitizer could not see into GLib's containers */
        registered = g_ptr_array_new();
    }
    g_ptr_array_add(registered, (void *)test);
}

const char *test_keep(char *text)
{
    g_ptr_array_add(current.kept, text);
    return text;
}

const char *test_show(NsTexts texts)
{
    GString *shown = g_string_new(NULL);
    NS_FOR_EACH_TEXT (text, texts)
        g_string_append_printf(shown, "[%s]", text);
    return test_keep(g_string_free(shown, FALSE));
}

const char *test_path(const char *name)
{
    if (!current.folder)
        current.folder = g_mkdtemp(g_build_filename(root, "XXXXXX", NULL));
    ck_assert_ptr_nonnull(current.folder);
    return test_keep(g_build_filename(current.folder, name, NULL));
}

static const char *path_with_parents(const char *name)
{
    ck_assert_int_eq(g_mkdir_with_parents(test_keep(g_path_get_dirname(test_path(name))), 0755), 0);
    return test_path(name);
}

void test_write(const char *name, const char *content)
{
    ck_assert(g_file_set_contents(path_with_parents(name), content, -1, NULL));
}

void test_link(const char *name, const char *target)
{
    ck_assert_int_eq(symlink(target, path_with_parents(name)), 0);
}

const char *test_read(const char *name)
{
    char *content;
    return g_file_get_contents(test_path(name), &content, NULL, NULL) ? test_keep(content) : "(missing)";
}

GRand *test_random(void)
{
    return current.random;
}

double test_between(double least, double most)
{
    return g_rand_double_range(current.random, least, most);
}

uint32_t test_below(uint64_t limit)
{
    return (uint32_t)g_rand_int_range(current.random, 0, (int32_t)limit);
}

const char *test_random_text(const char *const *pieces, unsigned most)
{
    GString *text = g_string_new(NULL);
    for (unsigned left = test_below(most + 1); left; left--) {
        if (test_below(5))
            g_string_append(text, pieces[test_below(g_strv_length((char **)pieces))]);
        else
            g_string_append_c(text, (char)(1 + test_below(255)));
    }
    return test_keep(g_string_free(text, FALSE));
}

NsBytes test_run(NsTexts command)
{
    g_autofree const char **words = ns_texts_vector(command);
    g_auto(NsFd) out = -1;
    GPid child;
    int status;
    char *printed;
    gsize size;
    g_auto(GStrv) environment = g_environ_setenv(NULL, "PATH", "/usr/bin:/bin", TRUE);
    ck_assert(g_spawn_async_with_pipes(test_path("."), (char **)words, environment,
                                       G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child,
                                       NULL, &out, NULL, NULL));
    g_autoptr(GIOChannel) channel = g_io_channel_unix_new(out);
    g_io_channel_set_encoding(channel, NULL, NULL);
    ck_assert_int_eq(g_io_channel_read_to_end(channel, &printed, &size, NULL), G_IO_STATUS_NORMAL);
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    EXPECT(status == 0, "status %d from %.2000s", status, test_show(command));
    return (NsBytes){ (const uint8_t *)test_keep(printed), size };
}

static void set_up(void)
{
    current.kept = g_ptr_array_new_with_free_func(g_free);
    current.random = g_rand_new_with_seed(seed);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
}

static void tear_down(void)
{
    g_clear_pointer(&current.kept, g_ptr_array_unref);
    g_clear_pointer(&current.random, g_rand_free);
    g_clear_pointer(&current.folder, g_free);
}

/* tests/unit/test_pace.c holds the suite "pace". */
static const char *suite_name(const TTest *test)
{
    g_autofree char *name = g_path_get_basename(test->file);
    name[strlen(name) - strlen(".c")] = '\0';
    return g_intern_string(name + strlen("test_"));
}

static SRunner *gather_suites(void)
{
    SRunner *runner = srunner_create(NULL);
    g_autoptr(GHashTable) suites = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < registered->len; i++) {
        const TTest *test = *(const TTest *const *)g_ptr_array_index(registered, i);
        const char *name = suite_name(test);
        if (!g_hash_table_contains(suites, name)) {
            g_hash_table_insert(suites, (void *)name, suite_create(name));
            srunner_add_suite(runner, g_hash_table_lookup(suites, name));
        }
        TCase *tcase = tcase_create(test->name);
        tcase_add_checked_fixture(tcase, set_up, tear_down);
        tcase_set_timeout(tcase, TIMEOUT);
        tcase_add_test(tcase, test);
        suite_add_tcase(g_hash_table_lookup(suites, name), tcase);
    }
    return runner;
}

int main(void)
{
    if (g_getenv("NS_TEST_SEED"))
        seed = (uint32_t)g_ascii_strtoull(g_getenv("NS_TEST_SEED"), NULL, 10);
    root = g_dir_make_tmp("nodesense-unit-XXXXXX", NULL);
    if (!root) {
        perror("cannot make a temporary folder");
        return EXIT_FAILURE;
    }
    SRunner *runner = gather_suites();
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    if (!passed)
        printf("To repeat this run, set NS_TEST_SEED=%u\n", seed);
    srunner_free(runner);
    ns_remove_tree(root);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
