/* A report is a list of tables. The pages fill them, and each format prints them without knowing any. */
#pragma once

#include "analyzer/estimate.h"
#include "common/json.h"

#include <stddef.h>

/* All from NS_AS_NUMBER on are doubles, which are unknown unless finite. */
typedef enum {
    NS_AS_NAME,  /* const char *: a user's bytes, or NULL */
    NS_AS_WORDS, /* const char *: ours, or NULL */
    NS_AS_NAMES, /* GPtrArray * of names */
    NS_AS_FLAG,  /* bool */
    NS_AS_COUNT, /* uint64_t */
    NS_AS_NUMBER,
    NS_AS_DURATION,
    NS_AS_TIME,
    NS_AS_CORE_TIME,
    NS_AS_RATE,   /* a second */
    NS_AS_SHARE,  /* of 1 */
    NS_AS_CHANGE, /* of a share */
} NsFieldType;

enum {
    NS_FIELD_INTERVAL = 1, /* it is an NsInterval */
    NS_FIELD_WIDE = 2,     /* a terminal has no room for it */
    NS_FIELD_BRIEF = 4,    /* a terminal has no room for its interval */
    NS_FIELD_RARE = 8,     /* people see 0 as they see an unknown value */
    NS_FIELD_NONZERO = 16, /* a count that is unknown if it is 0 */
};

typedef struct {
    const char *key;   /* in JSON and CSV. A list of fields ends with NULL. */
    const char *title; /* NULL if it is not for people */
    NsFieldType type;
    unsigned offset; /* in a row */
    unsigned flags;
} NsField;

typedef struct NsTable NsTable;
typedef struct NsDocument NsDocument;
typedef void NsChart(GString *html, const NsDocument *document, const NsTable *table);

struct NsTable {
    const char *key;
    const char *title; /* NULL if it belongs under the title before */
    const NsField *fields;
    bool single;    /* it has one row, which is an object in JSON and a list of figures for people */
    NsChart *chart; /* or NULL */

    GPtrArray *rows;
    GPtrArray *shown; /* the rows that people see, in the order for them */
    GString *lead;    /* what they read first */
    GPtrArray *owned; /* what is freed with the table */
    GPtrArray *lists;
};

/* Copies the first five members. */
NsTable *ns_table_new(const NsTable *form);
void ns_table_free(void *table);

/* Each returns what lives as long as the table: a copy of the row, a text, an empty list. */
void *ns_table_add(NsTable *table, const void *row, size_t size);
const char *ns_table_words(NsTable *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
GPtrArray *ns_table_list(NsTable *table);

/* Adds a sentence to the lead. */
void ns_table_say(NsTable *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Shows people the first rows in this order, or in their own for NULL: `most` of them, or all if they are not
 * twice as many. The lead says if some are left out. */
void ns_table_show(NsTable *table, GCompareFunc order, guint most);

/* For an order: the larger number first. */
int ns_larger_first(double a, double b);

/* The NsFields for programs: each interval becomes KEY, KEY_low and KEY_high. */
GArray *ns_table_data_fields(const NsTable *table);

/* NULL if it is unknown. */
json_object *ns_field_data(const NsField *field, const void *row);

/* The fields for people that are known in some row that is shown, and have none of these flags. */
GPtrArray *ns_table_shown_fields(const NsTable *table, unsigned unwanted);

/* Printable UTF-8, or NULL if it is unknown. The second gives the interval alone. Free with g_free. */
char *ns_field_text(const NsField *field, const void *row);
char *ns_field_range(const NsField *field, const void *row);

bool ns_field_is_number(const NsField *field);
