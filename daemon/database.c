#include "daemon/database.h"

#include <errno.h>
#include <math.h>

struct NsDatabase {
    sqlite3 *connection;
    char *path;
    GHashTable *statements; /* SQL, by address -> NsRows */
    GError *error;
    bool full; /* that was its cause */
};

struct NsRows {
    NsDatabase *database;
    sqlite3_stmt *statement; /* NULL if it could not be prepared */
    int column;
};

static bool note(NsDatabase *database, int status)
{
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE || database->error)
        return !database->error;
    int cause = status == SQLITE_IOERR ? sqlite3_system_errno(database->connection) : 0;
    database->full = status == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT;
    return ns_fail(&database->error, NS_ERROR_FAILED, "%s: %s%s", database->path,
                   database->full ? "the disk is full" : sqlite3_errmsg(database->connection),
                   status == SQLITE_CORRUPT || status == SQLITE_NOTADB
                       ? "; `nsctl restore` puts a backup in its place"
                       : "");
}

static void free_rows(void *data)
{
    NsRows *rows = data;
    sqlite3_finalize(rows->statement);
    g_free(rows);
}

NsDatabase *ns_database_open(const char *path, bool writer, GError **error)
{
    g_autoptr(NsDatabase) database = g_new0(NsDatabase, 1);
    database->path = g_strdup(path);
    database->statements = g_hash_table_new_full(NULL, NULL, NULL, free_rows);
    int flags = writer ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    if (note(database, sqlite3_open_v2(path, &database->connection, flags | SQLITE_OPEN_NOMUTEX, NULL)))
        sqlite3_busy_timeout(database->connection, 60000);
    return ns_database_check(database, error) ? g_steal_pointer(&database) : NULL;
}

void ns_database_close(NsDatabase *database)
{
    g_hash_table_unref(database->statements);
    sqlite3_close(database->connection);
    g_clear_error(&database->error);
    g_free(database->path);
    g_free(database);
}

bool ns_database_check(NsDatabase *database, GError **error)
{
    if (!database->error)
        return true;
    if (database->connection && !sqlite3_get_autocommit(database->connection))
        sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    g_propagate_error(error, g_steal_pointer(&database->error));
    return false;
}

bool ns_database_was_full(const NsDatabase *database)
{
    return database->full;
}

bool ns_database_verify(NsDatabase *database, GError **error)
{
    g_autoptr(NsRows) rows = ns_database_query(database, "PRAGMA integrity_check(1)", NS_NO_VALUES);
    const char *finding = ns_rows_next(rows) ? ns_rows_text(rows) : "ok";
    if (!g_str_equal(finding, "ok"))
        return ns_fail(error, NS_ERROR_FAILED, "%s is damaged: %s", database->path,
                       strrchr(finding, '\n') ? strrchr(finding, '\n') + 1 : finding);
    return ns_database_check(database, error);
}

void ns_database_script(NsDatabase *database, const char *sql)
{
    if (!database->error)
        note(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

static int bind_blob(sqlite3_stmt *statement, int index, NsBytes blob)
{
    return sqlite3_bind_blob64(statement, index, blob.size ? (const void *)blob.data : "", blob.size,
                               SQLITE_STATIC);
}

static int bind_value(sqlite3_stmt *statement, int index, const NsValue *value)
{
    switch (value->type) {
    case NS_VALUE_INT:
        return sqlite3_bind_int64(statement, index, value->integer);
    case NS_VALUE_REAL:
        return sqlite3_bind_double(statement, index, value->real);
    case NS_VALUE_TEXT:
        return sqlite3_bind_text(statement, index, value->text, -1, SQLITE_STATIC);
    case NS_VALUE_BLOB:
        return bind_blob(statement, index, value->blob);
    case NS_VALUE_SHARED:
        return bind_blob(statement, index, ns_bytes_of(value->shared));
    default:
        return sqlite3_bind_null(statement, index);
    }
}

NsRows *ns_database_query(NsDatabase *database, const char *sql, NsValues values)
{
    NsRows *rows = g_hash_table_lookup(database->statements, sql);
    if (!rows) {
        rows = g_new0(NsRows, 1);
        rows->database = database;
        g_hash_table_insert(database->statements, (void *)sql, rows);
    }
    if (!rows->statement && !database->error)
        note(database, sqlite3_prepare_v3(database->connection, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                          &rows->statement, NULL));
    for (size_t i = 0; i < values.count && !database->error; i++)
        note(database, bind_value(rows->statement, (int)i + 1, &values.at[i]));
    return rows;
}

bool ns_rows_next(NsRows *rows)
{
    if (rows->database->error)
        return false;
    int status = sqlite3_step(rows->statement);
    rows->column = 0;
    return note(rows->database, status) && status == SQLITE_ROW;
}

void ns_rows_end(NsRows *rows)
{
    sqlite3_reset(rows->statement);
}

void ns_database_run(NsDatabase *database, const char *sql, NsValues values)
{
    g_autoptr(NsRows) rows = ns_database_query(database, sql, values);
    ns_rows_next(rows);
}

uint64_t ns_database_int(NsDatabase *database, const char *sql, NsValues values)
{
    g_autoptr(NsRows) rows = ns_database_query(database, sql, values);
    return ns_rows_next(rows) ? ns_rows_int(rows) : 0;
}

uint64_t ns_rows_int(NsRows *rows)
{
    return (uint64_t)sqlite3_column_int64(rows->statement, rows->column++);
}

double ns_rows_real(NsRows *rows)
{
    int column = rows->column++;
    bool missing = sqlite3_column_type(rows->statement, column) == SQLITE_NULL;
    return missing ? NAN : sqlite3_column_double(rows->statement, column);
}

const char *ns_rows_text(NsRows *rows)
{
    const unsigned char *text = sqlite3_column_text(rows->statement, rows->column++);
    return text ? (const char *)text : "";
}

NsBytes ns_rows_blob(NsRows *rows)
{
    int column = rows->column++;
    const uint8_t *data = sqlite3_column_blob(rows->statement, column);
    return (NsBytes){ data, (size_t)sqlite3_column_bytes(rows->statement, column) };
}

GBytes *ns_rows_copy_blob(NsRows *rows)
{
    NsBytes blob = ns_rows_blob(rows);
    return g_bytes_new(blob.data, blob.size);
}

void ns_database_begin_reading(NsDatabase *database)
{
    ns_database_run(database, "BEGIN", NS_NO_VALUES);
}

bool ns_database_end_reading(NsDatabase *database, GError **error)
{
    ns_database_run(database, "COMMIT", NS_NO_VALUES);
    return ns_database_check(database, error);
}
