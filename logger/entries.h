/* The meaning of a table's rows, whichever format held them: each is an event or a spell of one node. */
#pragma once

#include "logger/columns.h"

/* A row's text in one column; "" if it has none there. */
typedef const char *NsCell(const void *row, size_t index);

typedef struct NsEntries NsEntries;

NsEntries *ns_entries_new(NsLog *log, const GPtrArray *header, NsCell *cell, GError **error);
void ns_entries_free(NsEntries *entries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsEntries, ns_entries_free)

/* The log's `line` must be the row's. */
bool ns_entries_take(NsEntries *entries, const void *row, GError **error);

/* After the last row. Refuses numbers that are unlikely to be seconds, unless their unit was given. */
bool ns_entries_finish(NsEntries *entries, GError **error);
