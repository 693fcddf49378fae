/* What the report's pages and formats share. A page is a file that adds its tables to the document. */
#pragma once

#include "analyzer/backtest.h"
#include "analyzer/report/phrase.h"
#include "analyzer/report/report.h"
#include "analyzer/report/table.h"

/* A node, a site or the pool. */
typedef struct NsRecord NsRecord;
struct NsRecord {
    const char *name;
    uint64_t nodes, cpus;
    NsSpellTally whole, period;
    NsReliability estimate;
    double cost; /* core-seconds that were down or lost in the period */

    GPtrArray *members; /* of a site or the pool: its nodes' records */

    /* The rest is for a node. */
    const NsTimeline *timeline;
    const NsRecord *site_record;
    const char *site, *state;
    double down_for; /* the length of its failed spell that is open, or 0 */
    NsInterval borrowed_mtbf;
    double borrowed_mttr, borrowed_availability;
    double survival;
};

struct NsDocument {
    const NsReport *report;
    const NsHistory *history;
    double first;        /* the time of the history's first event */
    double since, until; /* the period, from the first event at the earliest */
    double after;        /* what happened after this is in the period; it may be -INFINITY */
    NsRecord pool;       /* its members are in the order of the timelines */
    GPtrArray *sites;    /* NsRecord */
    NsScore score;       /* of the forecasts */
    char *title, *headline;
    GPtrArray *tables;
};

/* With its records, and no tables yet. */
NsDocument *ns_document_new(const NsReport *report);
void ns_document_free(NsDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsDocument, ns_document_free)

NsTable *ns_document_add(NsDocument *document, const NsTable *form);

/* The times of ns_tally_of in core-seconds, by the cores that the node had at each moment. */
NsSpellTally ns_core_times(const NsTimeline *timeline, double since, double until);

void ns_page_actions(NsDocument *document);
void ns_page_capacity(NsDocument *document);
void ns_page_nodes(NsDocument *document);
void ns_page_outages(NsDocument *document);
void ns_page_forecast(NsDocument *document);
void ns_page_spells(NsDocument *document);
void ns_page_week(NsDocument *document);
void ns_page_notes(NsDocument *document);

NsChart ns_chart_timelines;

void ns_write_text(const NsDocument *document, FILE *out);
void ns_write_html(const NsDocument *document, FILE *out);
void ns_write_json(const NsDocument *document, FILE *out);
void ns_write_csv(const NsTable *table, FILE *out);
