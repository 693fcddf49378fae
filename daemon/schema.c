#include "daemon/schema.h"

#define APPLICATION_ID 0x6e736864 /* "nshd" */

/* Times are Unix seconds. Units count from 0, and a span of them is [first, end). States, causes and
 * outcomes are the numbers of NsStepState, NsCause and NsOutcome. */
const char *const ns_schema_migrations[] = {
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value) WITHOUT ROWID;"
    "CREATE TABLE tokens (digest TEXT PRIMARY KEY, expires REAL NOT NULL) WITHOUT ROWID;"

    "CREATE TABLE nodes (id INTEGER PRIMARY KEY, name TEXT NOT NULL, key TEXT UNIQUE, site TEXT,"
    "  cpus INTEGER NOT NULL DEFAULT 0, remote INTEGER NOT NULL DEFAULT 0, joined REAL,"
    "  journal INTEGER NOT NULL DEFAULT 0, seed TEXT, forgotten INTEGER NOT NULL DEFAULT 0,"
    "  token TEXT, drained INTEGER NOT NULL DEFAULT 0, revoked INTEGER NOT NULL DEFAULT 0);"
    "CREATE UNIQUE INDEX nodes_by_name ON nodes (name) WHERE NOT forgotten;"
    "CREATE TABLE events (id INTEGER PRIMARY KEY, node INTEGER NOT NULL, time REAL NOT NULL,"
    "  cause INTEGER NOT NULL, source INTEGER NOT NULL);"
    "CREATE INDEX events_by_node ON events (node, time);"
    "CREATE TABLE former_sizes (node INTEGER NOT NULL, until REAL NOT NULL, cpus INTEGER NOT NULL);"

    /* Slot-seconds in an hour since 1970, and the stretch of it that they fell into. */
    "CREATE TABLE usage (hour INTEGER, node INTEGER, first REAL NOT NULL, last REAL NOT NULL,"
    "  useful REAL NOT NULL, lost REAL NOT NULL, staging REAL NOT NULL, copied REAL NOT NULL,"
    "  PRIMARY KEY (hour, node)) WITHOUT ROWID;"

    "CREATE TABLE jobs (id INTEGER PRIMARY KEY, key INTEGER NOT NULL, uid INTEGER NOT NULL,"
    "  user TEXT NOT NULL, name TEXT NOT NULL, submitted REAL NOT NULL, spec BLOB NOT NULL,"
    "  UNIQUE (uid, key));"
    "CREATE INDEX jobs_by_user ON jobs (uid);"
    "CREATE INDEX jobs_by_name ON jobs (name) WHERE name != '';"

    /* This row changes with most commits, so what is large and fixed stands apart. flow/memory.c explains a
       home and a lineage. */
    "CREATE TABLE standings (job INTEGER PRIMARY KEY, state INTEGER, units INTEGER, done INTEGER,"
    "  failed INTEGER, steps INTEGER, steps_done INTEGER, steps_failed INTEGER, blocked INTEGER,"
    "  reused INTEGER, remade INTEGER, foiled_by INTEGER, started REAL, finished REAL,"
    "  kept_files INTEGER NOT NULL DEFAULT 0," /* returned, and not fetched */
    "  kept_bytes INTEGER NOT NULL DEFAULT 0,"
    "  fetched INTEGER NOT NULL DEFAULT 0," /* the last of its returns that has been */
    "  fetched_at REAL,"                    /* NULL once all of those are collected */
    "  home INTEGER, lineage INTEGER, superseded REAL);"
    "CREATE INDEX fetched_jobs ON standings (fetched_at) WHERE fetched_at IS NOT NULL;"
    "CREATE INDEX unfinished_jobs ON standings (job) WHERE finished IS NULL;"
    "CREATE INDEX jobs_by_home ON standings (home) WHERE home IS NOT NULL;"
    "CREATE TABLE commands (job INTEGER PRIMARY KEY, spec BLOB NOT NULL, unit_values BLOB NOT NULL,"
    "  unit_inputs BLOB NOT NULL);"
    "CREATE TABLE deleted (job INTEGER PRIMARY KEY, home INTEGER);" /* until its rows are gone */

    /* A job's workflow, and then what each of its steps has added. */
    "CREATE TABLE parts (id INTEGER PRIMARY KEY, job INTEGER NOT NULL, maker INTEGER, steps BLOB NOT NULL);"
    "CREATE INDEX parts_by_job ON parts (job);"

    /* A step gets its row when its turn comes, and another each time that it must make a lost file again. */
    "CREATE TABLE steps (id INTEGER PRIMARY KEY, job INTEGER NOT NULL, place INTEGER NOT NULL, name TEXT,"
    "  origin INTEGER, state INTEGER NOT NULL, done INTEGER NOT NULL, failed INTEGER NOT NULL,"
    "  renewal INTEGER NOT NULL, key BLOB);"
    "CREATE INDEX steps_by_job ON steps (job, place);"

    /* What a workflow's subtask has made, or had from an earlier job. A pack's id is that of its attempt, and
       data that is NULL is in a file. */
    "CREATE TABLE made (job INTEGER NOT NULL, step INTEGER NOT NULL, end INTEGER NOT NULL,"
    "  pack INTEGER NOT NULL, portions BLOB NOT NULL, PRIMARY KEY (job, step, end)) WITHOUT ROWID;"
    "CREATE INDEX made_by_pack ON made (pack) WHERE pack != 0;"
    "CREATE TABLE packs (id INTEGER PRIMARY KEY, job INTEGER NOT NULL, data BLOB);"

    /* Each unit is in exactly one span, attempt that succeeded, or assignment and its copies. */
    "CREATE TABLE spans (step INTEGER, end INTEGER, first INTEGER NOT NULL, failed INTEGER NOT NULL,"
    "  tries INTEGER NOT NULL, node INTEGER NOT NULL, attempt INTEGER NOT NULL,"
    "  PRIMARY KEY (step, end)) WITHOUT ROWID;"
    "CREATE INDEX failed_spans ON spans (step, end) WHERE failed;"
    "CREATE TABLE assignments (id INTEGER PRIMARY KEY, step INTEGER NOT NULL, first INTEGER NOT NULL,"
    "  end INTEGER NOT NULL, tries INTEGER NOT NULL, node INTEGER NOT NULL, incarnation INTEGER NOT NULL,"
    "  assigned REAL NOT NULL);"

    /* A stream that is NULL is in a file. One that is shorter than its size is the end of it. */
    "CREATE TABLE attempts (id INTEGER PRIMARY KEY, step INTEGER NOT NULL, first INTEGER NOT NULL,"
    "  end INTEGER NOT NULL, node INTEGER NOT NULL, outcome INTEGER NOT NULL, status INTEGER NOT NULL,"
    "  ended REAL NOT NULL, elapsed REAL NOT NULL, message TEXT NOT NULL,"
    "  stdout_size INTEGER NOT NULL, stderr_size INTEGER NOT NULL, stdout BLOB, stderr BLOB);"
    "CREATE UNIQUE INDEX results ON attempts (step, end) WHERE outcome = 0;"
    "CREATE INDEX problems ON attempts (step) WHERE outcome != 0;"

    "CREATE TABLE shares (step INTEGER, node INTEGER, subtasks INTEGER NOT NULL, units INTEGER NOT NULL,"
    "  seconds REAL NOT NULL, startup REAL, per_unit REAL, send_time REAL NOT NULL,"
    "  return_time REAL NOT NULL, sent INTEGER NOT NULL, returned INTEGER NOT NULL,"
    "  PRIMARY KEY (step, node)) WITHOUT ROWID;"

    /* What has been learned of a command or of a node; the other is 0. */
    "CREATE TABLE lessons (id INTEGER PRIMARY KEY, signature INTEGER NOT NULL, node INTEGER NOT NULL,"
    "  level REAL NOT NULL, variance REAL NOT NULL, startup REAL, spread REAL NOT NULL,"
    "  bytes REAL NOT NULL, change REAL NOT NULL, UNIQUE (node, "
    "signature));"

    /* An intake is the inputs of one submission. It uses blobs, which lie in the segment of the intake that
     * first brought them. */
    "CREATE TABLE intakes (id INTEGER PRIMARY KEY, uid INTEGER NOT NULL, job INTEGER UNIQUE);"
    "CREATE TABLE uses (intake INTEGER, digest BLOB, uid INTEGER NOT NULL, PRIMARY KEY (intake, digest))"
    "  WITHOUT ROWID;"
    "CREATE INDEX uses_by_digest ON uses (digest);"
    "CREATE TABLE content (uid INTEGER, digest BLOB, segment INTEGER NOT NULL, offset INTEGER NOT NULL,"
    "  size INTEGER NOT NULL, PRIMARY KEY (uid, digest)) WITHOUT ROWID;"
    "CREATE INDEX content_by_segment ON content (segment);"

    /* The archives of attempts that succeeded. Data that is NULL is in a file. With no attempt, it is the
       portions of a workflow's final files. */
    "CREATE TABLE returns (id INTEGER PRIMARY KEY AUTOINCREMENT, job INTEGER NOT NULL,"
    "  first INTEGER NOT NULL, end INTEGER NOT NULL, attempt INTEGER NOT NULL, files INTEGER NOT NULL,"
    "  size INTEGER NOT NULL, data BLOB);"
    "CREATE INDEX returns_by_job ON returns (job);",
    NULL,
};

