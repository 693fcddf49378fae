#include "daemon/schema.h"
#include "tests/unit/test.h"

#define CREATE "CREATE TABLE pets (name TEXT); INSERT INTO pets VALUES ('cat')"
#define EXTEND "ALTER TABLE pets ADD COLUMN legs INTEGER DEFAULT 4"
#define SCRIPTS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static NsDatabase *open_database(void)
{
    NsDatabase *database = ns_database_open(test_path("head.db"), true, NULL);
    ck_assert_ptr_nonnull(database);
    return database;
}

static bool migrate(const char *const *scripts, GError **error)
{
    g_autoptr(NsDatabase) database = open_database();
    return ns_schema_apply(database, scripts, error);
}

static uint64_t ask(const char *sql)
{
    g_autoptr(NsDatabase) database = open_database();
    uint64_t answer = ns_database_int(database, sql, NS_NO_VALUES);
    ck_assert_msg(ns_database_check(database, NULL), "%s fails", sql);
    return answer;
}

static const char *file_digest(void)
{
    return (const char *)test_run(TEXTS("cksum\0head.db")).data;
}

static void expect_refused_untouched(const char *const *scripts, const char *cause)
{
    const char *before = file_digest();
    g_autoptr(GError) error = NULL;
    ck_assert(!migrate(scripts, &error));
    ck_assert_msg(strstr(error->message, cause), "%s", error->message);
    ck_assert_str_eq(file_digest(), before);
}

TEST(a_new_database_gets_the_heads_tables_and_durable_commits)
{
    ck_assert(migrate(ns_schema_migrations, NULL));
    ck_assert_uint_eq(ask("PRAGMA user_version"), g_strv_length((char **)ns_schema_migrations));
    ck_assert_uint_eq(ask("SELECT count(*) FROM jobs"), 0);
    g_autoptr(NsDatabase) database = open_database();
    ns_database_script(database, "PRAGMA synchronous = OFF");
    ck_assert(ns_schema_apply(database, ns_schema_migrations, NULL));
    ck_assert_uint_eq(ns_database_int(database, "PRAGMA synchronous", NS_NO_VALUES), 2); /* FULL */
    ck_assert(ask("SELECT journal_mode = 'wal' FROM pragma_journal_mode"));
}

TEST(an_upgrade_runs_only_the_new_scripts_and_keeps_the_data)
{
    ck_assert(migrate(SCRIPTS(CREATE), NULL));
    ck_assert(migrate(SCRIPTS(CREATE, EXTEND), NULL));
    ck_assert(migrate(SCRIPTS(CREATE, EXTEND), NULL));
    ck_assert_uint_eq(ask("PRAGMA user_version"), 2);
    ck_assert_uint_eq(ask("SELECT sum(legs) FROM pets WHERE name = 'cat'"), 4);
}

TEST(an_upgrade_that_fails_half_way_changes_nothing)
{
    ck_assert(migrate(SCRIPTS(CREATE), NULL));
    expect_refused_untouched(SCRIPTS(CREATE, EXTEND, "DELETE FROM pets; DROP TABLE missing"), "missing");
    ck_assert(migrate(SCRIPTS(CREATE, EXTEND), NULL));
    ck_assert_uint_eq(ask("SELECT sum(legs) FROM pets"), 4);
}

TEST(a_newer_database_is_refused_untouched)
{
    ck_assert(migrate(SCRIPTS(CREATE, EXTEND), NULL));
    expect_refused_untouched(SCRIPTS(CREATE), "upgrade nsplannerd");
}

TEST(another_programs_database_is_refused_untouched)
{
    ask("CREATE TABLE theirs (x)");
    expect_refused_untouched(ns_schema_migrations, "not that of a nodesense head");
}

TEST(a_file_that_is_no_database_is_refused_untouched)
{
    ck_assert(g_file_set_contents(test_path("head.db"), test_keep(g_strnfill(5000, 'x')), -1, NULL));
    expect_refused_untouched(ns_schema_migrations, "head.db");
}
