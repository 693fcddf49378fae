/* Reads other people's logs of nodes going up and down. docs/logs.md describes the formats. */
#pragma once

#include "common/error.h"
#include "logger/history.h"

#define NS_MAX_LOG (1U << 30) /* bytes */

/* What a column of a table can hold. */
typedef enum {
    NS_COLUMN_NODE,
    NS_COLUMN_TIME,
    NS_COLUMN_STATE,
    NS_COLUMN_START,
    NS_COLUMN_END,
    NS_COLUMN_DURATION,
    NS_COLUMN_CAUSE,
    NS_COLUMN_SITE,
    NS_COLUMNS
} NsLogColumn;

/* Each is the text of an option as the user typed it, or NULL. Errors name these options. */
typedef struct {
    char *from;
    char *columns[NS_COLUMNS];
    char *up_states, *down_states;
    char *time_unit, *duration_unit, *time_origin, *date_order, *time_zone;
    char *node_name;
    char *nodes, *nodes_file, *node_count;
    char *observed_from, *until;
} NsImportOptions;

/* Reads the file, or stdin for "-". Every timeline has an event, and none after the history's end. What was
 * assumed, merged or left out is in the history's notes. */
NsHistory *ns_import(const char *path, const NsImportOptions *options, GError **error);
