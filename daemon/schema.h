/* The head's tables, and the way from each version of them to the next. */
#pragma once

#include "daemon/database.h"

/* Script n takes a database from version n to n + 1. The list ends with NULL. A released script never
 * changes: a change to the tables is a new script. */
extern const char *const ns_schema_migrations[];

/* Brings the database up to the last version, all or nothing, and sets it up for durable commits. A
 * database that is newer, or is not ours, is refused untouched. */
bool ns_schema_apply(NsDatabase *database, const char *const *migrations, GError **error);
