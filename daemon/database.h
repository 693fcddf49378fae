/* SQLite connections with typed parameters and cached statements. One thread uses one at a time. */
#pragma once

#include "common/bytes.h"
#include "common/error.h"

#include <sqlite3.h>

typedef struct {
    enum {
        NS_VALUE_NULL,
        NS_VALUE_INT,
        NS_VALUE_REAL,
        NS_VALUE_TEXT,
        NS_VALUE_BLOB,
        NS_VALUE_SHARED
    } type;
    union {
        int64_t integer;
        double real; /* NaN is NULL */
        const char *text;
        NsBytes blob;
        GBytes *shared; /* a blob that is too large to copy */
    };
} NsValue;

typedef struct {
    const NsValue *at;
    size_t count;
} NsValues;

#define NS_NULL ((NsValue){ .type = NS_VALUE_NULL })
#define NS_INT(number) ((NsValue){ NS_VALUE_INT, .integer = (int64_t)(number) })
#define NS_REAL(number) ((NsValue){ NS_VALUE_REAL, .real = (number) })
#define NS_TEXT(string) ((NsValue){ NS_VALUE_TEXT, .text = (string) })
#define NS_BLOB(bytes) ((NsValue){ NS_VALUE_BLOB, .blob = (bytes) })
#define NS_SHARED(bytes) ((NsValue){ NS_VALUE_SHARED, .shared = (bytes) })
#define NS_VALUES(...) \
    ((NsValues){ (const NsValue[]){ __VA_ARGS__ }, \
                 sizeof((const NsValue[]){ __VA_ARGS__ }) / sizeof(NsValue) })
#define NS_NO_VALUES ((NsValues){ NULL, 0 })

typedef struct NsDatabase NsDatabase;

/* Only one connection may write, because that one also runs every checkpoint. */
NsDatabase *ns_database_open(const char *path, bool writer, GError **error);
void ns_database_close(NsDatabase *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsDatabase, ns_database_close)

/* An error makes every later call do nothing, until ns_database_check reports and clears it. */
bool ns_database_check(NsDatabase *database, GError **error);

/* Whether the latest error was for lack of space. */
bool ns_database_was_full(const NsDatabase *database);

/* Reads all of it, and fails if it is damaged. */
bool ns_database_verify(NsDatabase *database, GError **error);

/* Runs several statements, and keeps none. */
void ns_database_script(NsDatabase *database, const char *sql);

/* In the next two, `sql` must be a static string. The values must outlive the rows. */
void ns_database_run(NsDatabase *database, const char *sql, NsValues values);

typedef struct NsRows NsRows;
NsRows *ns_database_query(NsDatabase *database, const char *sql, NsValues values);
bool ns_rows_next(NsRows *rows);
void ns_rows_end(NsRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsRows, ns_rows_end)

/* Each takes the next column of the row. NULL gives 0, NaN or an empty value. Texts and blobs are valid
 * until the next row. */
uint64_t ns_rows_int(NsRows *rows);
double ns_rows_real(NsRows *rows);
const char *ns_rows_text(NsRows *rows);
NsBytes ns_rows_blob(NsRows *rows);
GBytes *ns_rows_copy_blob(NsRows *rows);

/* The first column of the first row, or 0. */
uint64_t ns_database_int(NsDatabase *database, const char *sql, NsValues values);

/* Makes the reads in between see one state. Keep it short: it holds back checkpoints. */
void ns_database_begin_reading(NsDatabase *database);
bool ns_database_end_reading(NsDatabase *database, GError **error);
