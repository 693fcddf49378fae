/* Which columns of a table hold what: as the options say, or else by their usual names. */
#pragma once

#include "logger/log.h"

#define NS_MOST_PARTS 4

typedef struct {
    size_t count; /* 0 if the table lacks it; more than 1 if several columns make up the value */
    size_t at[NS_MOST_PARTS];
    bool plain; /* it has the very name that the manual gives */
} NsPlace;

/* How many of the things that a log needs this header names. */
unsigned ns_columns_score(const NsImportOptions *options, const GPtrArray *header);

/* Fills in a place for each NsLogColumn. There is then a time and a state, or a start and an end or a
 * duration, but not both; and a node, unless the options name the only one. */
bool ns_columns_choose(const NsLog *log, const GPtrArray *header, NsPlace *places, GError **error);
