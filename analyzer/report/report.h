/* The report on a set of timelines, as text, CSV, JSON or HTML. It needs GSL. Times are Unix seconds. */
#pragma once

#include "common/error.h"
#include "logger/history.h"

#include <stdio.h>

typedef enum {
    NS_REPORT_TEXT,
    NS_REPORT_CSV,
    NS_REPORT_JSON,
    NS_REPORT_HTML,
    NS_REPORT_FORMATS
} NsReportFormat;

/* What one node's cores did in a period, in core-seconds. They do not overlap. */
typedef struct {
    double useful;  /* attempts whose result was taken */
    double lost;    /* attempts that were lost; counted into what the node cost */
    double copied;  /* attempts that another attempt beat */
    double staging; /* moving inputs and outputs */
    double running; /* attempts that have not ended */
} NsReportWork;

typedef struct {
    const char *subject; /* for the heading: a file's name, or the pool's */
    const NsHistory *history;

    /* The period runs from here to history->until; -INFINITY means from the first event. Actions, capacity,
     * shared outages and the chart of timelines are about the period. Estimates, curves, the week and the
     * forecast use the whole history. */
    double since;
    double horizon; /* seconds, above 0 */

    /* Each is NULL or has an entry for every timeline, in their order. The period before is as long as the
     * period, and ends at `since`. */
    const NsReportWork *work, *work_before;

    NsReportFormat format;
    const char *table; /* the one that CSV holds; NULL for the nodes */
} NsReport;

/* Fails only if there is no such table. The caller checks `out` for errors. */
bool ns_report_write(const NsReport *report, FILE *out, GError **error);

/* NS_REPORT_FORMATS if no format has this name. */
NsReportFormat ns_report_format_named(const char *name);
