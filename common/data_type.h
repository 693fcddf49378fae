/* What a step promises of a file that it makes, or of its stdout. */
#pragma once

#include "common/bytes.h"
#include "common/error.h"

#define NS_MAX_ADDITION (1U << 20) /* bytes in a file of steps */

/* The numbers travel and are stored. */
typedef enum {
    NS_TYPE_BYTES,
    NS_TYPE_LINES, /* UTF-8 with no NUL, in lines that each end */
    NS_TYPE_JSON,
    NS_TYPE_JSON_LINES,
    NS_TYPE_STEPS, /* a workflow, whose steps join the job */
    NS_TYPE_NONE,  /* no file at all, but the end of a step for others to wait for */
    NS_TYPES
} NsDataType;

const char *ns_data_type_name(NsDataType type);

/* `what` names the place of the text in the error. */
bool ns_data_type_parse(const char *what, const char *text, NsDataType *type, GError **error);

/* The error says what is wrong and on which line, as in "line 3 is not JSON: ...". */
bool ns_data_type_check(NsDataType type, NsBytes data, GError **error);