bool ns_schema_apply(NsDatabase *database, const char *const *migrations, GError **error)
{
    unsigned latest = g_strv_length((char **)migrations);
    unsigned version = (unsigned)ns_database_int(database, "PRAGMA user_version", NS_NO_VALUES);
    bool ours = ns_database_int(database, "PRAGMA application_id", NS_NO_VALUES) == APPLICATION_ID;
    bool empty = !ns_database_int(database, "SELECT count(*) FROM sqlite_schema", NS_NO_VALUES);
    if (!ns_database_check(database, error))
        return false;
    if (!ours && !empty)
        return ns_fail(error, NS_ERROR_USAGE,
                       "the database in the state folder is not that of a nodesense head");
    if (version > latest)
        return ns_fail(
            error, NS_ERROR_USAGE,
            "the database has schema version %u, and this release knows up to %u; upgrade nsplannerd",
            version, latest);
    /* With a write-ahead log, only FULL survives a power cut. */
    ns_database_script(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                                 "PRAGMA journal_size_limit = 67108864");
    if (version < latest) {
        g_autofree char *stamp = g_strdup_printf(
            "PRAGMA application_id = %d; PRAGMA user_version = %u; COMMIT", APPLICATION_ID, latest);
        ns_database_script(database, "BEGIN IMMEDIATE");
        for (; version < latest; version++)
            ns_database_script(database, migrations[version]);
        ns_database_script(database, stamp);
    }
    return ns_database_check(database, error);
}
