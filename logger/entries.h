/* The meaning of a table's rows, whichever format held them: each is an event or a spell of one node. */
#pragma once

#include "logger/columns.h"

/* A row's text in one column; "" if it has none there. It need last only until the next call. */
typedef const char *NsCell(const void *row, size_t index);

typedef struct NsEntries NsEntries;

NsEntries *ns_entries_new(NsLog *log, NsCell *cell);
void ns_entries_free(NsEntries *entries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsEntries, ns_entries_free)

/* Before the first row, and again if columns are added. */
bool ns_entries_set_header(NsEntries *entries, const GPtrArray *header, GError **error);

/* The log's `line` must be the row's. */
bool ns_entries_take(NsEntries *entries, const void *row, GError **error);

/* After the last row. Refuses numbers that are unlikely to be seconds, unless their unit was given. */
bool ns_entries_finish(NsEntries *entries, GError **error);
