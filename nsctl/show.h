/* The head's answers, laid out for people. */
#pragma once

#include "common/json.h"

typedef enum {
    NS_SHOW_TEXT,
    NS_SHOW_LONG_TEXT, /* cut to fit a terminal */
    NS_SHOW_ID,
    NS_SHOW_COUNT,
    NS_SHOW_DURATION,
    NS_SHOW_TIME,
    NS_SHOW_SIZE,
    NS_SHOW_RATE, /* bytes a second */
    NS_SHOW_RATIO,
    NS_SHOW_PERCENT, /* a part of 1 */
} NsShowAs;

typedef struct {
    const char *title, *key; /* a list of them ends with a NULL title */
    NsShowAs as;
} NsColumn;

/* One row for each object of the list. */
void ns_show_table(json_object *list, const NsColumn *columns);

/* A job's status, with what each node did. */
void ns_show_job(json_object *status);
void ns_show_job_title(json_object *status);

/* Prints the answer if JSON was asked for, and says whether it was. */
bool ns_show_json(bool wanted, json_object *answer);
